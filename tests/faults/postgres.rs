//! A server that crashes, is cut off, or fills its disk, in the middle of a write.

use std::cell::RefCell;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::thread::{self, sleep};
use std::time::Instant;

use crate::disk::{SmallDisk, write_twice};
use crate::relay::Relay;
use crate::sandbox::{Database, Ran, Sandbox, column};
use crate::server::Server;
use crate::support::{HANDOFF, acknowledged, batch, dice, faults, ids};

#[test]
#[ignore = "needs PostgreSQL"]
fn a_write_that_a_restart_cuts_short_says_so_and_a_retry_writes_once() {
    let server = Server::new();
    server.start();
    let (wanted, mut restarts, mut refused) = (faults().div_ceil(10) as usize, 0, 0);
    let dice = RefCell::new(dice());
    while refused < wanted {
        let sandbox = Sandbox::on(Database::on(&server.url()));
        let began = Instant::now();
        sandbox.run_with(&["append"], &batch("first", 100, &mut dice.borrow_mut())).ok();
        let span = began.elapsed();
        refused += write_twice(&sandbox, "try again", |args| {
            let (pause, sandbox) = (span.mul_f64(dice.borrow_mut().f64()), &sandbox);
            thread::scope(|scope| {
                let writing = scope.spawn(move || sandbox.run(args));
                sleep(pause);
                server.crash_and_recover();
                writing.join().unwrap()
            })
        });
        restarts += 2;
        assert!(restarts < 50 * wanted, "the restarts miss the writes");
    }
    println!("server restarts: {restarts}, of which {refused} cut a write short");
}

#[test]
#[ignore = "needs PostgreSQL"]
fn so_does_one_whose_connection_is_cut_at_any_request() {
    let server = Server::new();
    server.start();
    let relay = Relay::to(server.port);
    let url = server.url().replace(&server.port.to_string(), &relay.port.to_string());
    let sandbox = Sandbox::on(Database::on(&url));
    let cuts_until_it_gets_through = |run_with_key: &dyn Fn(&str) -> Ran| {
        let is_cut = |nth: &i64| {
            let key = nth.to_string();
            let first = relay.cutting(*nth, || run_with_key(&key));
            if let Some(failed) = first.as_ref().filter(|first| first.status != 0) {
                failed.refused(&["try again"]);
            }
            run_with_key(&key).ok();
            first.is_some()
        };
        (1..).take_while(is_cut).count()
    };

    let appends = cuts_until_it_gets_through(&|key| {
        sandbox.run_with(&["append"], &batch(key, 3, &mut dice()))
    });
    assert_eq!(sandbox.sound_events().len(), 3 * (appends + 1));
    let handoffs =
        cuts_until_it_gets_through(&|key| sandbox.run(&[&HANDOFF[..], &["--key", key]].concat()));
    let recorded = sandbox.json(&["handoffs"]);
    assert_eq!(column(&recorded, "status"), vec!["accepted"; handoffs + 1]);
    assert!(appends > 0 && handoffs > appends, "the cuts miss the writes");
    println!("connection cut: at {appends} requests of append, and {handoffs} of handoff");
}

#[test]
#[ignore = "needs PostgreSQL, and root to mount a small disk"]
fn so_does_one_to_a_server_whose_disk_is_really_full() {
    let server = Server::new();
    let (folder, owner) =
        (server.folder().join("small"), server.folder().metadata().unwrap().uid());
    fs::create_dir(&folder).unwrap();
    let disk = SmallDisk::over(&folder, &format!("size=8m,uid={owner},mode=700"));
    server.start();
    let sandbox = Sandbox::on(Database::on(&server.url()));
    let tablespace = format!("CREATE TABLESPACE small LOCATION '{}'", folder.display());
    for sql in [tablespace.as_str(), "ALTER ROLE noloss SET default_tablespace = small"] {
        sandbox.database.execute(sql).unwrap();
    }
    sandbox.run(&["check"]).ok();
    let events = batch("a", 500, &mut dice());

    disk.fill(50_000);
    sandbox.run_with(&["append"], &events).refused(&["out of disk"]);
    disk.make_room();
    assert!(sandbox.sound_events().is_empty());
    let printed = sandbox.run_with(&["append"], &events).ok();
    assert_eq!(ids(&sandbox.sound_events()), acknowledged(&printed));
}
