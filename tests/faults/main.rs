//! The fault harness: the built binary is killed, crowded, starved and handed damaged stores.
//!
//! It is short unless `NOLOSS_TEST_FAULTS` gives a number of faults. `docs/faults.md` has the method.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    clippy::print_stdout,
    reason = "a test fails by panicking, and prints its figures"
)]

#[path = "../cli/sandbox.rs"]
#[allow(dead_code, reason = "the command line's tests use the rest")]
mod sandbox;
#[path = "../../ledger/tests/ledger/server.rs"]
#[allow(dead_code, reason = "the ledger's tests use the rest")]
mod server;
#[path = "../../handoff/tests/handoff/transcript.rs"]
#[allow(dead_code, reason = "the handoff crate's tests use the rest")]
mod transcript;

mod alterations;
mod crowd;
mod disk;
mod kills;
mod limits;
mod postgres;
mod relay;
mod support;
