//! A conversation is found, and reading it in several goes gives what one read gives.

use std::collections::BTreeSet;

use noloss_engines::{Cursor, Entry, EntryKind, Registry, SearchScope};
use proptest::prelude::*;
use proptest::sample::Index;

use super::{SESSION, all};
use crate::resuming::seeded;
use crate::transcripts::{CWD, Home, ids, read, read_on};

const TYPED: [&str; 4] = ["Stay offline.", "yes", "yes", "Use \"tabs\",\n\t日本語 <b>too</b>."];

/// The entries as an importer keeps them: each once, wherever in the file it was found.
fn kept(entries: Vec<Entry>) -> Vec<(String, EntryKind)> {
    let mut seen = BTreeSet::new();
    let fresh = entries.into_iter().filter(|entry| seen.insert(entry.id.clone()));
    fresh.map(|entry| (entry.id, entry.what)).collect()
}

#[test]
fn a_conversation_is_recognised_as_its_engines_and_found_in_its_folder_alone() {
    for (engine, fixtures) in all() {
        let home = Home::new();
        let path = (fixtures.write)(&home, &TYPED);
        let recognised = Registry::builtin().recognise(&path, None).unwrap();
        assert_eq!((&recognised.engine, &*recognised.session), (&engine, SESSION));
        let by_id = engine.find_session(&home.environment(), SESSION).unwrap().unwrap();
        let reopened = engine.reopen(SESSION, &path).unwrap().unwrap();
        assert_eq!([by_id.path, reopened.path], [&*path; 2]);
        let count = |folder: &str| {
            engine.find(&home.environment(), &SearchScope::tree(folder)).unwrap().len()
        };
        assert_eq!([count(CWD), count("/srv/other")], [1, 0], "{engine}");
    }
}

#[test]
fn a_conversation_that_grows_gives_each_message_once() {
    for (engine, fixtures) in all() {
        let (home, mut cursor, mut in_goes, mut at_once) =
            (Home::new(), Cursor::default(), Vec::new(), Vec::new());
        for count in 1..=TYPED.len() {
            let path = (fixtures.write)(&home, &TYPED[..count]);
            let conversation = engine.reopen(SESSION, &path).unwrap().unwrap();
            let (entries, reading) = read_on(&conversation, &cursor);
            in_goes.extend(entries);
            (cursor, at_once) = (reading.cursor, kept(read(&conversation)));
        }
        assert_eq!(kept(in_goes), at_once, "{engine}");
        let typed = at_once.iter().filter_map(|(_, what)| match what {
            EntryKind::User { text, .. } => Some(text),
            _ => None,
        });
        assert_eq!(Vec::from_iter(typed), TYPED, "{engine}");
        assert!(!serde_json::to_string(&cursor).unwrap().contains("offline"), "{engine}");
    }
}

#[test]
fn a_doubled_line_or_block_changes_nothing_in_one_read_or_in_the_next() {
    for (engine, fixtures) in all() {
        // Cursor's lines have no ids, so nothing tells a copy from a message that was sent again.
        if fixtures.log.is_none() || engine.name() == "cursor" {
            continue;
        }
        let home = Home::new();
        let path = (fixtures.write)(&home, &TYPED);
        let conversation = engine.reopen(SESSION, &path).unwrap().unwrap();
        let clean = std::fs::read_to_string(&path).unwrap();
        let (first, reading) = read_on(&conversation, &Cursor::default());
        let by_line = String::from_iter(clean.split_inclusive('\n').flat_map(|line| [line; 2]));
        for doubled in [by_line, clean.repeat(2)] {
            std::fs::write(&path, doubled).unwrap();
            let next = [first.clone(), read_on(&conversation, &reading.cursor).0].concat();
            assert_eq!(kept(read(&conversation)), kept(first.clone()), "{engine}");
            assert_eq!(kept(next), kept(first.clone()), "{engine}");
        }
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_log_that_is_cut_at_any_bytes_gives_what_one_read_gives(engine: Index, cuts: [Index; 3]) {
        let logs = Vec::from_iter(all().into_iter().filter_map(|(_, fixtures)| fixtures.log));
        let (home, whole) = (Home::new(), engine.get(&logs)().into_bytes());
        let conversation = home.open("t.jsonl", &whole);
        let at_once = read(&conversation);
        let mut ends = cuts.map(|cut| cut.index(whole.len())).to_vec();
        ends.sort_unstable();
        let (mut cursor, mut in_goes) = (Cursor::default(), Vec::new());
        for end in ends.into_iter().chain([whole.len()]) {
            home.write("t.jsonl", &whole[..end]);
            let (entries, reading) = read_on(&conversation, &cursor);
            in_goes.extend(entries);
            cursor = reading.cursor;
        }
        prop_assert_eq!(BTreeSet::from_iter(ids(&at_once)).len(), at_once.len());
        prop_assert_eq!(kept(in_goes), kept(at_once));
    }
}
