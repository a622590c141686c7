//! What is particular to a ledger in a file.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use noloss_ledger::{Ledger, Part};

use crate::database::Database;
use crate::support::*;

#[test]
fn the_file_and_its_journals_are_private() {
    let database = Database::sqlite();
    let ledger = database.open();
    append(&ledger, "main", said("private"));
    let files = fs::read_dir(database.path().parent().unwrap()).unwrap();
    let modes = files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), [0o600; 3]);
}

#[test]
fn a_path_that_is_no_ledger_is_refused_by_name() {
    let database = Database::sqlite();
    let (path, notes) = (database.path(), "These are notes, and no database.\n".repeat(9));
    fs::write(&path, &notes).unwrap();
    for path in [path.clone(), path.join("below"), path.parent().unwrap().to_owned()] {
        let message = refusal(Ledger::open(&path)).to_string();
        assert!(message.contains(path.to_str().unwrap()), "{message}");
    }
    assert_eq!(fs::read_to_string(path).unwrap(), notes);
}

#[test]
fn events_that_lost_their_thread_are_reported() {
    let database = Database::sqlite();
    let ledger = database.open();
    append(&ledger, "main", said("one"));
    database.tamper("DELETE FROM threads");
    assert_eq!(ledger.check().unwrap()[0].part, Part::Store);
}

#[test]
fn a_changed_definition_is_reported() {
    let database = Database::sqlite();
    assert_sound(&database.open());
    let sql = "PRAGMA writable_schema = ON;
               UPDATE sqlite_schema SET sql = replace(sql, 'NOT NULL', 'NULL') WHERE name = 'gate_events'";
    database.execute(sql).unwrap();
    assert!(database.open().check().unwrap()[0].detail.contains("`gate_events`"));
}

#[test]
fn nothing_is_kept_of_a_batch_that_sqlite_rolled_back() {
    let database = Database::sqlite();
    let ledger = database.open();
    let sql = "CREATE TRIGGER full BEFORE INSERT ON events WHEN NEW.key = 'full'
               BEGIN SELECT RAISE(ROLLBACK, 'full'); END";
    database.execute(sql).unwrap();
    let mut writer = ledger.write("main").unwrap();
    writer.append(said("one")).unwrap();
    refusal(writer.append(said("two").keyed("full")));
    refusal(writer.append(said("three")));
    refusal(writer.commit());
    assert!(database.texts("SELECT line FROM events").is_empty());
}
