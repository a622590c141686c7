//! Capture, seed, ladder, bundle and audit for noloss.

mod capture;
mod error;
mod extract;
mod import;
mod receipt;

pub use error::Error;
pub use extract::{Extracted, extract};
pub use import::{Imported, Placement, import, refresh};
pub use receipt::{Receipt, record_receipt};
