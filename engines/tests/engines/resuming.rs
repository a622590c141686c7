//! Reading a transcript in several goes.

use std::ops::ControlFlow;

use noloss_engines::Cursor;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::transcripts::{Home, jsonl, read, read_on, told};
use crate::{claude, codex, gemini};

pub(crate) fn logs() -> [String; 3] {
    [claude::eventful(), codex::eventful(), gemini::eventful()].map(|records| jsonl(&records))
}

pub(crate) fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Default::default() }
}

#[test]
fn a_cursor_skips_what_was_read_and_holds_none_of_its_text() {
    for log in logs() {
        let home = Home::new();
        let conversation = home.open("t.jsonl", log);
        let cursor = read_on(&conversation, &Cursor::default()).1.cursor;
        assert_eq!(read_on(&conversation, &cursor).0, []);
        let stored = serde_json::to_string(&cursor).unwrap();
        for words in ["receipts", "crates", "XML", "Ship", "make", "S3"] {
            assert!(!stored.contains(words), "{words} is in {stored}");
        }
    }
}

#[test]
fn a_half_written_line_waits() {
    let (home, whole) = (Home::new(), jsonl(&claude::chain(["One.", "Two."].map(claude::user))));
    let conversation = home.open("t.jsonl", &whole[..whole.len() - 5]);
    let (entries, reading) = read_on(&conversation, &Cursor::default());
    assert_eq!(told(&entries), ["Prompt: One."]);
    assert_eq!(reading.unfinished_bytes as usize, whole.lines().last().unwrap().len() - 4);
    home.write("t.jsonl", &whole);
    assert_eq!(told(&read_on(&conversation, &reading.cursor).0), ["Prompt: Two."]);
}

#[test]
fn a_rewritten_or_shortened_file_is_read_from_the_start() {
    let home = Home::new();
    let transcript =
        |texts: &[&str]| jsonl(&claude::chain(texts.iter().copied().map(claude::user)));
    let conversation = home.open("t.jsonl", transcript(&["One.", "Two."]));
    let cursor = read_on(&conversation, &Cursor::default()).1.cursor;
    for texts in [&["One."][..], &["One.", "Six.", "Ten."]] {
        home.write("t.jsonl", transcript(texts));
        assert_eq!(read_on(&conversation, &cursor).0.len(), texts.len());
    }
}

#[test]
fn a_cursor_that_makes_no_sense_reads_from_the_start() {
    let home = Home::new();
    let conversation = home.open("t.jsonl", &logs()[0]);
    for stored in [json!("?"), json!([99, {}]), json!([1, [{"offset": -1}]])] {
        let cursor = serde_json::from_value(stored).unwrap();
        assert_eq!(read_on(&conversation, &cursor).0, read(&conversation));
    }
}

#[test]
fn breaking_off_skips_nothing() {
    let home = Home::new();
    let conversation = home.open("t.jsonl", &logs()[0]);
    let mut given = 0;
    let reading = conversation.read(&Cursor::default(), &mut |_| {
        given += 1;
        ControlFlow::Break(())
    });
    assert_eq!((given, reading.unwrap().cursor), (1, Cursor::default()));
}
