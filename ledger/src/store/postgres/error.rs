//! PostgreSQL's errors, as a cause and a remedy.

use std::error::Error as _;

use postgres::error::SqlState;

use crate::error::Error;

pub(super) const TRUST_THE_CERTIFICATE: &str = "use the host name that the server's certificate \
    has; if it is self-signed or from a private authority, add ?sslrootcert=FILE; to go without \
    TLS, add ?sslmode=disable";

pub(super) fn explain(place: &str, error: &postgres::Error) -> Error {
    let detail = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    let login = (
        "refused the login",
        "check the user, and the password in the URL, PGPASSWORD or ~/.pgpass (which is read only if its mode is 600)",
    );
    let (cause, remedy) = match error.code().map(SqlState::code) {
        None if detail.contains("UnsupportedCertVersion") => (
            "has an X.509 version 1 certificate",
            "issue it again with a subjectAltName, which makes it version 3",
        ),
        None if detail.contains("TLS") => ("can't be reached over TLS", TRUST_THE_CERTIFICATE),
        None if detail.contains("password missing") => login,
        Some("55P03") => {
            ("has been held by another process for too long", "end that process and try again")
        }
        Some("42501") => (
            "denied this role",
            "grant it the role that owns noloss's tables; for a new ledger, let it create tables in a schema",
        ),
        Some("22P05") => ("can't hold this text", "use a database whose encoding is UTF8"),
        code => match code.and_then(|code| code.get(..2)) {
            Some("28") => login,
            Some("3D") => ("does not exist", "create the database, or correct the URL"),
            Some("25") => ("can't be written", "use the primary server, as a role that may write"),
            Some("40") => ("gave way to another writer", "try again"),
            Some("53") => ("is out of disk, memory or connections", "free some, then try again"),
            Some("42" | "3F") => (
                "refused a statement",
                "give noloss a database or schema of its own, in which it may create tables",
            ),
            None | Some("08" | "57") => (
                "can't be reached, or went away",
                "check that the server is up and try again; with a key, it writes only once",
            ),
            Some(_) => ("refused a statement", "check the ledger for damage"),
        },
    };
    Error::Store { place: place.to_owned(), cause: format!("{cause} ({detail})"), remedy }
}
