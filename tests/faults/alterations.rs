//! Random changes to what was stored, made behind noloss's back.

use std::collections::BTreeMap;
use std::fs;

use fastrand::Rng;
use serde_json::json;

use crate::sandbox::{Ran, Sandbox, text};
use crate::support::{HANDOFF, batch, dice, faults, noise};

const TABLES: [&str; 3] = ["events", "blobs", "items"];
const BUNDLE_FILES: [&str; 4] = ["seed.md", "brief.json", "envelope.json", "ledger.jsonl"];

/// Events, gate events, long texts and bundles get a quarter of the faults each.
fn share() -> u64 {
    faults().div_ceil(4)
}

/// A thread that was handed off at its head, and a copy to restore it from.
struct Victim {
    sandbox: Sandbox,
    id: String,
    bundle: String,
    dice: Rng,
}

impl Victim {
    fn new() -> Self {
        Self::in_sandbox(Sandbox::new())
    }

    fn in_sandbox(sandbox: Sandbox) -> Self {
        let mut dice = dice();
        for round in ["a", "b", "c"] {
            sandbox.run_with(&["append"], &batch(round, 5, &mut dice)).ok();
            sandbox.append(&[
                json!({"kind": "message", "by": "user", "text": noise(&mut dice, 5)}),
                json!({"kind": "spent", "turns": 1, "micro_usd": 1200}),
            ]);
        }
        let handoff = sandbox.run(&HANDOFF).json();
        Self { sandbox, id: text(&handoff["id"]), bundle: text(&handoff["bundle"]), dice }
    }

    /// Makes `share()` alterations in turn, and undoes each once `judge` has seen it.
    fn alter_store(&mut self, alter: fn(&mut Self) -> String, judge: impl Fn(&Sandbox, &str)) {
        let each = |tables: &[&str], sql: &str| {
            String::from_iter(tables.iter().map(|it| sql.replace('%', it)))
        };
        self.sandbox.database.tamper(&each(
            &["events", "blobs", "items", "threads"],
            "CREATE TABLE old_% AS SELECT * FROM %;",
        ));
        let restore = each(&TABLES, "DELETE FROM %; INSERT INTO % SELECT * FROM old_%;")
            + "UPDATE threads SET (seq, hash, gate_seq, gate_hash) =
               (SELECT seq, hash, gate_seq, gate_hash FROM old_threads)";
        for _ in 0..share() {
            let sql = alter(self);
            self.sandbox.database.tamper(&sql);
            let checked = self.sandbox.run(&["check"]);
            assert_eq!(checked.status, 1, "{sql}: {checked:?}");
            judge(&self.sandbox, &sql);
            self.sandbox.database.tamper(&restore);
            self.sandbox.run(&["check"]).ok();
        }
    }

    /// Changes, drops, repeats, swaps or cuts off events of one stream.
    fn event(&mut self, stream: &str) -> String {
        let sql = format!("SELECT line FROM events WHERE stream = '{stream}' ORDER BY seq");
        let lines = self.sandbox.database.texts(&sql);
        let at = self.dice.usize(..lines.len());
        let other = (at + self.dice.usize(1..lines.len())) % lines.len();
        let row = |at: usize| format!("stream = '{stream}' AND seq = {}", at + 1);
        let set = |at, line: &str| {
            format!("UPDATE events SET line = '{}' WHERE {};", line.replace('\'', "''"), row(at))
        };
        match self.dice.u8(..8) {
            0 => format!("DELETE FROM events WHERE {}", row(at)),
            1 => format!("DELETE FROM events WHERE stream = '{stream}' AND seq > {at}"),
            2 => set(at, &lines[other]),
            3 => set(at, &lines[other]) + &set(other, &lines[at]),
            _ => {
                let line = mutated(lines[at].as_bytes(), &mut self.dice);
                set(at, &String::from_utf8_lossy(&line).replace('\0', "\u{1}"))
            }
        }
    }

    /// Cuts events off, and sets the thread's own record of its head to match.
    fn tail(&mut self) -> String {
        let events = self.sandbox.events();
        let last = &events[self.dice.usize(..events.len() - 1)];
        let (seq, hash) = (&last["seq"], text(&last["hash"]));
        format!(
            "DELETE FROM events WHERE stream = 'work' AND seq > {seq}; DELETE FROM items WHERE seq > {seq};
             UPDATE threads SET seq = {seq}, hash = '{hash}'"
        )
    }

    fn blob(&mut self) -> String {
        let is_sqlite = self.sandbox.database.url().is_none();
        let hex = if is_sqlite { "hex(zstd)" } else { "encode(zstd, 'hex')" };
        let sql = format!("SELECT digest || {hex} FROM blobs ORDER BY length(zstd)");
        let row = self.dice.choice(self.sandbox.database.texts(&sql)).unwrap();
        let (digest, hex) = row.split_at(64);
        let byte = |at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap();
        let packed: Vec<u8> = (0..hex.len()).step_by(2).map(byte).collect();
        let text = zstd::decode_all(&*packed).unwrap();
        let changed = match self.dice.u8(..4) {
            0 => return format!("DELETE FROM blobs WHERE digest = '{digest}'"),
            1 => zstd::encode_all(&*mutated(&text, &mut self.dice), 1).unwrap(),
            _ => mutated(&packed, &mut self.dice),
        };
        // Some bits of a frame don't bear on its text.
        if zstd::decode_all(&*changed).is_ok_and(|decoded| decoded == text) {
            return self.blob();
        }
        let hex: String = changed.iter().map(|byte| format!("{byte:02x}")).collect();
        let value = if is_sqlite { format!("x'{hex}'") } else { format!("'\\x{hex}'") };
        format!("UPDATE blobs SET zstd = {value} WHERE digest = '{digest}'")
    }
}

