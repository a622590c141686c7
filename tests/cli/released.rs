//! What an earlier version wrote opens whole. The files in `tests/formats/` never change.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::sandbox::{Database, Sandbox, column};

const TABLES: [&str; 7] =
    ["threads", "events", "blobs", "items", "conversations", "marks", "erased_texts"];

const FORMATS: [&str; 2] = ["1", "2"];

fn fixture(format: &str, name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/formats", format, name].iter().collect()
}

fn with_the_file(format: &str) -> Sandbox {
    let sandbox = Sandbox::sqlite();
    sandbox.write(sandbox.database.path(), fs::read(fixture(format, "ledger.db")).unwrap());
    sandbox
}

/// Later versions may add fields.
fn covers(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().all(|(name, then)| now.get(name).is_some_and(|now| covers(now, then)))
        }
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| covers(now, then))
        }
        _ => now == then,
    }
}

fn assert_whole(sandbox: &Sandbox, format: &str) {
    let fixture = |name| fixture(format, name);
    sandbox.run(&["check"]).ok();
    assert_eq!(sandbox.run(&["export"]).ok(), sandbox.read(fixture("bundle/ledger.jsonl")));
    for line in sandbox.read(fixture("printed.jsonl")).lines() {
        let (command, then): (String, Value) = serde_json::from_str(line).unwrap();
        let now = sandbox.json(&Vec::from_iter(command.split(' ')));
        assert!(covers(&now, &then), "{command}: {now}");
    }
    let envelope: Value = sandbox.read(fixture("bundle/envelope.json")).parse().unwrap();
    sandbox.run(&["verify", envelope["id"].as_str().unwrap()]).ok();
    let items = sandbox.json(&["items"]);
    let pinned = items.as_array().unwrap().iter().filter(|item| item["pinned"] == true);
    assert_eq!(Vec::from_iter(pinned.map(|item| &item["text"])), ["Cap retries? 領収書"]);
    assert_eq!(sandbox.json(&["import", fixture("talk.jsonl").to_str().unwrap()])["events"], 0);
    sandbox.run(&["rebuild"]).ok();
    let ask = column(&sandbox.json(&["asks"]), "id").remove(0);
    sandbox.run(&["answer", &ask, "--abandon"]).ok();
    sandbox.run(&["note", "work", "Go on", "--thread", "main"]).ok();
    let (_, seed) = sandbox.handoff(&["--thread", "main"]);
    assert!(["Never go online.", "Use an outbox", "Go on"].iter().all(|it| seed.contains(it)));
    sandbox.run(&["check"]).ok();
}

fn assert_remembers_what_was_erased(sandbox: &Sandbox) {
    sandbox.run(&["note", "finding", "It is still plum-harbour-42", "--thread", "main"]).ok();
    assert!(sandbox.run(&["items"]).ok().contains("It is still [redacted:erased]"));
}

#[test]
fn a_store_of_each_format() {
    for format in FORMATS {
        let sandbox = with_the_file(format);
        assert_whole(&sandbox, format);
        assert_remembers_what_was_erased(&sandbox);
    }
}

#[test]
fn a_pack_of_each_format() {
    for format in FORMATS {
        let sandbox = Sandbox::new();
        sandbox.run(&["unpack", fixture(format, "main.noloss").to_str().unwrap()]).ok();
        assert_whole(&sandbox, format);
    }
}

#[test]
fn a_bundle_of_each_format() {
    for format in FORMATS {
        Sandbox::new().run(&["verify", fixture(format, "bundle").to_str().unwrap()]).ok();
    }
}

/// The file's rows, in the tables of the first migration.
#[test]
#[ignore = "needs PostgreSQL"]
fn on_postgres_a_store_of_format_1() {
    let (file, sandbox) = (with_the_file("1"), Sandbox::on(Database::postgres()));
    let mut sql = include_str!("../../migrations/postgres/0001_ledger.sql").to_owned();
    sql += "CREATE TABLE noloss_format (version BIGINT PRIMARY KEY); INSERT INTO noloss_format VALUES (1);";
    for table in TABLES {
        let columns =
            file.database.texts(&format!("SELECT name FROM pragma_table_info('{table}')"));
        let literal = |column: &String| match column.as_str() {
            "zstd" | "mark" => format!(r"quote('\x' || hex({column}))"),
            _ => format!("quote({column})"),
        };
        let values = Vec::from_iter(columns.iter().map(literal)).join(" || ',' || ");
        let rows = format!("SELECT {values} FROM {table}");
        for row in file.database.texts(&rows) {
            sql += &format!("INSERT INTO {table} OVERRIDING SYSTEM VALUE VALUES ({row});");
        }
    }
    for table in ["threads", "conversations", "erased_texts"] {
        sql += &format!("UPDATE {table} SET project = 'project';");
    }
    sandbox.database.execute(&sql).unwrap();
    assert_whole(&sandbox, "1");
    assert_remembers_what_was_erased(&sandbox);
}
