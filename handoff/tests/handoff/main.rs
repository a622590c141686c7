//! The handoff crate, through its public interface.

#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

mod catch_up;
mod closing;
mod desk;
mod extractor;
mod generated;
mod prose;
mod quoting;
mod receipts;
mod room;
mod signals;
mod standing;
mod threads;
mod transcript;
