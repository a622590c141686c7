//! The database refuses changes to events, and `check` names those made regardless.

use noloss_ledger::{Ledger, Part};

use crate::database::Database;
use crate::support::*;

/// Five events, of which the second is an item and the third has a blob, and then a handoff.
fn filled() -> (Database, Ledger) {
    let database = Database::new();
    let ledger = database.open();
    for draft in [said("one").keyed("k"), work("two"), output(long("3")), said("four"), said("5")] {
        append(&ledger, "main", draft);
    }
    hand_off(&ledger, "main", "reason");
    (database, ledger)
}

fn found(ledger: &Ledger) -> Vec<(Part, Option<u64>)> {
    ledger.check().unwrap().into_iter().map(|problem| (problem.part, problem.seq)).collect()
}

#[test]
fn the_database_refuses_to_change_events() {
    let (database, ledger) = filled();
    let own: &[&str] = match database.url() {
        Some(_) => &[
            "TRUNCATE events",
            "DELETE FROM threads",
            "INSERT INTO events SELECT * FROM events ON CONFLICT (thread, stream, seq) DO UPDATE SET line = ''",
        ],
        None => &[
            "REPLACE INTO events SELECT thread, stream, seq, id, kind, NULL, subject, '' FROM events",
            "REPLACE INTO events SELECT thread, stream, 99, id, kind, key, subject, '' FROM events WHERE key = 'k'",
        ],
    };
    for sql in ["UPDATE events SET line = ''", "DELETE FROM events"].iter().chain(own) {
        assert!(database.execute(sql).unwrap_err().contains("append-only"), "{sql}");
    }
    assert_sound(&ledger);
}

#[test]
fn check_names_the_first_bad_event() {
    for (sql, part, seq) in [
        ("UPDATE events SET line = replace(line, 'four', 'five')", Part::Events, 4),
        ("DELETE FROM events WHERE stream = 'work' AND seq = 2", Part::Events, 2),
        ("DELETE FROM events WHERE seq = 5", Part::Events, 5),
        ("UPDATE events SET seq = 9 WHERE seq = 4", Part::Events, 4),
        ("UPDATE events SET key = NULL", Part::Events, 1),
        ("UPDATE events SET kind = 'call' WHERE seq = 4", Part::Events, 4),
        ("UPDATE threads SET seq = 4", Part::Events, 5),
        ("UPDATE events SET line = replace(line, 'accepted', 'parked')", Part::GateEvents, 2),
        ("DELETE FROM events WHERE kind = 'outcome'", Part::GateEvents, 2),
        ("UPDATE events SET subject = 'x' WHERE kind = 'attempt'", Part::GateEvents, 1),
    ] {
        let (database, ledger) = filled();
        database.tamper(sql);
        assert_eq!(found(&ledger), [(part, Some(seq))], "{sql}");
    }
}

#[test]
fn a_handoff_shows_a_tail_that_was_cut_off_with_its_head() {
    let (database, ledger) = filled();
    let fourth: serde_json::Value = serde_json::from_str(&lines(&ledger, "main")[3]).unwrap();
    let hash = fourth["hash"].as_str().unwrap();
    database.tamper(&format!(
        "DELETE FROM events WHERE seq = 5; UPDATE threads SET seq = 4, hash = '{hash}'"
    ));
    assert_eq!(found(&ledger), [(Part::Events, Some(5))]);
    append(&ledger, "main", said("in its place"));
    assert_eq!(found(&ledger), [(Part::Events, Some(5))]);
}

#[test]
fn a_long_text_that_is_gone_or_changed_is_named() {
    for sql in ["DELETE FROM blobs", "UPDATE blobs SET zstd = substr(zstd, 2)"] {
        let (database, ledger) = filled();
        database.tamper(sql);
        assert_eq!(found(&ledger), [1, 2, 3].map(|seq| (Part::Blob, Some(seq))), "{sql}");
    }
}

#[test]
fn rebuild_mends_a_stale_projection() {
    let (database, ledger) = filled();
    for (sql, seq) in [
        ("DELETE FROM items", Some(2)),
        ("UPDATE items SET open = 0", Some(2)),
        ("UPDATE items SET item = replace(item, 'two', 'too')", Some(2)),
        ("UPDATE threads SET budget = '{\"turns\":1}'", None),
    ] {
        database.tamper(sql);
        assert_eq!(found(&ledger), [(Part::Projection, seq)], "{sql}");
        let mut writer = ledger.write("main").unwrap();
        writer.rebuild().unwrap();
        writer.commit().unwrap();
        assert_sound(&ledger);
    }
}

#[test]
fn a_damaged_chain_is_neither_rebuilt_nor_forked() {
    let (database, ledger) = filled();
    database.tamper("UPDATE events SET line = replace(line, 'two', 'too')");
    assert_eq!(refusal(ledger.write("main").unwrap().rebuild()).code(), "damaged");
    let parent = ledger.thread("main").unwrap();
    assert_eq!(refusal(ledger.write("fork").unwrap().copy_from(&parent, 3)).code(), "damaged");
}

#[test]
fn a_newer_store_is_refused_untouched() {
    let (database, ledger) = filled();
    drop(ledger);
    let newer = match database.url() {
        Some(_) => "INSERT INTO noloss_format VALUES (99)",
        None => "PRAGMA user_version = 99",
    };
    database.execute(newer).unwrap();
    let state = || (database.texts("SELECT line FROM events"), std::fs::read(database.path()).ok());
    let before = state();
    let error = refusal(database.try_open());
    assert_eq!(error.code(), "newer_format");
    assert!(error.to_string().contains("format 99") && state() == before);
}

#[test]
fn another_programs_database_is_refused_untouched() {
    let database = Database::new();
    database.execute("CREATE TABLE events (name TEXT); INSERT INTO events VALUES ('gig')").unwrap();
    assert_eq!(refusal(database.try_open()).code(), "store");
    assert_eq!(database.texts("SELECT name FROM events"), ["gig"]);
    assert!(database.execute("SELECT * FROM threads").is_err());
}
