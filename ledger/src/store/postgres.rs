//! The PostgreSQL store: one database, for many projects and machines.

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::error::Error as _;
use std::net::IpAddr;
use std::ops::ControlFlow;
use std::sync::Arc;
use std::time::Duration;

use noloss_migrations::POSTGRES;
use postgres::config::{Host, SslMode};
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use postgres::{Client, Config, Statement};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::{Intent, Param, Row, Store, params, pending};
use crate::error::{Error, Result};

/// Held rows go out at either size, so that a batch costs few round trips and little memory.
const BATCH_VALUES: usize = 4000;
const BATCH_BYTES: usize = 4 << 20;

type Value = Box<dyn ToSql + Sync + Send>;

pub(crate) struct Postgres {
    session: RefCell<Session>,
    place: String,
}

struct Session {
    client: Client,
    statements: HashMap<String, Statement>,
    /// Rows not yet sent, by their `INSERT`, with how many values make a row.
    held: HashMap<&'static str, (usize, Vec<Value>)>,
    held_bytes: usize,
}

impl Postgres {
    pub(crate) fn connect(url: &str, password: Option<&str>) -> Result<Self> {
        let mut config = configure(url)?;
        if let Some(password) = password.filter(|_| config.get_password().is_none()) {
            config.password(password);
        }
        let place = place(&config);
        #[expect(deprecated, reason = "the provider that replaces ring needs a long C build")]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = rustls::ClientConfig::builder_with_provider(provider);
        let client = if config.get_ssl_mode() == SslMode::Disable {
            config.connect(postgres::NoTls)
        } else {
            let tls = builder.with_safe_default_protocol_versions();
            let tls =
                tls.and_then(BuilderVerifierExt::with_platform_verifier).map_err(|error| {
                    let cause = format!("can't be reached over TLS ({error})");
                    Error::Store { place: place.clone(), cause, remedy: TRUST_THE_CERTIFICATE }
                })?;
            config.connect(MakeRustlsConnect::new(tls.with_no_client_auth()))
        };
        let client = client.map_err(|error| explain(&place, &error))?;
        let session =
            Session { client, statements: HashMap::new(), held: HashMap::new(), held_bytes: 0 };
        let store = Self { session: RefCell::new(session), place };
        // What is acknowledged must be on disk, whatever the server's default.
        store.script(
            "SELECT set_config('synchronous_commit', 'on', false)
             WHERE current_setting('synchronous_commit') = 'off'",
        )?;
        if !store.pending()?.is_empty() {
            store.migrate()?;
        }
        Ok(store)
    }

    fn pending(&self) -> Result<&'static [&'static str]> {
        let store: &dyn Store = self;
        let sql = "SELECT count(*) FROM pg_tables
                   WHERE tablename = 'noloss_format' AND schemaname = current_schema()";
        let version = match store.one(sql, &[], |row| row.number(0))? {
            Some(0) => None,
            _ => store.one("SELECT max(version) FROM noloss_format", &[], |row| row.number(0))?,
        };
        pending(POSTGRES, version.unwrap_or(0), &self.place)
    }

    fn migrate(&self) -> Result<()> {
        self.begin(Intent::Write)?;
        self.lock("migrations")?;
        // Asked again under the lock: another client may have got there first.
        let pending = self.pending()?;
        self.script("CREATE TABLE IF NOT EXISTS noloss_format (version BIGINT PRIMARY KEY)")?;
        for (version, migration) in (POSTGRES.len() - pending.len() + 1..).zip(pending) {
            self.script(migration)?;
            self.execute("INSERT INTO noloss_format VALUES (?1)", params![version as u64])?;
        }
        self.script("COMMIT")
    }

    fn session(&self) -> Result<RefMut<'_, Session>> {
        let busy =
            |_| Error::Invalid("the ledger can't be used from inside one of its scans".into());
        self.session.try_borrow_mut().map_err(busy)
    }

    /// The session, with every held row sent.
    fn current(&self) -> Result<RefMut<'_, Session>> {
        let mut session = self.session()?;
        self.checked(session.send_held())?;
        Ok(session)
    }

    fn checked<T>(&self, result: Result<T, postgres::Error>) -> Result<T> {
        result.map_err(|error| explain(&self.place, &error))
    }
}

const TRUST_THE_CERTIFICATE: &str = "if a private authority signed the server's certificate, set \
    SSL_CERT_FILE to that authority's; to go without TLS, add ?sslmode=disable";

/// TLS is always verified, and is required unless the server is local or the URL says otherwise.
fn configure(url: &str) -> Result<Config> {
    let url = url.replace("sslmode=verify-full", "sslmode=require");
    let url = url.replace("sslmode=verify-ca", "sslmode=require");
    // The parser's own message may quote a part of the password.
    let mut config: Config = url.parse().map_err(|_| {
        Error::Invalid(
            "the PostgreSQL URL can't be read; write it as \
             postgres://USER:PASSWORD@HOST:PORT/DATABASE, percent-encoding any @, / or ? in the password"
                .into(),
        )
    })?;
    if !url.contains("sslmode=") {
        let local = config.get_hostaddrs().iter().all(IpAddr::is_loopback)
            && config.get_hosts().iter().all(|host| match host {
                Host::Tcp(name) => {
                    name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
                }
                Host::Unix(_) => true,
            });
        config.ssl_mode(if local { SslMode::Disable } else { SslMode::Require });
    }
    if config.get_connect_timeout().is_none() {
        config.connect_timeout(Duration::from_secs(10));
    }
    config.notice_callback(drop);
    Ok(config)
}

