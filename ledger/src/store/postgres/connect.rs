//! From a URL to a connection, with the password kept out of every message.

use std::net::IpAddr;
use std::time::Duration;

use postgres::config::{Host, SslMode};
use postgres::error::SqlState;
use postgres::{Client, Config};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::error::{TRUST_THE_CERTIFICATE, explain};
use super::parameters::{Parameters, Variables};
use super::tls::Tls;
use crate::error::{Error, Result};

/// A server, and how to reach it.
pub(super) struct Server {
    config: Config,
    encryption: Encryption,
    tls: Tls,
}

/// When TLS is used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Encryption {
    Never,
    /// Only if the server refuses a plain connection.
    IfDemanded,
    IfOffered,
    Always,
}

impl Server {
    /// TLS is required unless the server is local or `sslmode` says otherwise.
    pub(super) fn parse(url: &str, variables: Variables<'_>) -> Result<Self> {
        let mut parameters = Parameters::gather(url, variables)?;
        let (mode, tls) = (parameters.take("sslmode"), Tls::take_from(&mut parameters));
        let mut config = parameters.into_config()?;
        let encryption = match mode.as_deref() {
            Some("disable") => Encryption::Never,
            // PostgreSQL offers no TLS on a Unix socket.
            _ if is_socket(&config) => Encryption::Never,
            None if is_local(&config) => Encryption::IfDemanded,
            Some("allow" | "prefer") => Encryption::IfOffered,
            None | Some("require" | "verify-ca" | "verify-full") => Encryption::Always,
            Some(_) => {
                let message = "the sslmode or PGSSLMODE is unknown; use verify-full or disable";
                return Err(Error::Invalid(message.into()));
            }
        };
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(Duration::from_secs(10));
        }
        config.keepalives_idle(Duration::from_secs(30)).notice_callback(drop);
        config.keepalives_interval(Duration::from_secs(10)).keepalives_retries(3);
        Ok(Self { config, encryption, tls })
    }

    /// The URL, less its user, password and parameters.
    pub(super) fn place(&self) -> String {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.clone(),
            #[cfg(unix)]
            Some(Host::Unix(path)) => path.display().to_string(),
            None => self.config.get_hostaddrs().first().map(IpAddr::to_string).unwrap_or_default(),
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        format!("postgres://{host}:{port}/{}", self.config.get_dbname().unwrap_or_default())
    }

    pub(super) fn connect(&self) -> Result<Client> {
        let plain = || self.config.clone().ssl_mode(SslMode::Disable).connect(postgres::NoTls);
        let client = match self.encryption {
            Encryption::Never => plain(),
            Encryption::IfDemanded => match plain() {
                Err(error) if is_refused_by_rule(&error) => self.with_tls(SslMode::Prefer)?,
                other => other,
            },
            Encryption::IfOffered => self.with_tls(SslMode::Prefer)?,
            Encryption::Always => self.with_tls(SslMode::Require)?,
        };
        client.map_err(|error| explain(&self.place(), &error))
    }

    fn with_tls(&self, mode: SslMode) -> Result<Result<Client, postgres::Error>> {
        let tls = self.tls.config().map_err(|error| Error::Store {
            place: self.place(),
            cause: format!("can't be reached over TLS ({error})"),
            remedy: TRUST_THE_CERTIFICATE,
        })?;
        Ok(self.config.clone().ssl_mode(mode).connect(MakeRustlsConnect::new(tls)))
    }
}

/// Whether no line of the server's `pg_hba.conf` allows the connection, as with `hostssl` alone.
fn is_refused_by_rule(error: &postgres::Error) -> bool {
    error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
}

fn is_socket(config: &Config) -> bool {
    config.get_hostaddrs().is_empty()
        && config.get_hosts().iter().all(|host| !matches!(host, Host::Tcp(_)))
}

fn is_local(config: &Config) -> bool {
    config.get_hostaddrs().iter().all(IpAddr::is_loopback)
        && config.get_hosts().iter().all(|host| match host {
            Host::Tcp(name) => {
                name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
            }
            #[cfg(unix)]
            Host::Unix(_) => true,
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_or_the_url_waives_tls() {
        for (url, encryption) in [
            ("postgres://u@db.example/d", Encryption::Always),
            ("postgres://u:sslmode=disable@db.example/d", Encryption::Always),
            ("postgres://u@localhost,db.example/d", Encryption::Always),
            ("postgres://u@localhost/d?hostaddr=192.0.2.1", Encryption::Always),
            ("postgres://u@localhost/d?sslrootcert=ca.pem", Encryption::Always),
            ("postgres://u@localhost/d?port=1&sslmode=verify-full", Encryption::Always),
            ("postgres://u@db.example/d?sslmode=disable", Encryption::Never),
            ("postgres://u@[::1]/d", Encryption::IfDemanded),
            ("postgresql:///d?host=/run/postgresql&sslmode=require", Encryption::Never),
        ] {
            assert_eq!(Server::parse(url, &|_| None).unwrap().encryption, encryption, "{url}");
        }
    }

    #[test]
    fn no_part_of_a_password_is_shown_however_it_is_written() {
        for mark in ["", "@", "/", "?", ":", "#", "%", "%40", "&", "@/", "/@", "?@", " ", "\"", "'"]
        {
            let password = format!("first{mark}second");
            for url in [
                format!("postgres://u:{password}@db.example/d"),
                format!("postgres://db.example/d?user=u&password={password}"),
            ] {
                let shown = Server::parse(&url, &|_| None);
                let shown = shown.map_or_else(|error| error.to_string(), |server| server.place());
                assert!(!shown.contains("first") && !shown.contains("second"), "{url}: {shown}");
            }
        }
    }
}
