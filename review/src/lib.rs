//! Gates on the quality of the work that noloss hands on.
