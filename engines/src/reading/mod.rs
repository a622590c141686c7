//! What a reader of transcripts is built from.
//!
//! A reader starts each record with [`Sink::begin`] and reports what it holds to the [`Sink`]. Text
//! under the user's role goes through a [`Partition`], and a record of an unknown type to
//! [`Sink::unknown_record`], so that what the reader doesn't recognise is kept all the same.

pub(crate) mod background;
pub(crate) mod cursor;
pub(crate) mod document;
pub(crate) mod element;
pub(crate) mod error;
pub(crate) mod failure;
pub(crate) mod files;
pub(crate) mod json;
pub(crate) mod limits;
pub(crate) mod lines;
pub(crate) mod log;
mod partition;
mod repeats;
pub(crate) mod rewritten;
pub(crate) mod salvage;
pub(crate) mod sink;
pub(crate) mod spend;
pub(crate) mod sqlite;
pub(crate) mod text;
pub(crate) mod tools;

pub use cursor::READER_VERSION;
pub use element::Element;
pub use log::{Format, read as read_lines};
pub use partition::{Class, Partition};
pub use sink::Sink;

pub use crate::Role;
