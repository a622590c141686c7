//! The built binary, run as a user runs it, in a sealed home.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod conversations;
mod sandbox;
mod stand_in;

mod bundles;
mod docs;
mod import;
mod ladder;
mod launch;
mod ledger;
mod receipts;
mod run;
