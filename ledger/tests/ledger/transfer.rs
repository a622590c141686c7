//! Moving a thread between ledgers, and as a pack.

use noloss_ledger::{Error, Hash, Ledger, Mark, Received, Span};
use serde_json::json;

use crate::database::Database;
use crate::history::{Model, for_all, histories};
use crate::support::*;

/// A ledger whose thread `main` has something of every part.
fn source() -> Ledger {
    let ledger = Ledger::in_memory().unwrap();
    let mut writer = ledger.write("main").unwrap();
    writer.append(work("Ship").keyed("k")).unwrap();
    writer.append(output(long("built"))).unwrap();
    writer.mark(Mark::of(&["entry"]), 1).unwrap();
    writer.save_conversation(&conversation("s1"), &json!({"offset": 1})).unwrap();
    writer.commit().unwrap();
    hand_off(&ledger, "main", "limit");
    ledger
}

fn pack(ledger: &Ledger, thread: &str) -> Vec<u8> {
    let mut file = Vec::new();
    ledger.pack(thread, &mut file).unwrap();
    file
}

fn unpack(ledger: &Ledger, file: &[u8]) -> Result<Received, Error> {
    ledger.unpack(file, None)
}

/// The pack with its text edited, and its closing digest made to fit.
fn forged(file: &[u8], edit: impl Fn(&str) -> String) -> Vec<u8> {
    let text = String::from_utf8(zstd::decode_all(file).unwrap()).unwrap();
    let text = edit(text.rsplit_once("{\"end\"").unwrap().0);
    let end = json!({"end": {"digest": Hash::of(text.as_bytes())}});
    zstd::encode_all(format!("{text}{end}\n").as_bytes(), 1).unwrap()
}

#[test]
fn every_part_of_a_thread_arrives() {
    let (source, database) = (source(), Database::new());
    let ledger = database.open();
    let received = source.copy_to("main", &ledger, "main").unwrap();
    assert_eq!((received.events, received.gate_events), (2, 2));

    let thread = ledger.thread("main").unwrap();
    assert_eq!(lines(&ledger, "main"), lines(&source, "main"));
    assert_eq!(texts(&ledger, "main"), texts(&source, "main"));
    assert_eq!(gate_events(&ledger, "main"), gate_events(&source, "main"));
    let span = ledger.marked(&thread, Mark::of(&["entry"])).unwrap();
    assert_eq!(span, Some(Span { before: 1, after: 2 }));
    assert_eq!(ledger.conversation("claude", "s1").unwrap().unwrap().2, json!({"offset": 1}));
    assert_eq!(append(&ledger, "main", work("Ship").keyed("k")), events(&source, "main")[0].id);
    assert_eq!(pack(&ledger, "main"), pack(&source, "main"));
    assert_sound(&ledger);
}

#[test]
fn any_history_survives_a_round_trip_and_a_fast_forward() {
    let (source, database) = (Ledger::in_memory().unwrap(), Database::new());
    let ledger = database.open();
    for_all(12, (histories(), histories()), |name, (before, after)| {
        let mut model = Model::default();
        model.play(&source, name, &before);
        let early = pack(&source, name);
        assert_eq!(unpack(&ledger, &early).unwrap().events, model.events);

        model.play(&ledger, name, &after);
        assert_eq!(unpack(&ledger, &early).unwrap().events, 0);
        ledger.copy_to(name, &source, name).unwrap();
        model.assert_matches(&source, name);
        assert_eq!(pack(&source, name), pack(&ledger, name));
    });
    assert_sound(&source);
}

#[test]
fn a_diverged_history_is_refused_and_can_stand_beside_ours() {
    let changes: [fn(&Ledger); 3] = [
        |ledger| _ = append(ledger, "main", said("one more")),
        |ledger| (0..3).for_each(|_| _ = append(ledger, "main", said("more"))),
        |ledger| _ = hand_off(ledger, "main", "again"),
    ];
    for (ours, theirs) in [(0, 0), (0, 1), (1, 0), (2, 2)] {
        let (source, database) = (source(), Database::new());
        let ledger = database.open();
        unpack(&ledger, &pack(&source, "main")).unwrap();
        changes[ours](&ledger);
        changes[theirs](&source);
        let (before, file) = (pack(&ledger, "main"), pack(&source, "main"));
        assert_eq!(refusal(unpack(&ledger, &file)).code(), "diverged");

        let beside = ledger.unpack(file.as_slice(), Some("theirs")).unwrap();
        assert_eq!(beside.joined_elsewhere, ["claude/s1"]);
        assert_eq!(pack(&ledger, "main"), before);
        assert_sound(&ledger);
    }
}

