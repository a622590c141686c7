//! The `noloss` command.

fn main() {}
