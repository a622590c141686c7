//! The built binary, run as a user runs it, in a sealed home.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod conversations;
mod sandbox;

mod bundles;
mod docs;
mod import;
mod ladder;
mod ledger;
mod receipts;
