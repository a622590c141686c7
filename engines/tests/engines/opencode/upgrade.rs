//! A database that more than one version of opencode has written.

use std::ops::ControlFlow;

use noloss_engines::{Conversation, Cursor, ReadError, SearchScope};
use serde_json::json;

use super::{Importer, Store, v1, v2};
use crate::transcripts::{CWD, read, spend, told_in_full, with};

pub(super) fn written_by_version_1() -> (Store, Conversation) {
    let (engine, reminder) = (Store::new(), with(v1::text("Lint."), json!({"synthetic": true})));
    let messages = [
        v1::user(10, &[v1::text("Start."), reminder]),
        v1::reply(20, json!({}), &[v1::text("Started.")]),
        v1::user(30, &[v1::text("Use XML.")]),
    ];
    let conversation = engine.save("s1", &messages);
    (engine, conversation)
}

/// What version 2 does at its first start, at the time 100.
pub(super) fn upgrade(engine: &Store) {
    let copies = [
        v2::user(10, "Start."),
        v2::message(10, "synthetic", json!({"id": "made-up", "text": "Lint."})),
        v2::reply(20, &[v1::text("Started.")], json!({"time": {"created": 20, "completed": 26}})),
        v2::user(30, "Use XML."),
    ];
    engine.save_v2("s1", &copies);
    engine
        .run("CREATE TABLE kv (key, time_created); INSERT INTO kv VALUES ('migration.v1-v2', 100)");
}

#[test]
fn both_versions_go_on_with_one_session_and_nothing_comes_twice() {
    let ((engine, conversation), mut importer) = (written_by_version_1(), Importer::default());
    importer.news(&conversation);
    upgrade(&engine);
    assert!(importer.news(&conversation).is_empty());

    engine.save_v2("s1", &[v2::user(110, "New.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: New."]);
    engine.save("s1", &[v1::user(120, &[v1::text("Old again.")])]);
    assert_eq!(importer.news(&conversation), ["Prompt: Old again."]);
    engine.save_v2("s1", &[v2::user(130, "New again.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: New again."]);

    assert_eq!(told_in_full(&read(&conversation)), told_in_full(&importer.seen));
    assert_eq!(spend(&read(&conversation))[0], 1);
    let found = crate::engine("opencode")
        .find(&engine.home.environment(), &SearchScope::tree(CWD))
        .unwrap();
    assert_eq!(found.iter().map(|it| it.updated.as_millisecond()).collect::<Vec<_>>(), [130]);
}

#[test]
fn an_undo_in_version_2_takes_back_an_old_message_for_good() {
    let ((engine, conversation), mut importer) = (written_by_version_1(), Importer::default());
    upgrade(&engine);
    importer.news(&conversation);
    engine.run(r#"UPDATE session_v2 SET revert = '{"messageID":"s1-30"}'"#);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML."]);

    engine
        .run("UPDATE session_v2 SET revert = NULL; DELETE FROM session_message WHERE id = 's1-30'");
    engine.save_v2("s1", &[v2::user(110, "Use CSV.")]);
    assert_eq!(importer.news(&conversation), ["Prompt: Use CSV."]);
    assert!(!told_in_full(&read(&conversation)).contains(&"Prompt: Use XML.".to_owned()));
}

#[test]
fn an_old_message_that_was_never_copied_is_kept() {
    let (engine, conversation) = written_by_version_1();
    upgrade(&engine);
    engine.save("s1", &[v1::user(40, &[v1::text("Missed.")])]);
    engine.save_v2("s1", &[v2::user(110, "New.")]);
    assert_eq!(told_in_full(&read(&conversation))[4..], ["Prompt: Missed.", "Prompt: New."]);
}

#[test]
fn a_session_that_goes_on_in_an_unknown_table_is_refused() {
    for (table, columns, row) in [
        ("session_v3", super::SESSION_COLUMNS, "NULL, '/srv/shop', '', '3.0.0', NULL, 200"),
        ("turn", "session_id, data", "'{}'"),
        ("entry", "conversation_id, words", "'Use XML.'"),
        ("session_turn", "session_id, said", "'{}'"),
        ("message_v3", "session_id, content", "'{}'"),
        ("session_message", "session_id, type, time_created, data", "'user', 200, '{}'"),
    ] {
        let (engine, conversation) = written_by_version_1();
        let read = || conversation.read(&Cursor::default(), &mut |_| ControlFlow::Continue(()));
        engine.run(&format!(
            "CREATE TABLE {table} ({columns}); INSERT INTO {table} VALUES ('other', {row})"
        ));
        assert!(read().is_ok(), "{table}");
        engine.run(&format!("INSERT INTO {table} VALUES ('s1', {row})"));
        let error = read().unwrap_err();
        assert!(matches!(error, ReadError::TooNew { .. }) && error.to_string().contains(table));
    }
}

#[test]
fn a_table_of_settings_or_marks_is_no_cause_to_refuse() {
    let (engine, conversation) = written_by_version_1();
    engine.run(
        "CREATE TABLE todo (session_id, content); INSERT INTO todo VALUES ('s1', 'Ship it');
         CREATE TABLE session_pin (session_id, colour, at); INSERT INTO session_pin VALUES ('s1', 'red', 1)",
    );
    assert_eq!(told_in_full(&read(&conversation))[0], "Prompt: Start.");
}

#[test]
fn the_tables_of_secrets_are_never_read() {
    let (engine, _) = written_by_version_1();
    upgrade(&engine);
    for table in ["account", "control_account", "credential", "session_share", "vault"] {
        engine.run(&format!(
            "CREATE TABLE {table} (session_id, secret); INSERT INTO {table} VALUES ('s1', 'x')"
        ));
    }
    // A table whose first page is an index's can be listed, but reading it fails.
    engine.run(
        "PRAGMA writable_schema = ON;
         UPDATE sqlite_schema SET rootpage = (SELECT min(rootpage) FROM sqlite_schema WHERE type = 'index')
         WHERE sql LIKE '%secret%'",
    );
    let other = rusqlite::Connection::open(&engine.path).unwrap();
    assert!(other.query_row("SELECT secret FROM credential", [], |_| Ok(())).is_err());
    let found = crate::engine("opencode")
        .find(&engine.home.environment(), &SearchScope::tree(CWD))
        .unwrap();
    assert_eq!(told_in_full(&read(&found[0]))[0], "Prompt: Start.");
}
