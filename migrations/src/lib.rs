//! The numbered SQL that builds a noloss store.
