//! A catch-up may leave out only what the range shows its conversation to hold.

use noloss_ledger::Mode;
use noloss_verifier::{Seed, verify};
use serde_json::{Value, json};

use crate::thread::{Thread, id};

fn push(thread: &mut Thread, engine: &str, by: &str, mut event: Value) -> String {
    (event["engine"], event["session"]) = (json!(engine), json!("one"));
    thread.push(by, event)
}

fn say(thread: &mut Thread, engine: &str) -> String {
    push(thread, engine, "user", json!({"kind": "message", "text": "Stay offline"}))
}

fn receive(thread: &mut Thread, engine: &str, through: usize) {
    push(
        thread,
        engine,
        "system",
        json!({"kind": "received", "handoff": id(99), "through": through}),
    );
}

fn compact(thread: &mut Thread) {
    let noted = json!({"kind": "noted", "what": "compaction", "count": 1, "bytes": 0});
    push(thread, "home", "system", noted);
}

/// The messages that an empty catch-up for the conversation at `home` is found to lack.
fn owed(thread: &Thread) -> Vec<String> {
    let brief = thread.floor().to_string().parse().unwrap();
    let seed = Seed::new("", Mode::Strict, &[]).resuming("home", Some("one"));
    let violations = verify(thread.export().as_bytes(), &brief, Some(seed));
    violations.into_iter().map(|violation| violation.item.unwrap().to_string()).collect()
}

#[test]
fn what_was_said_elsewhere_is_owed_until_a_seed_with_it_has_arrived_here() {
    let mut thread = Thread::default();
    say(&mut thread, "home");
    let away = say(&mut thread, "away");
    receive(&mut thread, "away", 2);
    assert_eq!(owed(&thread), [away]);

    let later = say(&mut thread, "away");
    receive(&mut thread, "home", 2);
    assert_eq!(owed(&thread), [later]);
}

#[test]
fn a_compaction_takes_all_that_the_conversation_held_and_a_rewind_its_seeds() {
    let mut thread = Thread::default();
    let (own, away) = (say(&mut thread, "home"), say(&mut thread, "away"));
    receive(&mut thread, "home", 2);
    let mut rewound = thread.clone();
    push(&mut rewound, "home", "system", json!({"kind": "retracted", "retracts": []}));
    assert_eq!(owed(&rewound), std::slice::from_ref(&away));

    compact(&mut thread);
    say(&mut thread, "home");
    // An import records an arrival at its end, after a compaction that followed it.
    receive(&mut thread, "home", 2);
    assert_eq!(owed(&thread), [own, away]);
}
