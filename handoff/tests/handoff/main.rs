//! The handoff crate, through its public interface.

#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

mod extractor;
mod prose;
mod receipts;
mod room;
mod signals;
mod threads;
mod transcript;
