//! Transcripts as people save them, damaged ones, and those past a limit.

use std::io::{Seek, SeekFrom, Write};
use std::ops::ControlFlow;

use noloss_engines::{Cursor, EntryKind, MAX_DOCUMENT_BYTES, MAX_LINE_BYTES, ReadError, Registry};
use proptest::prelude::*;
use proptest::sample::Index;

use crate::resuming::{logs, seeded};
use crate::transcripts::{Home, ids, jsonl, read, read_on, told};
use crate::{claude, gemini, opencode};

fn transcripts() -> Vec<String> {
    let documents = [opencode::export(), gemini::document(&gemini::eventful()[1..9])];
    [&logs()[..], &documents].concat()
}

fn prompts(texts: [&str; 2]) -> [String; 2] {
    let rows = claude::chain(texts.map(claude::user));
    [jsonl(&rows[..1]), jsonl(&rows[1..])]
}

#[test]
fn a_bom_crlf_blank_lines_or_utf16_change_nothing() {
    let home = Home::new();
    for clean in transcripts() {
        let expected = read(&home.open("t", &clean));
        let saved = format!("\u{feff}{}", clean.replace('\n', "\r\n\r\n"));
        let wide: Vec<u8> = saved.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [saved.as_bytes(), &wide, clean.trim_end().as_bytes()] {
            let entries = read(&home.open("t", bytes));
            assert_eq!((told(&entries), ids(&entries)), (told(&expected), ids(&expected)));
        }
    }
}

#[test]
fn only_a_lone_surrogate_is_replaced() {
    let [first, _] = prompts(["WORDS", ""]);
    let line = first.replace("WORDS", r"\ud83d \ud83d\ude00 \uDE00 \\ud83d");
    let expected = ["Prompt: \u{fffd} 😀 \u{fffd} \\ud83d"];
    assert_eq!(told(&read(&Home::new().open("t", line))), expected);
}

#[test]
fn a_corrupt_line_is_named_and_the_rest_is_read() {
    let [first, last] = prompts(["One.", "Two."]);
    let damage: [&[u8]; 4] =
        [b"{\"type\":\"us\n", b"{\xFF}\n", b"[]\n", b"{\"type\":\"user\",\"message\":7}\n"];
    for damage in damage {
        let bytes = [first.as_bytes(), damage, last.as_bytes()].concat();
        let expected = ["Prompt: One.", "unreadable line 2", "Prompt: Two."];
        assert_eq!(told(&read(&Home::new().open("t", bytes))), expected);
    }
}

#[test]
fn whole_records_on_an_unfinished_last_line_are_read_and_the_rest_waits() {
    let [first, last] = prompts(["One.", "Two."]);
    let home = Home::new();
    let conversation = home.open("t", format!("{}{}", first.trim_end(), &last[..20]));
    let (entries, reading) = read_on(&conversation, &Cursor::default());
    assert_eq!(told(&entries), ["Prompt: One."]);
    assert!(reading.unfinished_bytes > 0);
    home.write("t", format!("{}{last}", first.trim_end()));
    assert_eq!(told(&read_on(&conversation, &reading.cursor).0), ["Prompt: One.", "Prompt: Two."]);
}

#[test]
fn deep_nesting_is_passed_over() {
    let [first, _] = prompts(["One.", ""]);
    let deep = format!("{{\"toolUseResult\":{}{},", "[".repeat(200_000), "]".repeat(200_000));
    assert_eq!(
        told(&read(&Home::new().open("t", first.replacen('{', &deep, 1)))),
        ["Prompt: One."]
    );
}

#[test]
fn a_line_past_the_limit_is_named_and_the_rest_is_read() {
    let (home, [first, last]) = (Home::new(), prompts(["One.", "Two."]));
    let conversation = home.open("t", first);
    let mut file = std::fs::File::options().write(true).open(&conversation.path).unwrap();
    file.seek(SeekFrom::End(MAX_LINE_BYTES as i64)).unwrap();
    write!(file, "\n{last}").unwrap();
    let entries = read(&conversation);
    assert_eq!(told(&entries), ["Prompt: One.", "unreadable line 2", "Prompt: Two."]);
    let EntryKind::Unreadable { cause, text, .. } = &entries[1].what else { panic!() };
    assert!(cause.contains("past the limit") && text.len() < 10_000);
}

#[test]
fn a_file_that_unpacks_too_far_and_a_document_past_the_limit_are_refused() {
    let home = Home::new();
    let pack = |bytes: &[u8]| zstd::encode_all(bytes, 0).unwrap();
    let frames = [pack(logs()[1].as_bytes()), pack(&vec![b'x'; 1 << 20]).repeat(200)];
    let packed = home.open("t.zst", frames.concat());
    let document = home.open("t.json", opencode::export());
    let file = std::fs::File::options().write(true).open(&document.path).unwrap();
    file.set_len(MAX_DOCUMENT_BYTES + 1).unwrap();
    for conversation in [packed, document] {
        let reading = conversation.read(&Cursor::default(), &mut |_| ControlFlow::Continue(()));
        assert!(matches!(reading, Err(ReadError::TooLarge { .. })));
    }
}

#[test]
fn a_file_that_is_no_transcript_is_refused_with_its_name_and_the_cause() {
    let home = Home::new();
    let refusals = [
        (home.write("empty", ""), "it is empty"),
        (home.write("notes.md", "# Notes\n{\"messages\": []}\n"), "it has no message"),
        (home.path(""), "not a regular file"),
        (home.path("missing"), "check the path"),
    ];
    for (path, cause) in refusals {
        let message = Registry::builtin().recognise(&path, None).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(path.to_str().unwrap()), "{message}");
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn damage_gives_entries_or_an_error_that_names_the_file(
        format in 0..5_usize,
        splices in prop::collection::vec(any::<(Index, Index, Index)>(), 1..4),
    ) {
        let (home, mut bytes) = (Home::new(), transcripts().swap_remove(format).into_bytes());
        for (from, to, length) in splices {
            let piece: Vec<u8> = bytes[from.index(bytes.len())..].iter().copied().take(length.index(40)).collect();
            let to = to.index(bytes.len());
            bytes.splice(to..=to, piece);
        }
        let path = home.write("damaged", bytes);
        match Registry::builtin().recognise(&path, None) {
            Ok(conversation) => prop_assert!(!read(&conversation).is_empty()),
            Err(error) => prop_assert!(error.to_string().contains("damaged")),
        }
    }
}