fn place(config: &Config) -> String {
    let host = match config.get_hosts().first() {
        // An unescaped @ in a password puts the rest of the password before the host.
        Some(Host::Tcp(name)) => name.rsplit('@').next().unwrap_or_default().to_owned(),
        Some(Host::Unix(path)) => path.display().to_string(),
        None => String::new(),
    };
    let port = config.get_ports().first().unwrap_or(&5432);
    let database = config.get_dbname().and_then(|name| name.rsplit(['@', '/']).next());
    format!("postgres://{host}:{port}/{}", database.unwrap_or_default())
}

fn explain(place: &str, error: &postgres::Error) -> Error {
    let detail = match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(source)) => format!("{error}: {source}"),
        (None, None) => error.to_string(),
    };
    let class = error.code().and_then(|state| state.code().get(..2));
    let (cause, remedy) = match class {
        Some("28") => ("refused the login", "check the user and password in the URL or PGPASSWORD"),
        Some("3D") => ("does not exist", "create the database, or correct the URL"),
        Some("53") => {
            ("is out of disk, memory or connections", "free some, then run the command again")
        }
        Some("42") => (
            "refused a statement",
            "give noloss a database or schema of its own, in which it may create tables",
        ),
        None if detail.contains("TLS") => ("can't be reached over TLS", TRUST_THE_CERTIFICATE),
        _ => (
            "can't be reached, or went away",
            "check that the server is up and run the command again; with a key, it writes only once",
        ),
    };
    Error::Store { place: place.to_owned(), cause: format!("{cause} ({detail})"), remedy }
}

impl Session {
    fn statement(&mut self, sql: &str) -> Result<Statement, postgres::Error> {
        if let Some(statement) = self.statements.get(sql) {
            return Ok(statement.clone());
        }
        let statement = self.client.prepare(&sql.replace('?', "$"))?;
        self.statements.insert(sql.to_owned(), statement.clone());
        Ok(statement)
    }

    fn send_held(&mut self) -> Result<(), postgres::Error> {
        self.held_bytes = 0;
        for (sql, (width, values)) in std::mem::take(&mut self.held) {
            let (start, rest) = sql.split_once("VALUES").unwrap_or((sql, ""));
            let (_, end) = rest.split_once(')').unwrap_or_default();
            let row = |first: usize| {
                let slots: Vec<String> = (first..first + width).map(|n| format!("${n}")).collect();
                format!("({})", slots.join(","))
            };
            let rows: Vec<String> = (1..=values.len()).step_by(width).map(row).collect();
            let sql = format!("{start} VALUES {} {end}", rows.join(","));
            self.client.execute(&sql, &borrowed(&values))?;
        }
        Ok(())
    }
}

fn borrowed(values: &[Value]) -> Vec<&(dyn ToSql + Sync)> {
    values.iter().map(|value| &**value as _).collect()
}

fn values(params: &[Param<'_>]) -> Vec<Value> {
    let value = |param: &Param<'_>| -> Value {
        match *param {
            Param::Int(number) => Box::new(number),
            // Only look-up columns can hold a NUL, which PostgreSQL refuses; lines escape it.
            Param::Text(text) => Box::new(text.map(|text| text.replace('\0', "\u{fffd}"))),
            Param::Bytes(bytes) => Box::new(bytes.to_vec()),
        }
    };
    params.iter().map(value).collect()
}

impl Store for Postgres {
    fn place(&self) -> &str {
        &self.place
    }

    fn begin(&self, intent: Intent) -> Result<()> {
        self.script(match intent {
            Intent::Read => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            Intent::Write => "BEGIN ISOLATION LEVEL READ COMMITTED",
        })
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.checked(self.current()?.client.batch_execute(sql))
    }

    fn undo(&self, sql: &str) {
        if let Ok(mut session) = self.session() {
            session.held.clear();
            // It fails only when the connection is gone, and the transaction with it.
            let _ = session.client.batch_execute(sql);
        }
    }

    fn lock(&self, name: &str) -> Result<()> {
        let sql =
            "SELECT pg_advisory_xact_lock(hashtextextended(current_schema() || '/' || ?1, 0))";
        self.execute(sql, params![name])
    }

    fn execute(&self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        let mut session = self.current()?;
        let statement = self.checked(session.statement(sql))?;
        self.checked(session.client.execute(&statement, &borrowed(&values(params)))).map(drop)
    }

    fn insert(&self, sql: &'static str, params: &[Param<'_>]) -> Result<()> {
        let mut session = self.session()?;
        session.held_bytes += params
            .iter()
            .map(|param| match param {
                Param::Text(Some(text)) => text.len(),
                Param::Bytes(bytes) => bytes.len(),
                _ => 0,
            })
            .sum::<usize>();
        let (_, held) = session.held.entry(sql).or_insert((params.len(), Vec::new()));
        held.extend(values(params));
        if held.len() >= BATCH_VALUES || session.held_bytes >= BATCH_BYTES {
            self.checked(session.send_held())?;
        }
        Ok(())
    }

    fn query(
        &self,
        sql: &str,
        params: &[Param<'_>],
        each: &mut dyn FnMut(&dyn Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut session = self.current()?;
        let statement = self.checked(session.statement(sql))?;
        let mut rows = self.checked(session.client.query_raw(&statement, values(params)))?;
        while let Some(row) = self.checked(rows.next())? {
            if each(&row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The server's files are the server's to check.
    fn faults(&self) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl Row for postgres::Row {
    fn try_int(&self, column: usize) -> Option<i64> {
        self.try_get(column).ok()
    }

    fn try_bytes(&self, column: usize) -> Option<&[u8]> {
        self.try_get(column).ok().or_else(|| self.try_get(column).ok().map(str::as_bytes))
    }
}
