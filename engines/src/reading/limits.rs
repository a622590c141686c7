//! How much a reader takes on.

/// The longest line of a transcript that is read. A longer one is reported as unreadable.
pub const MAX_LINE_BYTES: u64 = 128 << 20;

/// The most that a compressed transcript may unpack to. A larger one is refused.
pub(crate) const MAX_UNPACKED_BYTES: u64 = 4 << 30;

/// The largest transcript that is one JSON document. A larger one is refused.
pub const MAX_DOCUMENT_BYTES: u64 = 512 << 20;

/// The largest output, saved aside by an engine, that is read. Past it the engine's preview stands.
pub(crate) const MAX_SAVED_OUTPUT_BYTES: u64 = 64 << 20;

/// The largest paste or goal, kept in a file of its own, that is read. A larger one is named.
pub(crate) const MAX_ATTACHMENT_BYTES: u64 = 8 << 20;
