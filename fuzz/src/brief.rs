//! Any text is a brief or is refused; a brief can be gated, and reads back as it was written.

#![no_main]

use noloss_verifier::{Brief, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(brief) = text.parse::<Brief>() else { return };
    verify(b"", &brief, None);
    let written = serde_json::to_string(&brief).unwrap();
    assert_eq!(serde_json::to_string(&written.parse::<Brief>().unwrap()).unwrap(), written);
});
