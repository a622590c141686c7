//! The SQLite store: one file, for one project.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Mutex;
use std::thread::sleep;
use std::time::Duration;

use noloss_migrations::SQLITE;
use rusqlite::config::DbConfig;
use rusqlite::types::Assign;
use rusqlite::{Connection, ErrorCode, OpenFlags, ToSql, params_from_iter};

use super::{Intent, Param, Row, Store, pending};
use crate::error::{Error, Result};

/// "NOLO", in the header of every ledger.
const APPLICATION_ID: i64 = 0x4E4F_4C4F;
/// Writers poll for the lock at an even pace, since backing off starves whoever has waited longest.
const LOCK_POLL: Duration = Duration::from_millis(3);
/// About ten minutes: the writer ahead may be importing gigabytes.
const LOCK_POLLS: i32 = 200_000;

const NOT_A_LEDGER: &str = "name a noloss ledger, or a path that is free";
const NOT_WRITABLE: &str = "make it and its folder writable, or name another ledger";
const MAKE_ROOM: &str = "check that the disk has room, then try again";

/// Closing a file drops every lock that the process holds on it, so no other thread may connect
/// while a new file is still open outside SQLite.
static CREATING: Mutex<()> = Mutex::new(());

pub(crate) struct Sqlite {
    connection: Connection,
    place: String,
}

impl Sqlite {
    pub(crate) fn open(path: &Path) -> Result<Self> {
        let place = path.display().to_string();
        // SQLite gives its journals the mode of the file, so making it private first covers them.
        let created = {
            let _alone = CREATING.lock();
            noloss_platform::create_private_file(path).map(drop)
        };
        if let Some(error) = created.err().filter(|error| error.kind() != ErrorKind::AlreadyExists)
        {
            let cause = format!("can't be created ({error})");
            return Err(Error::Store { place, cause, remedy: NOT_WRITABLE });
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        Self::prepare(Connection::open_with_flags(path, flags), place)
    }

    pub(crate) fn in_memory() -> Result<Self> {
        Self::prepare(Connection::open_in_memory(), "memory".to_owned())
    }

    fn prepare(connection: rusqlite::Result<Connection>, place: String) -> Result<Self> {
        let failed = |error| explain(&place, &error);
        let mut connection = connection.map_err(failed)?;
        connection.busy_handler(Some(wait_for_lock)).map_err(failed)?;
        // Otherwise a look-up is planned anew for each value that is bound to it.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true).map_err(failed)?;
        let store = Self { connection, place };
        store.connection.set_prepared_statement_cache_capacity(48);
        let behind = !store.pending()?.is_empty();
        store.script("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON")?;
        if behind {
            store.migrate()?;
        }
        // Last, since SQLite turns this into a count of pages, and a new file's pages grow above.
        // It is small because replays and imports touch most pages once, and fresh memory is slow.
        store.script("PRAGMA cache_size = -4000")?;
        Ok(store)
    }

    fn pending(&self) -> Result<&'static [&'static str]> {
        let sql = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        let header = self.connection.query_row(sql, [], |row| row.try_into());
        let (application, version, tables): (i64, i64, i64) = self.checked(header)?;
        if application != APPLICATION_ID && tables > 0 {
            let cause = "is some other program's database".to_owned();
            return Err(Error::Store { place: self.place.clone(), cause, remedy: NOT_A_LEDGER });
        }
        pending(SQLITE, version.unsigned_abs(), &self.place)
    }

    fn migrate(&self) -> Result<()> {
        // Only a new file takes this. Large pages make a long import a quarter of the system calls.
        self.script("PRAGMA page_size = 16384")?;
        // Changing the journal reports a busy database without calling the busy handler.
        for polls in 0.. {
            match self.connection.execute_batch("PRAGMA journal_mode = WAL") {
                Err(error) if is_busy(&error) && wait_for_lock(polls) => {}
                result => {
                    self.checked(result)?;
                    break;
                }
            }
        }
        self.begin(Intent::Write, "")?;
        // Asked again under the lock: another process may have got there first.
        self.pending()?.iter().try_for_each(|migration| self.script(migration))?;
        let version = SQLITE.len();
        self.script(&format!(
            "PRAGMA application_id = {APPLICATION_ID}; PRAGMA user_version = {version}; COMMIT"
        ))
    }

    /// The SQL of each table, index, view and trigger, by name.
    fn definitions(&self) -> Result<BTreeMap<String, String>> {
        let store: &dyn Store = self;
        let all = store.all("SELECT name, sql FROM sqlite_schema", &[], |row| {
            // The migrations have the line ends of the checkout that noloss was built from.
            Ok((row.parsed(0)?, row.parsed::<String>(1)?.replace('\r', "")))
        })?;
        Ok(all.into_iter().collect())
    }

