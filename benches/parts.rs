//! The parts of a handoff, each on the sample conversation's text. `cargo bench` runs them.

#![allow(clippy::unwrap_used, missing_docs, reason = "a benchmark fails by panicking")]

use std::hint::black_box;
use std::ops::ControlFlow::Continue;
use std::path::Path;

use criterion::{BatchSize, Criterion, Throughput, criterion_group, criterion_main};
use noloss::engines::{Cursor, Registry};
use noloss::handoff::{Placement, floor_brief, import};
use noloss::ledger::{By, Draft, ItemKind, Ledger, Opened, Order};
use noloss::verifier::{RangeDigest, verify};

const SAMPLE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/claude-at-its-limit.jsonl");
const EVENTS: u64 = 20_000;

fn empty() -> Ledger {
    Ledger::in_memory().unwrap()
}

fn fill(ledger: &Ledger) {
    let mut writer = ledger.write("main").unwrap();
    for number in 0..EVENTS {
        let text = format!("Reply {number}: {}", "some words of it ".repeat(11));
        let draft = match number % 100 {
            0 => Draft::open(By::Agent, Opened::new(ItemKind::Question, text)),
            _ => Draft::message(By::Agent, text),
        };
        writer.append(draft).unwrap();
    }
    writer.commit().unwrap();
}

fn transcript(criterion: &mut Criterion) {
    let text = std::fs::read_to_string(SAMPLE).unwrap();
    let conversation = Registry::builtin().recognise(Path::new(SAMPLE), None).unwrap();
    let (ledger, placement) = (empty(), Placement::new(".".into()));
    let mut group = criterion.benchmark_group("transcript");
    group.throughput(Throughput::Bytes(text.len() as u64));
    group.bench_function("read", |bench| {
        bench.iter(|| conversation.read(&Cursor::default(), &mut |_| Continue(())).unwrap());
    });
    group.bench_function("redact", |bench| bench.iter(|| ledger.redact(black_box(&text))));
    group.bench_function("import", |bench| {
        let import = |ledger: &mut Ledger| import(ledger, &conversation, &placement, &mut |_| {});
        bench.iter_batched_ref(empty, |ledger| import(ledger).unwrap(), BatchSize::PerIteration);
    });
}

fn events(criterion: &mut Criterion) {
    let ledger = empty();
    fill(&ledger);
    let (brief, mut export) = (floor_brief(&ledger, "main").unwrap(), Vec::new());
    let lines = ledger.lines(&ledger.thread("main").unwrap(), Order::After(0), |line| {
        export.extend(line.iter().chain(b"\n"));
        Ok::<_, noloss::ledger::Error>(Continue(()))
    });
    lines.unwrap();

    let mut group = criterion.benchmark_group("events");
    group.throughput(Throughput::Elements(EVENTS)).sample_size(20);
    group.bench_function("append", |bench| {
        bench.iter_batched_ref(empty, |ledger| fill(ledger), BatchSize::PerIteration);
    });
    group.bench_function("floor", |bench| bench.iter(|| floor_brief(&ledger, "main").unwrap()));
    group.bench_function("verify", |bench| {
        bench.iter(|| assert!(verify(&export, &brief, None).is_empty()));
    });
    // No verifier can be quicker than the range's digest.
    group.bench_function("digest", |bench| {
        bench.iter(|| {
            let mut digest = RangeDigest::default();
            digest.bytes(&export);
            digest.finish()
        });
    });
}

criterion_group!(parts, transcript, events);
criterion_main!(parts);
