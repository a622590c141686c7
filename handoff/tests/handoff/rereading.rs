//! Importing again: after a reader has changed, a message was pulled back, or a transcript has gone.

use std::path::PathBuf;

use noloss_engines::Registry;
use noloss_handoff::{Placement, import, refresh, unknown_shapes};
use noloss_ledger::{Body, By};
use serde_json::{Value, json};

use crate::desk::Desk;

/// A Claude Code row, which hangs off the one before it unless `more` names a parent.
fn row(place: u32, kind: &str, text: &str, more: Value) -> Value {
    let mut row = json!({
        "type": kind, "uuid": format!("row-{place}"), "parentUuid": format!("row-{}", place - 1),
        "sessionId": "s1", "timestamp": format!("2026-03-01T10:00:{place:02}Z"), "version": "9.1.0",
        "message": {"content": text},
    });
    row.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    row
}

fn user(place: u32, text: &str) -> Value {
    row(place, "user", text, json!({}))
}

fn instead_of(earlier: u32, place: u32, text: &str) -> Value {
    row(place, "user", text, json!({"parentUuid": format!("row-{}", earlier - 1)}))
}

fn reply(place: u32) -> Value {
    row(place, "assistant", &format!("Reply {place}."), json!({}))
}

fn queue(operation: &str, text: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": text})
}

fn import_rows(desk: &Desk, rows: &[Value]) -> PathBuf {
    let path = desk.folder.path().join("s1.jsonl");
    std::fs::write(&path, rows.iter().map(|row| format!("{row}\n")).collect::<String>()).unwrap();
    let conversation = Registry::builtin().recognise(&path, None).unwrap();
    import(&desk.ledger, &conversation, &Placement::new(path.clone()), &mut |_| {}).unwrap();
    path
}

/// Imports `seen` as if that were what an earlier reader had made of the transcript.
fn imported_by_an_earlier_reader(seen: &[Value]) -> Desk {
    let desk = Desk::new();
    import_rows(&desk, seen);
    let (_, joined, mut saved) = desk.ledger.conversation("claude", "s1").unwrap().unwrap();
    saved.as_object_mut().unwrap().remove("reader");
    let mut writer = desk.ledger.write("main").unwrap();
    writer.save_conversation(&joined, &saved).unwrap();
    writer.commit().unwrap();
    desk
}

fn refreshed(desk: &Desk) -> u64 {
    refresh(&desk.ledger, &Registry::builtin(), "main").unwrap()
}

#[test]
fn a_changed_reader_adds_the_words_that_were_missed_with_their_time_and_nothing_twice() {
    let desk = imported_by_an_earlier_reader(&[user(1, "Start."), user(3, "Fix them."), reply(4)]);
    let now = [user(1, "Start."), user(2, "No ORM."), user(3, "Rename it.\nFix them."), reply(4)];
    import_rows(&desk, &[&now[..], &[user(5, "Go on.")]].concat());
    assert_eq!(desk.said("main"), ["Start.", "Fix them.", "No ORM.", "Rename it.", "Go on."]);
    let events = desk.events("main");
    let missed = events.iter().find(|event| event.body.text() == Some("No ORM.")).unwrap();
    assert_eq!(missed.at.to_string(), "2026-03-01T10:00:02Z");
    assert_eq!(events.iter().filter(|event| event.by == By::Agent).count(), 1);
    assert_eq!(refreshed(&desk), 0);
}

#[test]
fn a_changed_reader_repeats_no_work_that_it_gives_other_ids() {
    let desk = imported_by_an_earlier_reader(&[user(1, "Start."), reply(2), reply(3)]);
    let renamed =
        |place| row(place, "assistant", "Again.", json!({"uuid": format!("new-{place}")}));
    import_rows(&desk, &[user(1, "Start."), renamed(2), renamed(3), reply(4)]);
    let events = desk.events("main");
    let texts: Vec<_> = events.iter().filter_map(|event| event.body.text()).collect();
    assert_eq!(texts, ["Start.", "Reply 2.", "Reply 3.", "Reply 4."]);
}

