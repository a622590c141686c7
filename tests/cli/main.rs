//! The built binary, run as a user runs it, in a sealed home.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod catch_up_hook;
mod choosing;
mod conversations;
mod sandbox;
mod stand_in;

mod audit;
mod back;
mod bundles;
mod daily;
mod docs;
mod erase;
mod folders;
mod gate_record;
mod gate_work;
mod histories;
mod hook;
mod import;
mod install;
mod ladder;
mod launch;
mod layout;
mod ledger;
mod library;
mod mcp;
mod ownership;
mod postgres;
mod receipts;
mod reference;
mod released;
mod reminders;
mod run;
mod saved_files;
mod transfer;
