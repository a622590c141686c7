//! The ten rules, on ranges that are written here from the documented format, with no store.

#![allow(clippy::unwrap_used, reason = "tests fail by panicking")]

mod advice;
mod catch_up;
mod history;
mod naive;
mod properties;
mod rights;
mod rules;
mod seeds;
mod statuses;
mod thread;
