//! Any file is read or refused, and importing what was read leaves a sound ledger.

#![no_main]

use std::ops::ControlFlow::Continue;
use std::path::Path;
use std::{fs, process};

use noloss_engines::{Cursor, Registry};
use noloss_handoff::{Placement, import};
use noloss_ledger::Ledger;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = format!("transcript-{}", process::id());
    // An import costs far more than a read, so one length in four gets one.
    let ledger = bytes.len().is_multiple_of(4).then(|| Ledger::in_memory().unwrap());
    let mut cursor = Cursor::default();
    for grown in [&bytes[..bytes.len() / 2], bytes] {
        fs::write(&path, grown).unwrap();
        let Ok(conversation) = Registry::builtin().recognise(Path::new(&path), None) else { continue };
        if let Ok(reading) = conversation.read(&cursor, &mut |_| Continue(())) {
            cursor = reading.cursor;
        }
        if let Some(ledger) = &ledger {
            let _ = import(ledger, &conversation, &Placement::new(".".into()), &mut |_| {});
            assert_eq!(ledger.check().unwrap(), []);
        }
    }
});
