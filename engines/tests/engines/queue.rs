//! Claude Code's queue, which can hold the only trace of a message.

use noloss_engines::Cursor;
use serde_json::{Value, json};

use crate::claude::{attached, chain, queue, says, user};
use crate::transcripts::{Home, entries, ids, jsonl, read_on, told, with};

/// A turn that has ended, and then these rows.
fn between_turns(rows: &[Value]) -> Vec<Value> {
    let turn = [user("Go."), says("Done."), json!({"type": "system", "subtype": "turn_duration"})];
    chain([&turn, rows].concat())
}

fn told_after(rows: &[Value]) -> Vec<String> {
    told(&entries(&between_turns(rows))).split_off(2)
}

fn enqueue(text: &str) -> Value {
    queue("enqueue", Some(text))
}

#[test]
fn a_message_that_is_queued_between_turns_is_told_once_whatever_follows() {
    let delivered = attached(json!({"type": "queued_command", "prompt": "Stop."}));
    for rest in [vec![], vec![queue("dequeue", None)], vec![queue("remove", None), delivered]] {
        assert_eq!(told_after(&[vec![enqueue("Stop.")], rest].concat()), ["MidTurn: Stop."]);
    }
}

#[test]
fn a_prompts_own_row_takes_the_place_of_the_queues() {
    for row in [user("Stop."), with(user("Stop."), json!({"isMeta": true}))] {
        let queued =
            entries(&between_turns(&[enqueue("Stop."), queue("dequeue", None), row.clone()]));
        assert_eq!(ids(&queued), ids(&entries(&between_turns(&[queue("dequeue", None), row]))));
    }
}

#[test]
fn a_prompt_that_was_imported_from_the_queue_does_not_come_again() {
    let (home, rows) =
        (Home::new(), between_turns(&[enqueue("Stop."), queue("dequeue", None), user("Stop.")]));
    let conversation = home.open("t", jsonl(&rows[..rows.len() - 1]));
    let (first, reading) = read_on(&conversation, &Cursor::default());
    home.write("t", jsonl(&rows));
    assert_eq!(told(&first)[2..], ["MidTurn: Stop."]);
    assert_eq!(told(&read_on(&conversation, &reading.cursor).0), [""; 0]);
}

#[test]
fn a_notification_between_turns_does_not_empty_the_queue() {
    let notification = "<task-notification><task-id>a</task-id></task-notification>";
    let ended = json!({"type": "system", "subtype": "turn_duration"});
    let rows = [
        user("More."),
        enqueue("Stop."),
        ended,
        enqueue(notification),
        queue("dequeue", None),
        user("Stop."),
    ];
    assert_eq!(told_after(&rows), ["Prompt: More.", "MidTurn: Stop."]);
}

#[test]
fn a_doubled_row_gives_its_message_once() {
    let dated = with(enqueue("Stop."), json!({"timestamp": "2026-03-01T10:00:30Z"}));
    for row in [dated, attached(json!({"type": "queued_command", "prompt": "Stop."}))] {
        let mut rows = chain([user("Go."), row]);
        rows.push(rows[1].clone());
        assert_eq!(told(&entries(&rows)), ["Prompt: Go.", "MidTurn: Stop."]);
    }
}

#[test]
fn only_the_messages_that_are_named_are_pulled_back() {
    let pop = |text| queue("popAll", text);
    let rows = [
        user("More."),
        enqueue("A."),
        enqueue("B."),
        enqueue("C."),
        pop(Some("A.")),
        pop(Some("B.")),
        pop(None),
    ];
    assert_eq!(
        told_after(&rows)[1..],
        ["MidTurn: C.", "Attached unsent draft", "Attached unsent draft"]
    );
}