    fn checked<T>(&self, result: rusqlite::Result<T>) -> Result<T> {
        result.map_err(|error| explain(&self.place, &error))
    }
}

fn wait_for_lock(polls: i32) -> bool {
    sleep(LOCK_POLL);
    polls < LOCK_POLLS
}

fn is_busy(error: &rusqlite::Error) -> bool {
    error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
}

fn explain(place: &str, error: &rusqlite::Error) -> Error {
    let (cause, remedy) = match error.sqlite_error_code() {
        Some(ErrorCode::DatabaseCorrupt) => {
            return Error::Damaged(format!("the ledger at {place} is damaged ({error})"));
        }
        Some(ErrorCode::NotADatabase) => ("is not a database", NOT_A_LEDGER),
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            ("could not be written or read", MAKE_ROOM)
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            ("can't be opened for writing", NOT_WRITABLE)
        }
        Some(ErrorCode::DatabaseBusy) => {
            ("has been held by another process for ten minutes", "end that process and try again")
        }
        _ => ("refused a statement", "check the ledger for damage"),
    };
    Error::Store { place: place.to_owned(), cause: format!("{cause} ({error})"), remedy }
}

impl Store for Sqlite {
    fn place(&self) -> &str {
        &self.place
    }

    fn begin(&self, intent: Intent, _project: &str) -> Result<()> {
        self.script(if intent == Intent::Read { "BEGIN" } else { "BEGIN IMMEDIATE" })
    }

    fn commit(&self) -> Result<()> {
        self.script("COMMIT")
    }

    fn script(&self, sql: &str) -> Result<()> {
        self.checked(self.connection.execute_batch(sql))
    }

    fn undo(&self, sql: &str) {
        // It fails only when SQLite has rolled back by itself, as it does on a full disk.
        let _ = self.connection.execute_batch(sql);
    }

    /// A writing transaction already has the whole file.
    fn lock(&self, _name: &str) -> Result<()> {
        Ok(())
    }

    fn execute(&self, sql: &str, params: &[Param<'_>]) -> Result<()> {
        // Once SQLite has rolled back by itself, the rest of a batch would commit row by row.
        if self.connection.is_autocommit() {
            let cause = "gave up this write after an earlier error".to_owned();
            return Err(Error::Store { place: self.place.clone(), cause, remedy: MAKE_ROOM });
        }
        let mut statement = self.checked(self.connection.prepare_cached(sql))?;
        self.checked(statement.execute(params_from_iter(params))).map(drop)
    }

    fn query(
        &self,
        sql: &str,
        params: &[Param<'_>],
        each: &mut dyn FnMut(&dyn Row) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        let mut statement = self.checked(self.connection.prepare_cached(sql))?;
        let mut rows = self.checked(statement.query(params_from_iter(params)))?;
        while let Some(row) = self.checked(rows.next())? {
            if each(row)?.is_break() {
                break;
            }
        }
        Ok(())
    }

    fn faults(&self) -> Result<Vec<String>> {
        let store: &dyn Store = self;
        let mut faults = store.all("PRAGMA integrity_check(5)", &[], |row| row.parsed(0))?;
        faults.retain(|fault| fault != "ok");
        let sql = "SELECT count(*) FROM events WHERE thread NOT IN (SELECT id FROM threads)";
        let strays = store.one(sql, &[], |row| row.number(0))?.filter(|&count| count > 0);
        faults.extend(strays.map(|count| format!("some events belong to no thread ({count})")));
        // The integrity check doesn't cover the text of the schema, which decides what a query gives.
        let expected = Self::in_memory()?.definitions()?;
        for (name, sql) in self.definitions()? {
            if expected.get(&name).is_some_and(|expected| *expected != sql) {
                faults.push(format!("the definition of `{name}` is not the one that noloss wrote"));
            }
        }
        Ok(faults)
    }

    /// Pages keep stale copies of rows that once moved, so only writing the file anew will do.
    fn purge(&self) -> Result<bool> {
        self.script("VACUUM")?;
        let store: &dyn Store = self;
        let blocked = store.one("PRAGMA wal_checkpoint(TRUNCATE)", &[], |row| row.number(0))?;
        Ok(blocked == Some(0))
    }
}

impl ToSql for Param<'_> {
    fn to_sql(&self, slot: Assign<'_>) -> rusqlite::Result<()> {
        match self {
            Self::Int(number) => number.to_sql(slot),
            Self::Text(text) => text.to_sql(slot),
            Self::Bytes(bytes) => bytes.to_sql(slot),
        }
    }
}

impl Row for rusqlite::Row<'_> {
    fn try_int(&self, column: usize) -> Option<i64> {
        self.get_ref(column).ok()?.as_i64().ok()
    }

    fn try_bytes(&self, column: usize) -> Option<&[u8]> {
        self.get_ref(column).ok()?.as_bytes().ok()
    }
}
