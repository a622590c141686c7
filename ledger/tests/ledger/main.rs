//! The ledger's behaviour: on SQLite, or on PostgreSQL when `NOLOSS_TEST_POSTGRES` holds a URL.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "tests fail by panicking"
)]

mod append;
mod concurrency;
mod damage;
mod database;
mod erase;
mod gate;
mod history;
mod imports;
mod postgres;
mod replay;
mod server;
mod sqlite;
mod support;
mod transfer;