#[test]
fn a_pack_that_is_cut_or_changed_anywhere_writes_nothing() {
    let (file, database) = (pack(&source(), "main"), Database::new());
    let ledger = database.open();
    let text = zstd::decode_all(file.as_slice()).unwrap();
    for at in (0..file.len()).step_by(23).chain([file.len() - 1]) {
        assert_eq!(refusal(unpack(&ledger, &file[..at])).code(), "bad_pack", "cut at {at}");
    }
    for at in (0..text.len()).step_by(41).chain(text.len() - 450..text.len()) {
        let mut changed = text.clone();
        changed[at] ^= 1;
        refusal(unpack(&ledger, &zstd::encode_all(changed.as_slice(), 1).unwrap()));
    }
    refusal(unpack(&ledger, &file.repeat(2)));
    assert_eq!(ledger.threads().unwrap(), []);
}

#[test]
fn a_fitting_digest_does_not_excuse_a_bad_pack() {
    let (file, database) = (pack(&source(), "main"), Database::new());
    let ledger = database.open();
    let without_blobs = |text: &str| text.split_once("{\"blob\"").unwrap().0.to_owned();
    let blob_of = |bytes: u64| json!({"blob": {"digest": Hash::START, "bytes": bytes}});
    for (file, named) in [
        (b"Dear colleague".to_vec(), "does not start as a noloss pack"),
        (forged(&file, |text| text.replace("Ship", "Sink")), "seq 1 does not match its hash"),
        (forged(&file, |text| text.replace("> limit", "> LIMIT")), "is changed"),
        (forged(&file, without_blobs), "is missing or changed"),
        (forged(&file, |text| text.replace("\"after\":2", "\"after\":3")), "beyond its events"),
        (forged(&file, |text| format!("{text}{}\n", blob_of(1 << 40))), "past the limit"),
        (forged(&file, |text| text.replace("_pack\":2", "_pack\":99")), "upgrade noloss"),
    ] {
        let message = refusal(unpack(&ledger, &file)).to_string();
        assert!(message.contains(named), "{message}");
    }
    assert_eq!(ledger.threads().unwrap(), []);
    unpack(&ledger, &forged(&file, str::to_owned)).unwrap();
}

#[test]
fn a_damaged_thread_is_not_sent() {
    let database = Database::new();
    let ledger = database.open();
    source().copy_to("main", &ledger, "main").unwrap();
    database.tamper("UPDATE events SET line = replace(line, 'Ship', 'Sink')");
    assert_eq!(refusal(ledger.pack("main", Vec::new())).code(), "damaged");
}

#[test]
fn an_event_of_a_later_version_is_kept_through_a_move_and_an_erasure() {
    let content = r#"{"seq":1,"id":"01ARZ3NDEKTSV4RRFFQ69G5FAV","at":"2030-01-01T00:00:00Z","by":"agent","kind":"dreamt","z":1.50,"of":["a swordfish"],"ignorable":true"#;
    let hash = Hash::of(&[&[0; 32], content.as_bytes()].concat());
    let line = format!("{content},\"hash\":\"{hash}\"}}");
    let heads = json!({"noloss_pack": 1, "thread": "main", "head": {"seq": 1, "hash": hash},
        "gate_head": {"seq": 0, "hash": Hash::START}});
    let database = Database::new();
    let ledger = database.open();
    unpack(&ledger, &forged(&pack(&source(), "main"), |_| format!("{heads}\n{line}\n"))).unwrap();
    assert_eq!(lines(&ledger, "main"), [line]);

    ledger.erase_text(&noloss_ledger::Unwanted::new("swordfish").unwrap(), USER).unwrap();
    assert!(
        lines(&ledger, "main")[0].starts_with(&content.replace("swordfish", "[redacted:erased]"))
    );
    assert_sound(&ledger);
}