#[test]
fn missed_words_stay_out_if_they_were_rewound_and_survive_a_rewind_to_a_later_prompt() {
    let seen = [user(1, "Start."), user(3, "Use XML."), instead_of(3, 5, "Use CSV.")];
    let desk = imported_by_an_earlier_reader(&seen);
    let [first, old, new] = seen;
    let last = instead_of(3, 6, "Use TSV.");
    import_rows(&desk, &[first, user(2, "No ORM."), old, user(4, "With a DTD."), new, last]);
    assert_eq!(desk.said("main"), ["Start.", "No ORM.", "Use TSV."]);
}

#[test]
fn a_stale_parent_takes_nothing_back_and_an_earlier_readers_mistake_is_undone() {
    let (start, stale) = ([user(1, "Start."), user(2, "No ORM.")], instead_of(2, 3, "How far?"));
    let rows = [&start[..], &[queue("dequeue", None), stale.clone()]].concat();
    let mistaken = imported_by_an_earlier_reader(&[&start[..], &[stale]].concat());
    assert_eq!(mistaken.said("main"), ["Start.", "How far?"]);
    for desk in [Desk::new(), mistaken] {
        import_rows(&desk, &rows);
        let mut said = desk.said("main");
        said.sort();
        assert_eq!(said, ["How far?", "No ORM.", "Start."]);
    }
}

#[test]
fn a_message_that_is_pulled_out_of_the_queue_after_an_import_is_taken_back_alone() {
    let desk = Desk::new();
    let queued =
        [user(1, "Start."), queue("enqueue", Some("No ORM.")), queue("enqueue", Some("Drop it."))];
    import_rows(&desk, &queued);
    import_rows(&desk, &[&queued[..], &[queue("popAll", Some("Drop it."))]].concat());
    assert_eq!(desk.said("main"), ["Start.", "No ORM."]);
}

#[test]
fn a_rewind_to_a_queued_prompt_keeps_the_turn_during_which_it_was_queued() {
    let desk = Desk::new();
    let queued = [user(1, "Start."), queue("enqueue", Some("Use XML.")), reply(2)];
    let sent =
        [queue("dequeue", None), user(3, "Use XML."), reply(4), instead_of(3, 5, "Use CSV.")];
    import_rows(&desk, &[&queued[..], &sent].concat());
    assert_eq!(desk.said("main"), ["Start.", "Use CSV."]);
    let events = desk.events("main");
    let is_retracted = |text| {
        let id = events.iter().find(|event| event.body.text() == Some(text)).unwrap().id;
        let retracts =
            |body: &Body| matches!(body, Body::Retracted { retracts } if retracts.contains(&id));
        events.iter().any(|event| retracts(&event.body))
    };
    assert_eq!(["Reply 2.", "Reply 4."].map(is_retracted), [false, true]);
}

#[test]
fn a_transcript_is_named_for_as_long_as_it_is_gone() {
    let (desk, rows) = (Desk::new(), [user(1, "Start.")]);
    let is_named =
        || desk.hand_off(48_000).0.left_out.iter().any(|gap| gap.what.contains("is gone"));
    std::fs::remove_file(import_rows(&desk, &rows)).unwrap();
    assert_eq!(refreshed(&desk), 0);
    assert!(is_named());
    import_rows(&desk, &rows);
    assert!(!is_named());
}

#[test]
fn unknown_shapes_are_listed_with_the_version_and_without_text() {
    let desk = Desk::new();
    let path = import_rows(
        &desk,
        &[
            user(1, "Start."),
            row(2, "margin-note", "Private.", json!({})),
            row(3, "margin-note", "Private.", json!({})),
            row(
                4,
                "user",
                "<memo to=\"Ann\">Private.</memo>",
                json!({"origin": {"kind": "watch"}}),
            ),
        ],
    );
    let conversation = Registry::builtin().recognise(&path, None).unwrap();
    for (ledger, unread) in [(Some(&desk.ledger), &[][..]), (None, &[conversation])] {
        let shapes = unknown_shapes(ledger, unread).unwrap().into_iter();
        let listed: Vec<_> =
            shapes.map(|it| format!("{} {} {}", it.version.unwrap(), it.shape, it.count)).collect();
        assert_eq!(listed, ["9.1.0 origin:watch <memo> 1", "9.1.0 record:margin-note 2"]);
    }
}
