//! The review gates, on a ledger in memory, with scripted judges.

#![allow(clippy::unwrap_used, clippy::panic, reason = "a test's helpers fail it by panicking")]

mod calibrate;
mod gates_file;
mod judge;
mod malformed;
mod monotonic;
mod record;
mod record_judge;
mod resubmission;
mod route;
mod score;
mod step;
mod support;
