//! What `side_by_side.py` needs besides the binary: a bare insert to compare with, and many handoffs.

use std::error::Error;
use std::io::{self, BufRead};
use std::ops::ControlFlow::Continue;

use noloss::handoff::{Options, hand_off};
use noloss::ledger::gate::Gate;
use noloss::ledger::{By, Draft, Ledger, Line, Order, Rule, Violation};
use rusqlite::Connection;

type Result = std::result::Result<(), Box<dyn Error>>;

const ENGINES: [&str; 4] = ["claude", "codex", "gemini", "opencode"];

fn main() -> Result {
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [job, database] if job == "insert" => insert(database),
        [job, database, count] if job == "handoffs" => handoffs(database, count.parse()?),
        _ => Err("expected `insert DATABASE < EXPORT` or `handoffs DATABASE COUNT`".into()),
    }
}

/// The ledger's rows, indexes and durability, with no parsing, redaction, hashing or trigger.
fn insert(database: &str) -> Result {
    let connection = Connection::open(database)?;
    connection.execute_batch(
        "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;
         PRAGMA cache_size = -16000; BEGIN;
         CREATE TABLE events (thread INTEGER, stream TEXT, seq INTEGER, id TEXT, kind TEXT, line TEXT);
         CREATE UNIQUE INDEX events_by_seq ON events (thread, stream, seq);
         CREATE INDEX events_by_id ON events (id);",
    )?;
    let mut insert = connection.prepare("INSERT INTO events VALUES (1, 'work', ?1, ?2, ?3, ?4)")?;
    for text in io::stdin().lock().lines() {
        let text = text?;
        let line = Line::read(text.as_bytes()).ok_or("expected an export")?;
        let id = text.split('"').nth(5);
        insert.execute((i64::try_from(line.seq())?, id, line.kind_text(), &text))?;
    }
    Ok(connection.execute_batch("COMMIT")?)
}

/// One real handoff, then copies of its records. Every other copy has a failed attempt first.
fn handoffs(database: &str, count: usize) -> Result {
    let ledger = Ledger::open(database)?;
    let mut writer = ledger.write("main")?;
    writer.append(Draft::message(By::User, "It has to work offline."))?;
    writer.commit()?;
    hand_off(&ledger, &Options::new("main", "codex", tempfile::tempdir()?.path()))?;
    let mut records = Vec::new();
    ledger.gate_events(&ledger.thread("main")?, Order::After(0), |event| {
        records.push(event.body);
        Continue(())
    })?;
    let [Gate::Attempt(attempt), Gate::Outcome(outcome)] = &records[..] else {
        return Err("expected one attempt and its outcome".into());
    };

    let mut writer = ledger.write("main")?;
    for number in 1..count {
        let (mut attempt, mut outcome) = (attempt.clone(), outcome.clone());
        attempt.handoff = ledger.mint();
        attempt.route.from = Some(ENGINES[number / 2 % 4].to_owned());
        attempt.route.to = ENGINES[number / 8 % 4].to_owned();
        (outcome.handoff, outcome.route) = (attempt.handoff, attempt.route.clone());
        if number % 2 == 0 {
            let mut failed = attempt.clone();
            let rule = [Rule::R1, Rule::R2, Rule::R5][number % 3];
            failed.violations.push(Violation::new(rule, Some(ledger.mint()), "it was dropped"));
            writer.record(By::System, Gate::Attempt(failed), None)?;
            attempt.number += 1;
        }
        writer.record(By::System, Gate::Attempt(attempt), None)?;
        writer.record(By::System, Gate::Outcome(outcome), None)?;
    }
    writer.commit()?;
    Ok(())
}
