//! The library, as a program outside the project uses it.

use std::path::Path;
use std::process::Command;

use noloss::ledger::ItemKind;
use noloss::{Note, Project, Which};

use crate::sandbox::{Ran, Sandbox, text};

/// What a program of `examples/` prints in the sandbox. A plain `cargo test` builds them.
fn run_example(sandbox: &Sandbox, name: &str, argument: &str) -> String {
    let example = Path::new(env!("CARGO_BIN_EXE_noloss")).with_file_name("examples").join(name);
    assert!(example.exists(), "run `cargo build --examples` first");
    let mut command = Command::new(example);
    command.env_clear().env("HOME", &sandbox.home).current_dir(&sandbox.project).arg(argument);
    Ran::of(command, "").ok()
}

#[test]
fn the_handoff_example_gives_the_seed_of_the_sample() {
    let sandbox = Sandbox::sqlite();
    let sample = concat!(env!("CARGO_MANIFEST_DIR"), "/samples/claude-at-its-limit.jsonl");
    let printed = run_example(&sandbox, "handoff", sample);
    let handoffs = sandbox.json(&["handoffs"]);
    assert!(printed.contains(&sandbox.run(&["show", &text(&handoffs[0]["id"]), "--seed"]).ok()));
    assert!(include_str!("../../examples/handoff.rs").lines().count() < 30);
}

#[test]
fn the_engine_example_hands_off_from_an_engine_of_its_own() {
    let sandbox = Sandbox::sqlite();
    sandbox.write("chat.txt", "# Plain Chat\nme: Stay offline.\nbot: I will.\n(reconnected)\n");
    let seed = run_example(&sandbox, "own_engine", "chat.txt");
    assert!(seed.contains("from Plain Chat") && seed.contains("Stay offline."), "{seed}");
    assert_eq!(sandbox.json(&["search", "reconnected"]).as_array().unwrap().len(), 1);
}

#[test]
fn one_project_serves_many_threads_by_the_clock_that_it_was_given() {
    let (sandbox, then) = (Sandbox::sqlite(), "2030-01-02T03:04:05Z".parse().unwrap());
    let project = Project::builder(&sandbox.project).clock(move || then).open().unwrap();
    std::thread::scope(|scope| {
        for n in 0..8 {
            let project = &project;
            scope.spawn(move || {
                project.note(Note::new(ItemKind::Work, format!("Chore {n}"))).unwrap()
            });
        }
    });
    assert_eq!(project.items(Which::Open).unwrap().items.len(), 8);
    assert!(sandbox.events().iter().all(|event| text(&event["at"]).starts_with("2030-01-02")));
}
