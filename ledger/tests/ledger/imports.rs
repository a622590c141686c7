//! What an importer keeps beside the events.

use noloss_ledger::{By, Draft, Mark, Span};
use serde_json::json;

use crate::database::Database;
use crate::support::*;

#[test]
fn a_conversation_keeps_its_latest_place() {
    let database = Database::new();
    let ledger = database.open();
    for offset in [10, 20] {
        let mut writer = ledger.write("main").unwrap();
        ledger.lock_conversation("claude", "s1").unwrap();
        writer.save_conversation(&conversation("s1"), &json!({ "offset": offset })).unwrap();
        writer.commit().unwrap();
    }
    let saved = ("main".to_owned(), conversation("s1"), json!({"offset": 20}));
    assert_eq!(ledger.conversation("claude", "s1").unwrap(), Some(saved));
    assert_eq!(ledger.conversation("codex", "s1").unwrap(), None);
    assert_eq!(ledger.conversations().unwrap().len(), 1);
}

#[test]
fn a_fork_has_its_parents_past_and_a_future_of_its_own() {
    let database = Database::new();
    let ledger = database.open();
    let marks = ["a", "b", "c"].map(|entry| Mark::of(&[entry]));
    let mut writer = ledger.write("main").unwrap();
    let item = writer.append(work("shared")).unwrap().id;
    writer.mark(marks[0], 0).unwrap();
    writer.append(output(long("shared"))).unwrap();
    writer.mark(marks[1], 1).unwrap();
    writer.append(said("a note between entries")).unwrap();
    writer.append(Draft::close(By::Agent, item, None)).unwrap();
    writer.mark(marks[2], 3).unwrap();
    let parent = writer.commit().unwrap();
    assert_eq!(ledger.quiet_until(&parent, 2).unwrap(), 3);

    fork(&ledger, "main", "fork", 3);
    let copy = ledger.thread("fork").unwrap();
    assert_eq!(lines(&ledger, "fork"), lines(&ledger, "main")[..3]);
    assert_eq!(texts(&ledger, "fork")[1], long("shared"));
    assert_eq!(ledger.open_items(&copy).unwrap()[0].id, item);
    assert_eq!(ledger.open_items(&parent).unwrap(), []);
    assert_eq!(ledger.marked(&copy, marks[1]).unwrap(), Some(Span { before: 1, after: 2 }));
    assert_eq!(ledger.threads_marked(marks[1]).unwrap(), ["main", "fork"]);
    assert_eq!(ledger.threads_marked(marks[2]).unwrap(), ["main"]);
    assert_sound(&ledger);
}
