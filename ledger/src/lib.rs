//! The append-only, hash-chained ledger of noloss.
