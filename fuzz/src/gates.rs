//! Any text is a gates file, a patch, or refused.

#![no_main]

use noloss_review::record::{Gates, Patch};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let _ = text.parse::<Gates>().map_err(|error| error.to_string());
    let _ = text.parse::<Patch>().map_err(|error| error.to_string());
});