/// The bytes with one flipped bit, one more, one fewer, or their end cut off.
fn mutated(bytes: &[u8], dice: &mut Rng) -> Vec<u8> {
    let (mut bytes, at) = (bytes.to_vec(), dice.usize(..bytes.len()));
    match dice.u8(..6) {
        0 => bytes.insert(at, dice.u8(b' '..=b'~')),
        1 => _ = bytes.remove(at),
        2 => bytes.truncate(at),
        _ => bytes[at] ^= 1 << dice.u8(..8),
    }
    bytes
}

fn assert_parked(sandbox: &Sandbox, sql: &str) {
    let ran = sandbox.run(&HANDOFF);
    assert_eq!(ran.status, 3, "{sql}: {ran:?}");
}

#[test]
fn an_altered_event_is_reported_fails_the_last_handoff_and_parks_the_next() {
    let mut victim = Victim::new();
    let proofs = [victim.id.clone(), victim.bundle.clone()];
    victim.alter_store(
        |victim| victim.event("work"),
        |sandbox, sql| {
            for proof in &proofs {
                assert_eq!(sandbox.run(&["verify", proof]).status, 1, "{proof}: {sql}");
            }
            assert_parked(sandbox, sql);
        },
    );
    println!("events: {} alterations reported, and as many handoffs parked", share());
}

#[test]
fn a_tail_cut_off_behind_a_handoff_is_reported_and_parks_the_next() {
    Victim::new().alter_store(Victim::tail, |sandbox, sql| {
        assert_parked(sandbox, sql);
        // New events in the place of the lost ones don't hide it.
        sandbox.append(&vec![json!({"kind": "message", "text": "later"}); 25]);
        assert_eq!(sandbox.run(&["check"]).status, 1, "{sql}");
        assert_parked(sandbox, sql);
    });
    println!("tails: {} cuts reported, and their handoffs parked", share());
}

#[test]
fn an_altered_gate_event_or_long_text_is_reported_and_never_packed() {
    let alterations: [fn(&mut Victim) -> String; 2] = [|victim| victim.event("gate"), Victim::blob];
    for alter in alterations {
        Victim::new().alter_store(alter, |sandbox, _| sandbox.run(&["pack"]).refused(&["check"]));
    }
    println!("gate events and long texts: {} alterations of each reported", share());
}

#[test]
fn an_altered_bundle_fails_verify() {
    let Victim { sandbox, id, bundle, mut dice } = Victim::new();
    let exported = text(&sandbox.json(&["bundle", &id, "--out", "exported"])["bundle"]);
    let bundles = [(bundle, &BUNDLE_FILES[..3]), (exported, &BUNDLE_FILES[..])];
    for _ in 0..share() {
        let (bundle, files) = dice.choice(&bundles).unwrap();
        let path = format!("{bundle}/{}", dice.choice(*files).unwrap());
        let whole = fs::read(&path).unwrap();
        let changed = (dice.u8(..20) > 0).then(|| mutated(&whole, &mut dice));
        changed.as_ref().map_or_else(|| fs::remove_file(&path), |it| fs::write(&path, it)).unwrap();
        let ran = sandbox.run(&["verify", bundle]);
        let changed = changed.as_deref().map(String::from_utf8_lossy);
        assert!(ran.status == 1 || ran.stderr.contains("has format"), "{path}: {changed:?}");
        fs::write(path, whole).unwrap();
    }
    bundles.iter().for_each(|(bundle, _)| _ = sandbox.run(&["verify", bundle]).ok());
    println!("bundles: {} alterations reported", share());
}

#[test]
fn a_flipped_bit_in_the_file_is_reported_or_changes_nothing() {
    let Victim { sandbox, mut dice, .. } = Victim::in_sandbox(Sandbox::sqlite());
    let views =
        [&["export"][..], &["log", "--full"], &["items", "--json"], &["handoffs", "--json"]];
    let view = || views.map(|args| sandbox.run(args).stdout);
    let (before, path) = (view(), sandbox.database.path());
    let (whole, mut tally) = (fs::read(&path).unwrap(), BTreeMap::<_, u64>::new());
    let used = Vec::from_iter((0..whole.len()).filter(|&at| whole[at] != 0));
    for _ in 0..share() {
        let (mut changed, at) = (whole.clone(), *dice.choice(&used).unwrap());
        changed[at] ^= 1 << dice.u8(..8);
        fs::write(&path, changed).unwrap();
        let outcome = match sandbox.run(&["check"]) {
            Ran { status: 0, .. } if view() == before => "harmless",
            Ran { status: 1, .. } => "reported",
            Ran { status: 2, .. } => "refused",
            ran => panic!("byte {at}: {ran:?}"),
        };
        *tally.entry(outcome).or_default() += 1;
    }
    println!("bits in the file: {tally:?}");
}
