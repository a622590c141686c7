//! Events that their authors had no right to write.

use noloss_verifier::Rule;
use serde_json::{Value, json};

use crate::thread::Thread;

/// Whether the gate blames this event, when it is added to the thread.
fn is_blamed(thread: &Thread, by: &str, event: &Value) -> bool {
    let mut thread = thread.clone();
    let id = thread.push(by, event.clone());
    thread.gate(&thread.floor()).contains(&(Rule::R6, Some(id)))
}

#[test]
fn only_the_user_ends_or_rewords_what_is_the_users() {
    let mut thread = Thread::default();
    let message = thread.say("user", "Stay offline");
    let rule =
        thread.push("user", json!({"kind": "opened", "item": "constraint", "text": "Cap it"}));
    for event in [
        json!({"kind": "closed", "closes": rule}),
        json!({"kind": "opened", "item": "constraint", "text": "No cap", "supersedes": rule}),
        json!({"kind": "reopened", "reopens": rule, "item": "constraint", "text": "No cap"}),
        json!({"kind": "retired", "retires": message}),
    ] {
        let blamed = ["user", "agent", "tool", "system"].map(|by| is_blamed(&thread, by, &event));
        assert_eq!(blamed, [false, true, true, true], "{event}");
    }
    let rewind = json!({"kind": "retracted", "retracts": [message]});
    assert_eq!(["system", "agent"].map(|by| is_blamed(&thread, by, &rewind)), [false, true]);
}

#[test]
fn an_item_is_still_the_users_after_someone_else_reopens_it() {
    let mut thread = Thread::default();
    let work = thread.push("user", json!({"kind": "opened", "item": "work", "text": "Ship"}));
    let closing = json!({"kind": "closed", "closes": work});
    thread.push("user", closing.clone());
    thread.push(
        "agent",
        json!({"kind": "reopened", "reopens": work, "item": "work", "text": "Ship"}),
    );
    assert!(is_blamed(&thread, "agent", &closing));
}

#[test]
fn only_noloss_lets_an_item_lapse_and_only_one_that_may() {
    let mut thread = Thread::default();
    let lapse = |id: &str| json!({"kind": "lapsed", "lapses": id, "reason": "age"});
    let (guess, pinned) = (thread.open("work", "Tidy up"), thread.open("work", "Add retries"));
    thread.push("system", lapse(&pinned));
    thread.push(
        "user",
        json!({"kind": "reopened", "reopens": pinned, "item": "work", "text": "Add retries"}),
    );
    let users = thread.push("user", json!({"kind": "opened", "item": "work", "text": "Ship"}));
    let projects =
        thread.push("system", json!({"kind": "opened", "item": "constraint", "text": "Cap it"}));

    assert_eq!(["system", "agent"].map(|by| is_blamed(&thread, by, &lapse(&guess))), [false, true]);
    assert!([pinned, users, projects].iter().all(|id| is_blamed(&thread, "system", &lapse(id))));
}
