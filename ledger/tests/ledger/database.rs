//! A throw-away database of the kind under test, and a way into it that goes around the ledger.

use std::path::PathBuf;

use noloss_ledger::{Error, Ledger};
use rusqlite::types::Value as Sql;
use serde_json::Value;
use tempfile::TempDir;

pub(crate) struct Database {
    folder: TempDir,
    file: PathBuf,
    /// On PostgreSQL, a URL that leads to a schema of its own.
    url: Option<String>,
}

impl Database {
    /// On PostgreSQL if `NOLOSS_TEST_POSTGRES` holds a URL, else on SQLite.
    pub(crate) fn new() -> Self {
        std::env::var("NOLOSS_TEST_POSTGRES").map_or_else(|_| Self::sqlite(), |url| Self::on(&url))
    }

    pub(crate) fn sqlite() -> Self {
        let folder = TempDir::new().unwrap();
        Self { file: folder.path().join("ledger.db"), folder, url: None }
    }

    pub(crate) fn postgres() -> Self {
        Self::on(&std::env::var("NOLOSS_TEST_POSTGRES").expect("run it under .ci/with-postgres"))
    }

    pub(crate) fn on(server: &str) -> Self {
        let mut database = Self::sqlite();
        let (schema, joint) = (database.schema(), if server.contains('?') { '&' } else { '?' });
        database.url = Some(format!("{server}{joint}options=-csearch_path%3D{schema}"));
        database.execute(&format!("CREATE SCHEMA {schema}")).unwrap();
        database
    }

    fn schema(&self) -> String {
        let name = self.folder.path().file_name().unwrap().to_string_lossy();
        format!("test_{}", name.trim_start_matches('.').to_lowercase())
    }

    pub(crate) fn url(&self) -> Option<&str> {
        self.url.as_deref()
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.file.clone()
    }

    /// The same, kept in this file if it is SQLite.
    #[allow(dead_code, reason = "the command line's tests use it")]
    pub(crate) fn at(mut self, file: PathBuf) -> Self {
        self.file = file;
        self
    }

    pub(crate) fn try_open(&self) -> Result<Ledger, Error> {
        match &self.url {
            Some(url) => Ledger::connect(url, |_| None, "project"),
            None => Ledger::open(self.path()),
        }
    }

    pub(crate) fn open(&self) -> Ledger {
        self.try_open().unwrap()
    }

    pub(crate) fn execute(&self, sql: &str) -> Result<(), String> {
        match &self.url {
            Some(url) => postgres::Client::connect(url, postgres::NoTls)
                .and_then(|mut client| client.batch_execute(sql))
                .map_err(|error| format!("{error:?}")),
            None => rusqlite::Connection::open(self.path())
                .and_then(|connection| connection.execute_batch(sql))
                .map_err(|error| error.to_string()),
        }
    }

    /// Runs `sql` with the guards on events taken down, as only an administrator could.
    pub(crate) fn tamper(&self, sql: &str) {
        let unguard = match self.url {
            Some(_) => "ALTER TABLE events DISABLE TRIGGER USER",
            None => {
                "DROP TRIGGER IF EXISTS events_refuse_update;
                 DROP TRIGGER IF EXISTS events_refuse_delete"
            }
        };
        self.execute(&format!("{unguard}; {sql}")).unwrap();
    }

    /// The rows of a query, each a list of numbers, texts and nulls.
    #[allow(dead_code, reason = "the command line's tests use it")]
    pub(crate) fn rows(&self, sql: &str) -> Vec<Value> {
        if self.url.is_some() {
            let sql = sql.trim().trim_end_matches(';');
            let cells = "SELECT json_agg(value)::text FROM json_each(to_json(found))";
            let rows = self.texts(&format!("SELECT ({cells}) FROM ({sql}) found"));
            return rows.iter().map(|row| row.parse().unwrap()).collect();
        }
        let cell = |cell| match cell {
            Sql::Integer(number) => Value::from(number),
            Sql::Real(number) => number.into(),
            Sql::Text(text) => text.into(),
            _ => Value::Null,
        };
        let connection = rusqlite::Connection::open(self.path()).unwrap();
        let mut query = connection.prepare(sql).unwrap();
        let cells = 0..query.column_count();
        let rows = query.query_map([], |row| cells.clone().map(|n| row.get(n).map(cell)).collect());
        rows.unwrap().map(Result::unwrap).collect()
    }

    /// The rows of a query for one column of text.
    pub(crate) fn texts(&self, sql: &str) -> Vec<String> {
        if let Some(url) = &self.url {
            let mut client = postgres::Client::connect(url, postgres::NoTls).unwrap();
            return client.query(sql, &[]).unwrap().iter().map(|row| row.get(0)).collect();
        }
        let connection = rusqlite::Connection::open(self.path()).unwrap();
        let mut statement = connection.prepare(sql).unwrap();
        statement.query_map([], |row| row.get(0)).unwrap().map(Result::unwrap).collect()
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        if self.url.is_some() {
            // The server may be one that the test has stopped.
            let _ = self.execute(&format!("DROP SCHEMA {} CASCADE", self.schema()));
        }
    }
}
