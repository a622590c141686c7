//! Connection parameters, gathered as libpq gathers them: from the URL, then the service file, then
//! the `PG*` variables, and last the password file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use noloss_platform::libpq;
use percent_encoding::percent_decode_str;

use crate::error::{Error, Result};

/// Looks up an environment variable.
pub(crate) type Variables<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Each parameter that a variable can supply.
const VARIABLES: [(&str, &str); 19] = [
    ("host", "PGHOST"),
    ("hostaddr", "PGHOSTADDR"),
    ("port", "PGPORT"),
    ("dbname", "PGDATABASE"),
    ("user", "PGUSER"),
    ("password", "PGPASSWORD"),
    ("passfile", "PGPASSFILE"),
    ("options", "PGOPTIONS"),
    ("application_name", "PGAPPNAME"),
    ("connect_timeout", "PGCONNECT_TIMEOUT"),
    ("channel_binding", "PGCHANNELBINDING"),
    ("target_session_attrs", "PGTARGETSESSIONATTRS"),
    ("load_balance_hosts", "PGLOADBALANCEHOSTS"),
    ("sslmode", "PGSSLMODE"),
    ("sslnegotiation", "PGSSLNEGOTIATION"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("sslcrl", "PGSSLCRL"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
];

/// Each parameter that names a file for TLS, and the user's file that is used if it exists.
const TLS_FILES: [(&str, &str); 4] = [
    ("sslrootcert", "root.crt"),
    ("sslcrl", "root.crl"),
    ("sslcert", "postgresql.crt"),
    ("sslkey", "postgresql.key"),
];

const DEFAULT_PORT: &str = "5432";

/// libpq's keywords with their values. The first source to set one wins.
#[derive(Default)]
pub(super) struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub(super) fn gather(url: &str, variables: Variables<'_>) -> Result<Self> {
        let variable = |name: &str| variables(name).filter(|value| !value.is_empty());
        let in_home = |file: &str| Some(Path::new(&variable(libpq::HOME_VARIABLE)?).join(file));
        let mut all = Self::from_url(url).ok_or_else(unreadable)?;
        // A URL that names an authority asks for TLS, even on this machine.
        if all.get("sslrootcert").is_some() {
            all.offer("sslmode", "verify-full");
        }
        if let Some(service) = all.take("service").or_else(|| variable("PGSERVICE")) {
            let own = variable("PGSERVICEFILE").map(PathBuf::from);
            let shared = variable("PGSYSCONFDIR").map(|it| Path::new(&it).join("pg_service.conf"));
            let files = [own.or_else(|| in_home(libpq::SERVICE_FILE)), shared];
            all.offer_service(&service, files.into_iter().flatten())?;
        }
        for (keyword, name) in VARIABLES {
            all.offer(keyword, &variable(name).unwrap_or_default());
        }
        let tls =
            TLS_FILES.map(|(keyword, name)| (keyword, format!("{}/{name}", libpq::TLS_FOLDER)));
        for (keyword, file) in tls.into_iter().chain([("passfile", libpq::PASSWORD_FILE.into())]) {
            let file = in_home(&file).filter(|file| file.exists()).unwrap_or_default();
            all.offer(keyword, &file.to_string_lossy());
        }
        if all.get("hostaddr").is_none() {
            all.offer("host", libpq::default_host());
        }
        all.offer("port", DEFAULT_PORT);
        all.offer("user", &variable(libpq::USER_VARIABLE).unwrap_or_default());
        let user = all.get("user").unwrap_or_default().to_owned();
        all.offer("dbname", &user);
        if let Some(password) = all.take("passfile").and_then(|file| all.password_in(&file)) {
            all.offer("password", &password);
        }
        Ok(all)
    }

    /// The driver's own parser can't tell a port that was left out from 5432, and knows no files.
    fn from_url(url: &str) -> Option<Self> {
        let rest = url.strip_prefix("postgres://").or_else(|| url.strip_prefix("postgresql://"))?;
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        // With a stray @ or ?, a part of the password would be taken for the host, and shown.
        if address.matches('@').count() > 1 || query.contains('@') {
            return None;
        }
        let (login, address) = address.split_once('@').unwrap_or(("", address));
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let (servers, database) = address.split_once('/').unwrap_or((address, ""));
        let (hosts, ports): (Vec<_>, Vec<_>) = servers.split(',').map(host_and_port).unzip();
        let (hosts, ports) = (hosts.join(","), ports.join(","));
        let mut pairs = vec![
            ("user", user),
            ("password", password),
            ("host", &hosts),
            ("port", if ports.bytes().all(|byte| byte == b',') { "" } else { &ports }),
            ("dbname", database),
        ];
        for pair in query.split('&').filter(|pair| !pair.is_empty()) {
            pairs.push(pair.split_once('=')?);
        }
        let mut parameters = Self::default();
        for (keyword, value) in pairs.into_iter().rev() {
            parameters.offer(keyword, &percent_decode_str(value).decode_utf8().ok()?);
        }
        Some(parameters)
    }

    /// Takes the service's section from the first file that has one.
    fn offer_service(&mut self, name: &str, files: impl Iterator<Item = PathBuf>) -> Result<()> {
        let heading = format!("[{name}]");
        for text in files.filter_map(|file| fs::read_to_string(file).ok()) {
            let mut lines = text.trim_start_matches('\u{feff}').lines().map(str::trim);
            if lines.any(|line| line == heading) {
                let section = lines.take_while(|line| !line.starts_with('['));
                section
                    .filter(|line| !line.starts_with('#'))
                    .filter_map(|line| line.split_once('='))
                    .for_each(|(keyword, value)| self.offer(keyword.trim(), value.trim()));
                return Ok(());
            }
        }
        Err(Error::Invalid(format!(
            "the PostgreSQL service `{name}` is not defined; add it to your .pg_service.conf"
        )))
    }

    /// The password that the file has for every host. The driver sends one password to them all.
    fn password_in(&self, file: &str) -> Option<String> {
        let text =
            fs::read_to_string(file).ok().filter(|_| noloss_platform::is_private(file.as_ref()))?;
        let [database, user] = ["dbname", "user"].map(|it| self.get(it).unwrap_or_default());
        let hosts = self.get("host").or(self.get("hostaddr"))?.split(',');
        let mut passwords = hosts.zip(self.get("port")?.split(',').cycle()).map(|(host, port)| {
            let is_default_socket = libpq::SOCKET_FOLDERS.contains(&host);
            let host = if is_default_socket { "localhost" } else { host };
            let port = if port.is_empty() { DEFAULT_PORT } else { port };
            let mut lines = text.trim_start_matches('\u{feff}').lines();
            lines.find_map(|line| password_of(line, [host, port, database, user]))
        });
        let first = passwords.next()??;
        passwords.all(|other| other.as_ref() == Some(&first)).then_some(first)
    }

    fn offer(&mut self, keyword: &str, value: &str) {
        if !value.is_empty() {
            self.0.entry(keyword.to_owned()).or_insert_with(|| value.to_owned());
        }
    }

    fn get(&self, keyword: &str) -> Option<&str> {
        self.0.get(keyword).map(String::as_str)
    }

    /// Removes a parameter that the driver doesn't know.
    pub(super) fn take(&mut self, keyword: &str) -> Option<String> {
        self.0.remove(keyword)
    }

    /// The driver's settings, from all that was not taken.
    pub(super) fn into_config(self) -> Result<postgres::Config> {
        let quoted = |(keyword, value): (String, String)| {
            format!("{keyword}='{}' ", value.replace('\\', r"\\").replace('\'', r"\'"))
        };
        // The parser's own message may quote a part of the password.
        self.0.into_iter().map(quoted).collect::<String>().parse().map_err(|_| unreadable())
    }
}

fn host_and_port(server: &str) -> (&str, &str) {
    match server.strip_prefix('[').and_then(|rest| rest.split_once(']')) {
        Some((address, port)) => (address, port.strip_prefix(':').unwrap_or(port)),
        None => server.split_once(':').unwrap_or((server, "")),
    }
}

/// The password on a line `host:port:database:user:password`, if the rest of the line matches.
fn password_of(line: &str, wanted: [&str; 4]) -> Option<String> {
    let (mut fields, mut chars) = (vec![String::new()], line.chars());
    while let Some(char) = chars.next() {
        match char {
            ':' => fields.push(String::new()),
            '\\' => fields.last_mut()?.push(chars.next().unwrap_or(char)),
            _ => fields.last_mut()?.push(char),
        }
    }
    let matches = fields.iter().zip(wanted).all(|(field, wanted)| field == "*" || field == wanted);
    fields.into_iter().nth(wanted.len()).filter(|_| matches)
}

fn unreadable() -> Error {
    Error::Invalid(
        "the PostgreSQL URL can't be read, or it or a PG variable has a setting that noloss doesn't \
         know; write it as postgres://USER:PASSWORD@HOST:PORT/DATABASE, with %40 for any other @ \
         and %3F for a ? in the password"
            .into(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gather(url: &str, variables: &[(&str, &str)]) -> Parameters {
        let look_up = |name: &str| Some(variables.iter().find(|it| it.0 == name)?.1.to_owned());
        Parameters::gather(url, &look_up).unwrap()
    }

    #[test]
    fn the_url_comes_before_the_service_and_the_service_before_the_variables() {
        let home = tempfile::tempdir().unwrap();
        let services =
            "[other]\nport=1\n[team]\r\n# user=no\r\nhost=b\r\nport=2\r\n[last]\nuser=no";
        fs::write(home.path().join(".pg_service.conf"), services).unwrap();
        let variables = [
            ("HOME", home.path().to_str().unwrap()),
            ("PGHOST", "c"),
            ("PGPORT", "3"),
            ("PGUSER", "ada"),
        ];
        for (url, expected) in [
            ("postgres://", ["c", "3", "ada", "ada"]),
            ("postgres://a/d", ["a", "3", "ada", "d"]),
            ("postgres://bo%40x@[::1]:9", ["::1", "9", "bo@x", "bo@x"]),
            ("postgres://a,b/d?dbname=e", ["a,b", "3", "ada", "e"]),
            ("postgres://?service=team", ["b", "2", "ada", "ada"]),
            ("postgres://a?service=team", ["a", "2", "ada", "ada"]),
        ] {
            let found = gather(url, &variables);
            assert_eq!(
                ["host", "port", "user", "dbname"].map(|it| found.get(it).unwrap()),
                expected
            );
        }
        assert!(Parameters::gather("postgres://a?service=none", &|_| None).is_err());
    }

    #[test]
    fn the_first_line_of_the_password_file_that_matches_is_used() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let lines = "#a:*:*:*:comment\na:1:*:*:by port\r\na:*:d:u:it's\\:a\\\\b\n\\:\\:1:*:*:*:six\n\
                     localhost:*:*:*:local\n*:*:*:u:any";
        std::io::Write::write_all(&mut file, lines.as_bytes()).unwrap();
        for (url, expected) in [
            ("postgres://u@a:1/d", Some("by port")),
            ("postgres://u@a/d", Some(r"it's:a\b")),
            ("postgres://u@[::1]/d", Some("six")),
            ("postgres://u@/d", Some("local")),
            ("postgres://u@b,c/d", Some("any")),
            ("postgres://u:given@a/d", Some("given")),
            ("postgres://u@a,b/d", None),
            ("postgres://v@a/d", None),
        ] {
            let found = gather(url, &[("PGPASSFILE", file.path().to_str().unwrap())]);
            assert_eq!(found.into_config().unwrap().get_password(), expected.map(str::as_bytes));
        }
    }
}
