//! Erasing a text, or a thread.

use std::fs;

use noloss_ledger::gate::{Erased, Gate, Reviewed};
use noloss_ledger::{Body, By, Draft, Eraser, ItemKind, Ledger, Mark, Opened, Unwanted};
use serde_json::json;

use crate::database::Database;
use crate::history::{Model, for_all, histories};
use crate::support::*;

/// Redaction doesn't know it, and JSON must escape it.
const SECRET: &str = "marzipan\"zebra\\quixotic";
const GONE: &str = "[redacted:erased]";

fn secret() -> Unwanted {
    Unwanted::new(SECRET).unwrap()
}

/// The secret in every place that can hold it, in `main` and its fork, beside a clean thread.
fn leak(ledger: &Ledger) {
    append(ledger, "main", said("Before it"));
    let opened = Opened::new(ItemKind::Finding, format!("Use {SECRET}")).because(SECRET);
    let item = append(ledger, "main", Draft::open(By::Agent, opened.about(SECRET)).keyed(SECRET));
    append(ledger, "main", output(json!({ "command": SECRET }).to_string()));
    append(ledger, "main", output(format!("{0}{SECRET}{0}", long("around"))));
    // The event's head and its tail each end in the middle of it.
    let (edge, middle) = ("-".repeat(500), long("middle"));
    append(ledger, "main", output(format!("{edge}{SECRET}{middle}{SECRET}{edge}")));
    hand_off(ledger, "main", SECRET);
    append(ledger, "main", Draft::close(By::Agent, item, Some(SECRET.into())));
    fork(ledger, "main", "fork", 5);
    append(ledger, "clean", said("Nothing here"));

    let mut writer = ledger.write("main").unwrap();
    let reviewed = Reviewed {
        subject: format!("record:{SECRET}"),
        gate: "tests".into(),
        outcome: "accepted".into(),
        reason: None,
        producer: None,
        detail: json!({ SECRET: { "item": [SECRET] } }),
    };
    writer.record(By::System, Gate::Reviewed(reviewed), None).unwrap();
    writer.keep(&format!("{SECRET}, in a blob that no event names")).unwrap();
    writer.save_conversation(&conversation("s1"), &json!({ "call": SECRET })).unwrap();
    writer.mark(Mark::of(&["entry"]), 1).unwrap();
    writer.mark(Mark::of(&["entry"]), 2).unwrap();
    writer.commit().unwrap();
}

/// Whether either end of the secret is in a row, a blob or, on SQLite, any byte of any file.
fn has_trace(database: &Database, ledger: &Ledger) -> bool {
    let rows = "SELECT line FROM events UNION ALL SELECT coalesce(key, subject, '') FROM events
                UNION ALL SELECT item FROM items UNION ALL SELECT resume FROM conversations";
    let mut places = vec![database.texts(rows).concat().into_bytes()];
    for thread in ledger.threads().unwrap() {
        let mut pack = Vec::new();
        ledger.pack(&thread.name, &mut pack).unwrap();
        places.push(zstd::decode_all(pack.as_slice()).unwrap());
    }
    let files = fs::read_dir(database.path().parent().unwrap()).unwrap();
    places.extend(files.map(|file| fs::read(file.unwrap().path()).unwrap()));
    let holds = |place: &[u8], part| memchr::memmem::find(place, part).is_some();
    places.iter().any(|place| holds(place, b"marzipan") || holds(place, b"quixotic"))
}

fn records(ledger: &Ledger, thread: &str) -> Vec<Erased> {
    let record = |event: noloss_ledger::gate::GateEvent| match event.body {
        Gate::Erased(erased) => Some(erased),
        _ => None,
    };
    gate_events(ledger, thread).into_iter().filter_map(record).collect()
}

