//! The numbered SQL that builds a noloss store. `noloss-ledger` applies it when it opens one.
//!
//! A store's format version is the number of migrations that it has had. A released migration
//! never changes; a new format appends one to both lists.

/// The migrations of a SQLite store, in order.
pub const SQLITE: &[&str] =
    &[include_str!("../sqlite/0001_ledger.sql"), include_str!("../sqlite/0002_lapsing.sql")];

/// The migrations of a PostgreSQL store, in order.
pub const POSTGRES: &[&str] =
    &[include_str!("../postgres/0001_ledger.sql"), include_str!("../postgres/0002_lapsing.sql")];

const _: () = assert!(SQLITE.len() == POSTGRES.len(), "both stores share one format version");
