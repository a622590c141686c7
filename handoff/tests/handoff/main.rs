//! The handoff crate, through its public interface.

#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

mod bundles;
mod catch_up;
mod checklists;
mod closing;
mod conservation;
mod desk;
mod extractor;
mod generated;
mod lapsing;
mod prose;
mod quoting;
mod receipts;
mod rereading;
mod rewinds;
mod room;
mod secrets;
mod signals;
mod standing;
mod stopped;
mod threads;
mod transcript;
