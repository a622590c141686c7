//! The append-only, hash-chained ledger of noloss.

#[cfg(feature = "store")]
mod redact;
