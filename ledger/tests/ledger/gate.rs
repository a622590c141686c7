//! The gate stream: its own chain, the queue of asks, and the views for SQL users.

use noloss_ledger::gate::{Answer, Asked, Gate, Reviewed};
use noloss_ledger::{AskKind, By};

use crate::database::Database;
use crate::support::*;

#[test]
fn gating_leaves_the_head_where_it_is() {
    let database = Database::new();
    let ledger = database.open();
    append(&ledger, "main", said("one"));
    let head = ledger.thread("main").unwrap().head;
    let handoff = hand_off(&ledger, "main", "limit");
    assert_eq!(ledger.thread("main").unwrap().head, head);
    let about = ledger.gate_events_about(&handoff.to_string()).unwrap();
    assert!(about.into_iter().map(|(_, event)| event).eq(gate_events(&ledger, "main")));
    assert_sound(&ledger);
}

#[test]
fn an_ask_waits_until_its_one_answer() {
    let database = Database::new();
    let ledger = database.open();
    let (subject, question, diagnosis) = ("r1".into(), "Ship it?".into(), String::new());
    let asked = Gate::Asked(Asked { about: AskKind::Record, subject, question, diagnosis });
    let mut writer = ledger.write("main").unwrap();
    let id = writer.record(By::System, asked, Some("k")).unwrap();
    let thread = writer.commit().unwrap();
    assert_eq!(ledger.ask(&id.to_string()[20..]).unwrap().question, "Ship it?");
    assert_eq!(ledger.keyed_gate_event(&thread, "k").unwrap().unwrap().id, id);

    let mut writer = ledger.write("main").unwrap();
    writer.answer(id, Answer::Approve, "ada", None).unwrap();
    assert_eq!(refusal(writer.answer(id, Answer::Reject, "bob", None)).code(), "unknown_id");
    writer.commit().unwrap();
    assert_eq!(ledger.asks().unwrap(), []);
}

#[test]
fn the_audit_views_answer_the_same_sql_on_either_store() {
    let database = Database::new();
    let ledger = database.open();
    hand_off(&ledger, "main", "a NUL \0, a \"quote\" and \\u0000");
    let mut writer = ledger.write("main").unwrap();
    let reviewed = Reviewed {
        subject: "record:r1".into(),
        gate: "tests".into(),
        outcome: "returned".into(),
        reason: None,
        producer: Some("codex".into()),
        detail: serde_json::Value::Null,
    };
    writer.record(By::System, Gate::Reviewed(reviewed), None).unwrap();
    writer.commit().unwrap();

    for (sql, expected) in [
        (
            "SELECT rule || from_engine || to_engine FROM audit_violations ORDER BY rule",
            &["R2claudecodex", "R8claudecodex"][..],
        ),
        ("SELECT writer || (number + violations) FROM audit_attempts", &["floor3"]),
        (
            "SELECT status || mode || first_pass || attempts FROM audit_handoffs WHERE wait IS NULL",
            &["acceptedstrict01"],
        ),
        ("SELECT gate || outcome || producer FROM audit_reviews", &["testsreturnedcodex"]),
    ] {
        assert_eq!(database.texts(sql), expected);
    }
}
