//! The little that differs between databases. All SQL above this module runs on both.

#[cfg(feature = "postgres")]
pub(crate) mod postgres;
#[cfg(feature = "sqlite")]
pub(crate) mod sqlite;

use std::ops::ControlFlow;
use std::str::FromStr;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

/// A value bound to `?1`, `?2` and so on.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Param<'a> {
    Int(i64),
    Text(Option<&'a str>),
    Bytes(&'a [u8]),
}

impl From<u64> for Param<'_> {
    fn from(number: u64) -> Self {
        Self::Int(i64::try_from(number).unwrap_or(i64::MAX))
    }
}

impl<'a> From<&'a str> for Param<'a> {
    fn from(text: &'a str) -> Self {
        Self::Text(Some(text))
    }
}

impl<'a> From<&'a String> for Param<'a> {
    fn from(text: &'a String) -> Self {
        Self::Text(Some(text))
    }
}

impl<'a> From<Option<&'a str>> for Param<'a> {
    fn from(text: Option<&'a str>) -> Self {
        Self::Text(text)
    }
}

impl<'a> From<&'a [u8]> for Param<'a> {
    fn from(bytes: &'a [u8]) -> Self {
        Self::Bytes(bytes)
    }
}

macro_rules! params {
    ($($value:expr),* $(,)?) => { &[$($crate::store::Param::from($value)),*] };
}
pub(crate) use params;

/// One row of a result. A null, or a value of the wrong type, is `None`.
pub(crate) trait Row {
    fn try_int(&self, column: usize) -> Option<i64>;
    fn try_bytes(&self, column: usize) -> Option<&[u8]>;
}

impl dyn Row + '_ {
    pub(crate) fn number(&self, column: usize) -> Result<u64> {
        self.try_int(column).and_then(|number| number.try_into().ok()).ok_or_else(unreadable)
    }

    pub(crate) fn bytes(&self, column: usize) -> &[u8] {
        self.try_bytes(column).unwrap_or_default()
    }

    pub(crate) fn parsed<T: FromStr>(&self, column: usize) -> Result<T> {
        str::from_utf8(self.bytes(column))
            .ok()
            .and_then(|text| text.parse().ok())
            .ok_or_else(unreadable)
    }

    pub(crate) fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        Ok(serde_json::from_slice(self.bytes(column))?)
    }
}

fn unreadable() -> Error {
    Error::Damaged("a stored row holds a value of the wrong form".to_owned())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intent {
    /// Every query sees the same state.
    Read,
    Write,
    /// No other writer of the project runs meanwhile, whatever its thread.
    WriteAlone,
}

/// A database connection. It is sealed by being private: the SQL is not a public interface.
pub(crate) trait Store: Send {
    /// Where the store is, with no password.
    fn place(&self) -> &str;

    fn begin(&self, intent: Intent, project: &str) -> Result<()>;

    fn commit(&self) -> Result<()>;

    /// Runs statements that take no parameters.
    fn script(&self, sql: &str) -> Result<()>;

    /// Undoes work with `sql`, dropping any rows that [`Store::insert`] still holds.
    fn undo(&self, sql: &str);

    /// Keeps other writers from taking `name` until the transaction ends.
    fn lock(&self, name: &str) -> Result<()>;

    fn execute(&self, sql: &str, params: &[Param<'_>]) -> Result<()>;

    /// Runs an `INSERT OR FAIL … VALUES (…)`, perhaps later, with others, but before any other statement.
    ///
    /// Without `OR FAIL`, SQLite first copies every page that an insert touches, in case it has to
    /// undo it halfway. One row has no halfway. PostgreSQL drops the two words.
    fn insert(&self, sql: &'static str, params: &[Param<'_>]) -> Result<()> {
        self.execute(sql, params)
    }

    /// Streams the rows to `each`, which must not use the store.
    fn query(
        &self,
        sql: &str,
        params: &[Param<'_>],
        each: &mut dyn FnMut(&dyn Row) -> Result<ControlFlow<()>>,
    ) -> Result<()>;

    /// Faults that the database finds in its own files.
    fn faults(&self) -> Result<Vec<String>>;

    /// Removes deleted data from the files, outside a transaction. Returns whether that was possible.
    fn purge(&self) -> Result<bool>;
}

impl dyn Store {
    pub(crate) fn all<T>(
        &self,
        sql: &str,
        params: &[Param<'_>],
        mut read: impl FnMut(&dyn Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut rows = Vec::new();
        self.query(sql, params, &mut |row| {
            rows.push(read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(rows)
    }

    /// The row of a query that has at most one.
    pub(crate) fn one<T>(
        &self,
        sql: &str,
        params: &[Param<'_>],
        read: impl FnMut(&dyn Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }
}

/// The migrations that a store of format `found` still needs.
fn pending<'a>(migrations: &'a [&'a str], found: u64, place: &str) -> Result<&'a [&'a str]> {
    let rest = usize::try_from(found).ok().and_then(|done| migrations.get(done..));
    let supported = migrations.len() as u64;
    rest.ok_or_else(|| Error::Newer { place: place.to_owned(), found, supported })
}
