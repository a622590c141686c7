//! An engine's SQLite file. It may hold credentials too, so it is read in place and never copied.

use std::path::Path;

use rusqlite::{Connection, OpenFlags, Params, Row};

use super::error::ReadError;
use super::json::mend;
use super::lines::excerpt;

pub(crate) fn is_database(path: &Path) -> bool {
    const MAGIC: &[u8] = b"SQLite format 3\0";
    excerpt(path, 0, MAGIC.len() as u64).is_ok_and(|start| start == MAGIC)
}

/// A database at one moment, which the engine's further writes don't change.
pub(crate) struct Snapshot<'a> {
    pub(crate) path: &'a Path,
    pub(crate) tables: Vec<String>,
    connection: Connection,
}

impl<'a> Snapshot<'a> {
    pub(crate) fn open(path: &'a Path) -> Result<Self, ReadError> {
        let connection = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY);
        let connection = connection.map_err(failure(path))?;
        connection.execute_batch("BEGIN").map_err(failure(path))?;
        let database = Self { path, connection, tables: Vec::new() };
        let query = "SELECT name FROM sqlite_schema WHERE type = 'table'";
        Ok(Self { tables: database.rows(query, [], |row| row.get(0))?, ..database })
    }

    pub(crate) fn has_table(&self, name: &str) -> bool {
        self.tables.iter().any(|table| table == name)
    }

    pub(crate) fn has_column(&self, table: &str, column: &str) -> bool {
        self.connection.column_exists(None, table, column).unwrap_or(false)
    }

    /// What `read` makes of each row of a query.
    pub(crate) fn rows<T>(
        &self,
        query: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>, ReadError> {
        let run = || self.connection.prepare_cached(query)?.query_map(params, read)?.collect();
        Result::map_err(run(), failure(self.path))
    }

    /// The result of a query for one number, unless it finds no row or NULL.
    pub(crate) fn number(
        &self,
        query: &str,
        params: impl Params,
    ) -> Result<Option<i64>, ReadError> {
        Ok(self.rows(query, params, |row| row.get::<_, Option<i64>>(0))?.pop().flatten())
    }
}

/// A column of text or JSON, mended so that it can be parsed. NULL is empty.
pub(crate) fn text(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(mend(&String::from_utf8_lossy(bytes)).into_owned())
}

fn failure(path: &Path) -> impl Fn(rusqlite::Error) -> ReadError {
    move |cause| ReadError::Database { path: path.to_owned(), cause: cause.to_string() }
}
