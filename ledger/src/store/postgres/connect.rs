//! From a URL to a connection, with TLS verified and the password kept out of every message.

use std::error::Error as _;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use crate::error::{Error, Result};

const TRUST_THE_CERTIFICATE: &str = "use the host name that the server's certificate has; if a \
    private authority signed it, add ?sslrootcert=FILE; to go without TLS, add ?sslmode=disable";

/// A server, and how to reach it.
pub(super) struct Server {
    config: Config,
    /// A PEM file of the authorities to trust in place of the system's.
    authorities: Option<String>,
}

impl Server {
    /// TLS is required unless the server is local or the URL says otherwise.
    pub(super) fn parse(url: &str, password: Option<&str>) -> Result<Self> {
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let is_url = ["postgres://", "postgresql://"].iter().any(|scheme| url.starts_with(scheme));
        // With a stray @ or ?, a part of the password would be taken for the host, and shown.
        if !is_url || address.matches('@').count() > 1 || query.contains('@') {
            return Err(unreadable_url());
        }
        let (mut mode, mut authorities, mut rest) = (None, None, Vec::new());
        for parameter in query.split('&') {
            match parameter.split_once('=') {
                Some(("sslmode", name)) => mode = Some(ssl_mode(name)?),
                Some(("sslrootcert", path)) => authorities = Some(percent_decode_str(path)),
                _ => rest.push(parameter),
            }
        }
        // The parser's own message may quote a part of the password.
        let mut config: Config =
            format!("{address}?{}", rest.join("&")).parse().map_err(|_| unreadable_url())?;
        let plain = authorities.is_none() && is_local(&config);
        config.ssl_mode(mode.unwrap_or(if plain { SslMode::Disable } else { SslMode::Require }));
        if let Some(password) = password.filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        config.keepalives_idle(Duration::from_secs(30)).notice_callback(drop);
        config.keepalives_interval(Duration::from_secs(10)).keepalives_retries(3);
        let authorities = authorities.map(|path| path.decode_utf8_lossy().into_owned());
        Ok(Self { config, authorities: authorities.filter(|path| path != "system") })
    }

    /// The URL, less its user, password and parameters.
    pub(super) fn place(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            Some(Host::Unix(path)) => path.display().to_string(),
            None => String::new(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        format!("postgres://{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let client = if self.config.get_ssl_mode() == SslMode::Disable {
            self.config.connect(postgres::NoTls)
        } else {
            let tls = self.tls().map_err(|error| Error::Store {
                place: self.place(),
                cause: format!("can't be reached over TLS ({error})"),
                remedy: TRUST_THE_CERTIFICATE,
            })?;
            self.config.connect(MakeRustlsConnect::new(tls))
        };
        client.map_err(|error| explain(&self.place(), &error))
    }

    fn tls(&self) -> Result<ClientConfig, Box<dyn std::error::Error>> {
        #[expect(deprecated, reason = "the provider that replaces ring needs a long C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder =
            ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()?;
        let Some(path) = &self.authorities else {
            return Ok(builder.with_platform_verifier()?.with_no_client_auth());
        };
        let mut roots = RootCertStore::empty();
        let unreadable = |error| format!("{path}: {error}");
        for certificate in CertificateDer::pem_file_iter(path).map_err(unreadable)? {
            roots.add(certificate.map_err(unreadable)?)?;
        }
        Ok(builder.with_root_certificates(roots).with_no_client_auth())
    }
}

/// Whenever TLS is used, the certificate and its host name are verified.
fn ssl_mode(name: &str) -> Result<SslMode> {
    match name {
        "disable" => Ok(SslMode::Disable),
        "allow" | "prefer" => Ok(SslMode::Prefer),
        "require" | "verify-ca" | "verify-full" => Ok(SslMode::Require),
        _ => Err(Error::Invalid("the URL's sslmode is unknown; use verify-full or disable".into())),
    }
}

fn is_local(config: &Config) -> bool {
    config.get_hostaddrs().iter().all(IpAddr::is_loopback)
        && config.get_hosts().iter().all(|host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            }
            Host::Unix(_) => true,
        })
}

fn unreadable_url() -> Error {
    Error::Invalid(
        "the PostgreSQL URL can't be read, or has a parameter that noloss doesn't know; write it \
         as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for any other @ and %3F for a ? \
         in the password"
            .into(),
    )
}

pub(super) fn explain(place: &str, error: &postgres::Error) -> Error {
    let detail = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    let login = ("refused the login", "check the user and password in the URL or PGPASSWORD");
    let (cause, remedy) = match error.code().map(SqlState::code) {
        None if detail.contains("TLS") => ("can't be reached over TLS", TRUST_THE_CERTIFICATE),
        None if detail.contains("password missing") => login,
        Some("55P03") => {
            ("has been held by another process for too long", "end that process and try again")
        }
        Some("22P05") => ("can't hold this text", "use a database whose encoding is UTF8"),
        code => match code.and_then(|code| code.get(..2)) {
            Some("28") => login,
            Some("3D") => ("does not exist", "create the database, or correct the URL"),
            Some("25") => ("can't be written", "use the primary server, as a role that may write"),
            Some("40") => ("gave way to another writer", "run the command again"),
            Some("53") => {
                ("is out of disk, memory or connections", "free some, then run the command again")
            }
            Some("42" | "3F") => (
                "refused a statement",
                "give noloss a database or schema of its own, in which it may create tables",
            ),
            None | Some("08" | "57") => (
                "can't be reached, or went away",
                "check that the server is up and run the command again; with a key, it writes only once",
            ),
            Some(_) => ("refused a statement", "run `noloss check` to see whether it is sound"),
        },
    };
    Error::Store { place: place.to_owned(), cause: format!("{cause} ({detail})"), remedy }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_or_the_url_waives_tls() {
        for (url, mode) in [
            ("postgres://u@db.example/d", SslMode::Require),
            ("postgres://u:sslmode=disable@db.example/d", SslMode::Require),
            ("postgres://u@localhost,db.example/d", SslMode::Require),
            ("postgres://u@localhost/d?hostaddr=192.0.2.1", SslMode::Require),
            ("postgres://u@localhost/d?sslrootcert=ca.pem", SslMode::Require),
            ("postgres://u@localhost/d?port=1&sslmode=verify-full", SslMode::Require),
            ("postgres://u@db.example/d?sslmode=disable", SslMode::Disable),
            ("postgres://u@[::1]/d", SslMode::Disable),
            ("postgresql:///d?host=/run/postgresql", SslMode::Disable),
        ] {
            assert_eq!(Server::parse(url, None).unwrap().config.get_ssl_mode(), mode, "{url}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown_however_it_is_written() {
        for mark in ["", "@", "/", "?", ":", "#", "%", "%40", "&", "@/", "/@", "?@", " ", "\""] {
            let password = format!("first{mark}second");
            for url in [
                format!("postgres://u:{password}@db.example/d"),
                format!("postgres://db.example/d?user=u&password={password}"),
            ] {
                let shown = Server::parse(&url, None).map_or_else(|e| e.to_string(), |s| s.place());
                assert!(!shown.contains("first") && !shown.contains("second"), "{url}: {shown}");
            }
        }
    }
}
