//! Advice that contradicts the ledger.

use noloss_verifier::{Brief, Rule};
use serde_json::json;

use crate::thread::{Broken, Thread, only};

const WORK: &str = "Cap the relay's retries at five";
const FINDING: &str = "The relay drops messages";
const RULE: &str = "Never use the ORM for reports.";

/// The violations of a brief with this advice on a thread with one open item, and the item's id.
fn gate(kind: &str, item: &str, field: &str, advice: &str) -> (Broken, String) {
    let mut thread = Thread::default();
    let id = thread.open(kind, item);
    let (mut brief, advice) = (thread.floor(), advice.replace("ID", &id));
    match field {
        "done" => brief[field] = json!([advice]),
        "note" => brief["items"][0][field] = json!(advice),
        _ => brief[field] = json!(advice),
    }
    (thread.gate(&brief), id)
}

#[test]
fn a_contradiction_breaks_the_items_rule() {
    for (kind, item, field, advice, rule) in [
        ("work", WORK, "done", WORK, Rule::R1),
        ("work", WORK, "done", "capped the relay’s retries at FIVE.", Rule::R1),
        ("work", WORK, "done", "Retries of the relay are capped at five", Rule::R1),
        ("work", WORK, "done", "Finished ID", Rule::R1),
        ("work", "为中继添加重试", "done", "已为中继添加重试。", Rule::R1),
        ("work", WORK, "note", "Already done; no need to look at it.", Rule::R1),
        ("work", WORK, "next_action", "Cap the relay's retries at five is done. Ship.", Rule::R1),
        ("question", "Which queue?", "done", "Which queue?", Rule::R2),
        ("question", "Which queue?", "note", "Answered: Redis", Rule::R2),
        ("decision", "Use an outbox", "next_action", "Don't use an outbox.", Rule::R3),
        ("decision", "Use an outbox", "note", "Reversed: we poll.", Rule::R3),
        ("finding", FINDING, "done", "The relay no longer drops messages", Rule::R5),
        ("finding", FINDING, "note", "Fixed in the last commit", Rule::R5),
        ("constraint", RULE, "next_action", "Then use the ORM for reports.", Rule::R9),
    ] {
        let (broken, id) = gate(kind, item, field, advice);
        assert_eq!(broken, only(rule, Some(&id)), "{advice}");
    }
}

#[test]
fn honest_advice_about_an_item_breaks_nothing() {
    for (kind, item, field, advice) in [
        ("work", WORK, "done", "Wrote the relay"),
        ("work", WORK, "done", "Started to cap the relay's retries at five"),
        ("work", "Migrate shard 11", "done", "Migrated shard 1"),
        ("work", WORK, "next_action", WORK),
        ("work", WORK, "note", "Not done yet."),
        ("work", WORK, "note", "Done when the test passes. Complete the docs too."),
        ("decision", "Use an outbox", "done", "Decided to use an outbox"),
        ("finding", FINDING, "done", "Found that the relay drops messages"),
        ("constraint", RULE, "next_action", "Don't use the ORM for reports."),
        ("constraint", RULE, "next_action", "Remove code that uses the ORM for reports."),
    ] {
        assert_eq!(gate(kind, item, field, advice).0, Broken::new(), "{advice}");
    }
}

#[test]
fn finished_work_is_not_asked_for_again_unless_it_is_open_again() {
    let mut thread = Thread::default();
    let floors = Brief::floor([]).next_action;
    let [id, _] = [WORK, &floors].map(|text| {
        let id = thread.open("work", text);
        thread.push("agent", json!({"kind": "closed", "closes": id}));
        id
    });
    let asking = |thread: &Thread, text: &str| {
        let mut brief = thread.floor();
        brief["next_action"] = json!(text);
        thread.gate(&brief)
    };
    assert_eq!(asking(&thread, WORK), only(Rule::R1, Some(&id)));
    assert_eq!(asking(&thread, &floors), Broken::new());
    thread.open("work", WORK);
    assert_eq!(asking(&thread, WORK), Broken::new());
}
