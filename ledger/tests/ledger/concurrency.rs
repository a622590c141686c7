//! Many clients on one store.

use std::collections::HashSet;
use std::sync::{Arc, Barrier, Mutex};
use std::thread;

use crate::database::Database;
use crate::support::*;

/// Runs `client` on eight threads that start together.
fn together<T: Send>(client: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let (barrier, client) = (&Barrier::new(8), &client);
    thread::scope(|scope| {
        let spawn = |number| {
            scope.spawn(move || {
                barrier.wait();
                client(number)
            })
        };
        let clients: Vec<_> = (0..8).map(spawn).collect();
        clients.into_iter().map(|client| client.join().unwrap()).collect()
    })
}

#[test]
fn clients_that_migrate_and_append_at_once_leave_no_gap() {
    let database = Database::new();
    let acknowledged = together(|client| {
        let ledger = database.open();
        Vec::from_iter((0..10).map(|n| append(&ledger, "main", work(format!("{client}.{n}")))))
    });
    let ledger = database.open();
    let events = events(&ledger, "main");
    assert!(events.iter().map(|event| event.seq).eq(1..=80));
    let stored: HashSet<_> = events.iter().map(|event| event.id).collect();
    assert_eq!(stored, acknowledged.into_iter().flatten().collect());
    assert_sound(&ledger);
}

#[test]
fn clients_that_race_under_one_key_all_get_the_first_id() {
    let database = Database::new();
    let ids = together(|_| append(&database.open(), "main", said("once").keyed("k")));
    let events = events(&database.open(), "main");
    assert_eq!((events.len(), ids), (1, vec![events[0].id; 8]));
}

#[test]
fn a_consistent_read_neither_sees_nor_holds_up_a_writer() {
    let database = Database::new();
    let (reader, writer) = (database.open(), database.open());
    append(&writer, "main", work("before"));
    let seen = reader.consistently(|| {
        let thread = reader.thread("main")?;
        append(&writer, "main", work("meanwhile"));
        reader.open_items(&thread)
    });
    assert_eq!(seen.unwrap().len(), 1);
}

#[test]
fn a_ledger_moves_between_threads_with_its_clock() {
    let (database, noon) = (Database::new(), "2026-01-01T12:00:00Z".parse().unwrap());
    let ledger = Mutex::new(database.open().with_clock(Arc::new(move || noon)));
    together(|client| append(&ledger.lock().unwrap(), "main", work(client.to_string())));
    let times = events(&database.open(), "main").into_iter().map(|event| event.at);
    assert_eq!(Vec::from_iter(times), [noon; 8]);
}