#[test]
fn an_erased_text_leaves_a_record_and_no_trace() {
    let database = Database::new();
    let (ledger, _bystander) = (database.open(), database.open());
    leak(&ledger);
    let (before, clean) = (ledger.thread("main").unwrap(), ledger.thread("clean").unwrap());
    let ids = || Vec::from_iter(events(&ledger, "main").iter().map(|event| event.id));
    let (ids_before, plan) = (ids(), ledger.plan_erasing_text(&secret()).unwrap());
    assert!(has_trace(&database, &ledger));

    let reason = format!("{SECRET} leaked");
    let done = ledger.erase_text(&secret(), Eraser { reason: Some(&reason), ..USER }).unwrap();
    assert!(!has_trace(&database, &ledger));
    assert_sound(&ledger);
    for erasure in [&plan, &done] {
        let counts = Vec::from_iter(erasure.threads.iter().map(|it| (&*it.thread, it.events)));
        assert_eq!(counts, [("main", 8), ("fork", 4)]);
    }
    assert_eq!(done.purged, database.url().is_none());

    assert_eq!((ids(), ledger.thread("clean").unwrap()), (ids_before, clean));
    assert_eq!(texts(&ledger, "main")[3], format!("{0}{GONE}{0}", long("around")));
    assert_eq!(lines(&ledger, "fork"), lines(&ledger, "main")[..5]);
    let (who, reason) = ("ada".into(), Some(format!("{GONE} leaked")));
    let record = Erased { who, reason, whole_thread: false, events: 8, was: before.head };
    assert_eq!(records(&ledger, "main"), [record]);
    assert!(database.execute("DELETE FROM events").is_err());
    assert_eq!(ledger.erase_text(&secret(), USER).unwrap().threads, []);
}

#[test]
fn an_erased_text_stays_out_whoever_brings_it_again() {
    let database = Database::new();
    let (ledger, opened_earlier) = (database.open(), database.open());
    let first = append(&ledger, "main", said(SECRET).keyed(SECRET));
    let mut old_pack = Vec::new();
    ledger.pack("main", &mut old_pack).unwrap();
    ledger.erase_text(&secret(), USER).unwrap();

    assert_eq!(append(&opened_earlier, "main", said(SECRET).keyed(SECRET)), first);
    append(&opened_earlier, "new", output(format!("é{SECRET}{SECRET}é{}", json!(SECRET))));
    assert_eq!(texts(&ledger, "new"), [format!("é{GONE}{GONE}é\"{GONE}\"")]);
    let mut writer = opened_earlier.write("new").unwrap();
    writer.save_conversation(&conversation("s1"), &json!([SECRET])).unwrap();
    writer.commit().unwrap();
    assert_eq!(refusal(ledger.unpack(&*old_pack, None)).code(), "diverged");
    assert_eq!(refusal(ledger.unpack(&*old_pack, Some("beside"))).code(), "holds_erased");
    assert!(!has_trace(&database, &ledger));
}

#[test]
fn a_text_is_found_however_json_escapes_it() {
    let unwanted = Unwanted::new("Jürgen/Söhne & 🦀").unwrap();
    for written in [
        r"J\u00fcrgen/S\u00f6hne & \ud83e\udd80",
        r"J\\u00fcrgen/S\\u00f6hne & \\ud83e\\udd80",
        r"J\u00fcrgen\/S\u00f6hne & \ud83e\udd80",
        r"J\u00FCrgen/S\u00F6hne \u0026 \uD83E\uDD80",
        r"Jürgen/Söhne \u0026 🦀",
    ] {
        assert_eq!(unwanted.remove_from(written), "[redacted:erased]");
    }
}

#[test]
fn a_paste_keeps_its_place_in_the_message() {
    let ledger = Ledger::in_memory().unwrap();
    let log = "2026-01-01 12:00:00 INFO served a request\n".repeat(80);
    append(&ledger, "main", said(format!("With {SECRET}, it logs\n{log}Why?")));
    let pieces = || match events(&ledger, "main").remove(0).body {
        Body::Message(message) => message.around_pastes().join("|"),
        other => panic!("{other:?}"),
    };
    let before = pieces();
    ledger.erase_text(&secret(), USER).unwrap();
    assert!(before.contains('|'));
    assert_eq!(pieces(), before.replace(SECRET, GONE));
}

