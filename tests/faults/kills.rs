//! SIGKILL at random points of `append`, `import` and `handoff`.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::thread::sleep;
use std::time::{Duration, Instant};

use fastrand::Rng;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, text};
use crate::support::{HANDOFF, acknowledged, batch, dice, faults, ids, noise};
use crate::transcript::{CWD, Transcript};

/// A new store after this many rounds, so that its creation is hit too.
const ROUNDS_TO_A_STORE: usize = 6;
const TURNS: usize = 4;
const BATCH: usize = 60;

struct Killer {
    dice: Rng,
    /// Kills fall evenly within it. It settles a little above the time that the command takes.
    span: Option<Duration>,
    kills: u64,
    /// Those that came once the work was committed.
    late: u64,
    was_killed: bool,
}

impl Killer {
    /// Runs `trial` on new stores until it has had its third of the kills.
    fn repeat(name: &str, mut trial: impl FnMut(&mut Self, &Sandbox)) {
        let mut killer = Self { dice: dice(), span: None, kills: 0, late: 0, was_killed: false };
        while killer.kills < faults().div_ceil(3) {
            trial(&mut killer, &Sandbox::new());
        }
        println!("{name}: {} kills, {} of them after the commit", killer.kills, killer.late);
    }

    /// What the command printed before it was killed, or ended.
    fn run(&mut self, sandbox: &Sandbox, args: &[&str]) -> String {
        let Some(span) = self.span else {
            let (began, printed) = (Instant::now(), sandbox.run(args).ok());
            self.span = Some(began.elapsed());
            return printed;
        };
        let stdout = File::create(sandbox.project.join("stdout")).unwrap();
        let mut child = sandbox.command(args).stdout(stdout).spawn().unwrap();
        sleep(span.mul_f64(self.dice.f64()));
        child.kill().unwrap();
        let status = child.wait().unwrap();
        self.was_killed = status.signal() == Some(9);
        assert!(self.was_killed || status.success(), "{args:?}: {status}");
        self.kills += u64::from(self.was_killed);
        self.span = Some(span.mul_f64(if self.was_killed { 1.1 } else { 0.8 }));
        sandbox.read("stdout")
    }

    fn note(&mut self, committed: bool) {
        self.late += u64::from(self.was_killed && committed);
    }

    /// Adds some turns to `talk.jsonl`.
    fn talk_on(&mut self, sandbox: &Sandbox, talk: &mut Transcript) {
        for _ in 0..TURNS {
            let number = talk.rows() as u32;
            talk.user(&format!("Do step {number}.")).add_task(number, &format!("Step {number}"));
            talk.run("make", Ok(&noise(&mut self.dice, 300))).say("Built.");
        }
        sandbox.write("talk.jsonl", talk.jsonl(CWD));
    }
}

#[test]
fn a_killed_append_keeps_all_or_none_and_running_it_again_writes_once() {
    Killer::repeat("append", |killer, sandbox| {
        let mut before = Vec::new();
        for round in 0..ROUNDS_TO_A_STORE {
            sandbox.write("batch.jsonl", batch(&round.to_string(), BATCH, &mut killer.dice));
            let printed = killer.run(sandbox, &["append", "batch.jsonl"]);
            let after = sandbox.sound_events();
            let added = ids(after.strip_prefix(before.as_slice()).expect("an event was lost"));
            assert!([0, BATCH].contains(&added.len()), "a part of a batch");
            assert!(added.starts_with(&acknowledged(&printed)), "an acknowledged event was lost");
            killer.note(!added.is_empty());

            let again = acknowledged(&sandbox.run(&["append", "batch.jsonl"]).ok());
            before = sandbox.events();
            assert!(again.starts_with(&added));
            assert_eq!(ids(&before[round * BATCH..]), again);
        }
    });
}

#[test]
fn a_killed_import_is_finished_by_the_next_as_if_it_had_not_been() {
    const IMPORT: [&str; 3] = ["--json", "import", "talk.jsonl"];
    let content = |events: &[Value]| -> Vec<Value> {
        events.iter().map(|it| json!([it["kind"], it["by"], it["text"], it["blob"]])).collect()
    };
    Killer::repeat("import", |killer, sandbox| {
        let (spared, mut talk, mut before) = (Sandbox::sqlite(), Transcript::new("s1"), Vec::new());
        for _ in 0..ROUNDS_TO_A_STORE {
            killer.talk_on(sandbox, &mut talk);
            let printed = killer.run(sandbox, &IMPORT);
            let after = sandbox.sound_events();
            assert!(after.starts_with(&before), "an event was lost");

            sandbox.run(&IMPORT).ok();
            before = sandbox.events();
            assert!(before.starts_with(&after));
            assert!(printed.is_empty() || after == before, "an acknowledged event was lost");
            killer.note(after == before);
            spared.write("talk.jsonl", talk.jsonl(CWD));
            spared.run(&IMPORT).ok();
            assert_eq!(content(&before), content(&spared.events()));
        }
    });
}

#[test]
fn a_killed_handoff_leaves_no_half_bundle_and_its_key_gives_one_handoff() {
    Killer::repeat("handoff", |killer, sandbox| {
        let (mut talk, mut before) = (Transcript::new("s1"), Vec::new());
        for round in 0..ROUNDS_TO_A_STORE {
            killer.talk_on(sandbox, &mut talk);
            let (key, out) = (round.to_string(), format!("out/{round}"));
            let mut args = [&HANDOFF[..], &["--from", "talk.jsonl", "--key", &key]].concat();
            args.extend(killer.dice.bool().then_some(["--out", &out]).into_iter().flatten());
            let printed = killer.run(sandbox, &args);
            assert!(sandbox.sound_events().starts_with(&before), "an event was lost");
            let recorded = accepted(sandbox).split_off(round);
            assert_bundles_are_whole(sandbox, &recorded);
            assert!(printed.is_empty() || printed.contains(&text(&recorded[0]["id"])));
            killer.note(!recorded.is_empty());

            let again = sandbox.run(&args).json();
            let all = accepted(sandbox).split_off(round);
            assert_eq!(ids(&all), [text(&again["id"])]);
            assert!(ids(&all).starts_with(&ids(&recorded)));
            sandbox.run(&["verify", &text(&again["bundle"])]).ok();
            before = sandbox.events();
            let seed = sandbox.read(text(&again["seed"]));
            let said = Vec::from_iter(before.iter().filter(|event| event["by"] == "user"));
            assert_eq!(said.len(), TURNS * (round + 1));
            assert!(said.iter().all(|event| seed.contains(&text(&event["text"]))));
        }
    });
}

fn accepted(sandbox: &Sandbox) -> Vec<Value> {
    let all: Vec<Value> = serde_json::from_value(sandbox.json(&["handoffs"])).unwrap();
    all.into_iter().filter(|handoff| handoff["status"] == "accepted").collect()
}

/// Those on record, and any other folder that is not hidden.
fn assert_bundles_are_whole(sandbox: &Sandbox, recorded: &[Value]) {
    let folders = [".noloss/handoffs", "out"].map(|it| fs::read_dir(sandbox.project.join(it)));
    let entries = folders.into_iter().flatten().flatten().map(Result::unwrap);
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let found = visible.map(|entry| entry.path().display().to_string());
    for bundle in found.chain(recorded.iter().map(|handoff| text(&handoff["bundle"]))) {
        sandbox.run(&["verify", &bundle]).ok();
    }
}
