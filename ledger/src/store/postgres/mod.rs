//! The PostgreSQL store: one database, for many projects and machines.

mod connect;
mod error;
mod parameters;
mod tls;

use std::cell::{RefCell, RefMut};
use std::collections::HashMap;
use std::ops::ControlFlow;

use noloss_migrations::POSTGRES;
use postgres::fallible_iterator::FallibleIterator;
use postgres::types::ToSql;
use postgres::{Client, Statement};

use self::connect::Server;
use self::error::explain;
use self::parameters::Variables;
use super::{Intent, Param, Row, Store, params, pending};
use crate::error::{Error, Result};

/// What is acknowledged must be on disk, whatever the server's default. A machine that vanishes
/// loses its locks within a minute, and nobody waits for a lock longer than in SQLite.
const SETTINGS: &str = "
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off';
    SELECT set_config('lock_timeout', '10min', false) WHERE current_setting('lock_timeout') = '0';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3";

/// The advisory lock that stands for the name `?1` in this schema.
const LOCK_KEY: &str = "hashtextextended(current_schema() || '/' || ?1, 0)";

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
    pub(crate) fn connect(url: &str, variables: Variables<'_>) -> Result<Self> {
        let server = Server::parse(url, variables)?;
        let (client, place) = (server.connect()?, server.place());
        let session =
            Session { client, statements: HashMap::new(), held: HashMap::new(), held_bytes: 0 };
        let store = Self { session: RefCell::new(session), place };
        store.script(SETTINGS)?;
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
        self.begin(Intent::Write, "")?;
        self.lock("migrations")?;
        // Asked again under the lock: another client may have got there first.
        let pending = self.pending()?;
        self.script("CREATE TABLE IF NOT EXISTS noloss_format (version BIGINT PRIMARY KEY)")?;
        for (version, migration) in (POSTGRES.len() - pending.len() + 1..).zip(pending) {
            self.script(migration)?;
            self.execute("INSERT INTO noloss_format VALUES (?1)", params![version as u64])?;
        }
        self.commit()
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
            let sql = format!("{} VALUES {} {end}", start.replace(" OR FAIL", ""), rows.join(","));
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

    fn begin(&self, intent: Intent, project: &str) -> Result<()> {
        let lock = match intent {
            Intent::Read => return self.script("BEGIN ISOLATION LEVEL REPEATABLE READ"),
            Intent::Write => "pg_advisory_xact_lock_shared",
            Intent::WriteAlone => "pg_advisory_xact_lock",
        };
        self.script("BEGIN ISOLATION LEVEL READ COMMITTED")?;
        self.execute(&format!("SELECT {lock}({LOCK_KEY})"), params![&format!("project/{project}")])
            .inspect_err(|_| self.undo("ROLLBACK"))
    }

    /// After a failed statement, a bare `COMMIT` would roll back and report success.
    fn commit(&self) -> Result<()> {
        self.script("SELECT 1; COMMIT")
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
        self.execute(&format!("SELECT pg_advisory_xact_lock({LOCK_KEY})"), params![name])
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

    /// Only the server's administrator can reach its dead rows, its WAL and its backups.
    fn purge(&self) -> Result<bool> {
        Ok(false)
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