#[test]
fn a_text_that_is_also_part_of_the_format_is_erased_only_from_prose() {
    let ledger = Ledger::in_memory().unwrap();
    let item = append(&ledger, "main", work("Ship"));
    let words = format!("{item}\nmessage\naccepted\nhandoff\nviolations");
    append(&ledger, "main", Draft::close(By::Agent, item, Some(words.clone())));
    append(&ledger, "main", said("Hello"));
    hand_off(&ledger, "main", &words);
    ledger.erase_text(&Unwanted::new(&words).unwrap(), USER).unwrap();
    hand_off(&ledger, "main", &words);
    assert_eq!(texts(&ledger, "main")[1], [GONE; 5].join("\n"));
    assert_eq!(ledger.open_items(&ledger.thread("main").unwrap()).unwrap(), []);
    assert_sound(&ledger);
}

#[test]
fn erasing_from_any_history_changes_only_that_text() {
    let database = Database::new();
    let ledger = database.open();
    for_all(8, histories(), |name, history| {
        let (mut model, leak) = (Model::default(), format!("<leak of {name}>"));
        let mut writer = ledger.write(name).unwrap();
        for _ in 0..300 {
            writer.append(said(&leak)).unwrap();
        }
        model.events = writer.commit().unwrap().head.seq;
        model.play(&ledger, name, &history);
        hand_off(&ledger, name, "limit");
        let expected =
            Vec::from_iter(texts(&ledger, name).iter().map(|it| it.replace(&leak, GONE)));
        ledger.erase_text(&Unwanted::new(&leak).unwrap(), USER).unwrap();
        assert_eq!(texts(&ledger, name), expected);
        model.assert_matches(&ledger, name);
    });
    assert_sound(&ledger);
}

#[test]
fn an_erased_thread_keeps_only_its_records_and_names_its_forks() {
    let database = Database::new();
    let ledger = database.open();
    leak(&ledger);
    ledger.erase_text(&Unwanted::new("Before it").unwrap(), USER).unwrap();
    let mut old_pack = Vec::new();
    ledger.pack("main", &mut old_pack).unwrap();

    assert_eq!(ledger.erase_threads(&["main".into()], USER).unwrap().forks, ["fork"]);
    assert!(has_trace(&database, &ledger));
    ledger.erase_threads(&["fork".into()], USER).unwrap();
    assert!(!has_trace(&database, &ledger));
    assert_eq!((lines(&ledger, "main").len(), gate_events(&ledger, "main").len()), (0, 2));
    let records = records(&ledger, "main");
    assert_eq!((records[0].whole_thread, records[1].whole_thread), (false, true));
    assert_eq!(texts(&ledger, "clean"), ["Nothing here"]);

    assert_eq!(ledger.threads_marked(Mark::of(&["entry"])).unwrap(), ["main"]);
    assert!(refusal(ledger.unpack(&*old_pack, None)).to_string().contains("has had an erasure"));
    append(&ledger, "main", said("A fresh start"));
    assert_sound(&ledger);
}

#[test]
fn damage_is_not_hidden_under_new_hashes() {
    let database = Database::new();
    let ledger = database.open();
    append(&ledger, "main", said(format!("Keep {SECRET}")));
    append(&ledger, "sound", said(SECRET));
    database.tamper("UPDATE events SET line = replace(line, 'Keep', 'Drop')");
    assert_eq!(ledger.erase_text(&secret(), USER).unwrap().damaged, ["main"]);
    assert_eq!((ledger.check().unwrap().len(), texts(&ledger, "sound")), (1, vec![GONE.into()]));
    ledger.erase_threads(&["main".into()], USER).unwrap();
    assert_sound(&ledger);
}

#[test]
fn only_the_user_erases_and_only_what_makes_sense() {
    let ledger = Ledger::in_memory().unwrap();
    append(&ledger, "main", said(SECRET));
    let agent = Eraser { by: By::Agent, ..USER };
    assert_eq!(refusal(ledger.erase_text(&secret(), agent)).code(), "users_own");
    assert_eq!(refusal(ledger.erase_threads(&["main".into()], agent)).code(), "users_own");
    let names = ["main".into(), "none".into()];
    assert_eq!(refusal(ledger.erase_threads(&names, USER)).code(), "unknown_thread");
    assert_eq!(texts(&ledger, "main"), [SECRET]);
    for text in ["", " \r\n", "1234", "long enough\nno", "redacted", &"x".repeat(70_000)] {
        refusal(Unwanted::new(text));
    }
}
