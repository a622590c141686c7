//! Which conversation is taken, and where its successor starts.

use std::path::{Path, PathBuf};
use std::process::Command;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::sandbox::{Ran, Sandbox, column, text};

/// A Claude Code conversation, whose id is also its one message.
struct Chat<'a> {
    id: &'a str,
    minutes_ago: i64,
    entrypoint: &'a str,
    home: &'a str,
}

fn chat(id: &str, minutes_ago: i64) -> Chat<'_> {
    Chat { id, minutes_ago, entrypoint: "cli", home: ".claude" }
}

impl Chat<'_> {
    fn held(&self, sandbox: &Sandbox, folder: &Path) {
        let row = json!({
            "type": "user", "uuid": self.id, "sessionId": self.id, "cwd": folder,
            "timestamp": Timestamp::now() - SignedDuration::from_mins(self.minutes_ago),
            "entrypoint": self.entrypoint, "message": {"role": "user", "content": self.id},
        });
        let path = format!("{}/projects/any/{}.jsonl", self.home, self.id);
        sandbox.write(sandbox.home.join(path), format!("{row}\n"));
    }
}

pub(crate) fn git(sandbox: &Sandbox, args: &str) {
    let mut git = Command::new("git");
    git.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(&sandbox.project);
    git.args(["-c", "user.name=Dev", "-c", "user.email=dev@example.com"]).args(args.split(' '));
    assert!(git.output().unwrap().status.success(), "git {args}");
}

pub(crate) fn with_worktree() -> (Sandbox, PathBuf) {
    let sandbox = Sandbox::sqlite();
    for args in ["init", "commit --allow-empty -m Start", "worktree add -b retries ../side"] {
        git(&sandbox, args);
    }
    let side = sandbox.project.with_file_name("side");
    (sandbox, side)
}

fn hand_off(sandbox: &Sandbox) -> Ran {
    sandbox.run(&["--json", "handoff", "--to", "codex"])
}

fn taken(sandbox: &Sandbox) -> String {
    text(&hand_off(sandbox).json()["conversation"]["session"])
}

#[test]
fn a_project_has_its_subfolders_and_worktrees_but_a_home_has_nothing_below_it() {
    let (mut sandbox, side) = with_worktree();
    sandbox.write("vendor/lib/.git/HEAD", "");
    chat("root", 300).held(&sandbox, &sandbox.project);
    chat("subfolder", 200).held(&sandbox, &sandbox.project.join("api"));
    chat("worktree", 100).held(&sandbox, &side.join("api"));
    chat("nested", 50).held(&sandbox, &sandbox.project.join("vendor/lib"));
    chat("downloads", 50).held(&sandbox, &sandbox.home.join("Downloads"));
    assert_eq!(column(&sandbox.json(&["sessions"]), "session"), ["worktree", "subfolder", "root"]);
    sandbox.project = sandbox.home.clone();
    assert_eq!(sandbox.json(&["sessions"]), json!([]));
}

#[test]
fn a_subfolders_conversation_is_preferred_there_until_it_is_long_abandoned() {
    for (minutes_ago, expected) in [(300, "subfolder"), (20 * 24 * 60, "root")] {
        let (mut sandbox, _) = with_worktree();
        let web = sandbox.write("web/index.html", "").with_file_name("");
        chat("root", 2).held(&sandbox, &sandbox.project);
        chat("subfolder", minutes_ago).held(&sandbox, &web);
        sandbox.project = web;
        assert_eq!(taken(&sandbox), expected);
    }
}

#[test]
fn a_look_gives_no_note_to_an_abandoned_conversation() {
    let sandbox = Sandbox::new();
    chat("abandoned", 9 * 24 * 60).held(&sandbox, &sandbox.project);
    sandbox.run(&["note", "constraint", "No new dependencies"]).ok();
    assert_eq!(column(&sandbox.json(&["items"]), "text"), ["No new dependencies"]);
    chat("new", 0).held(&sandbox, &sandbox.project);
    assert!(sandbox.handoff(&[]).1.contains("No new dependencies"));
}

#[test]
fn a_note_that_went_to_an_earlier_conversation_is_named_whenever_that_was_imported() {
    let sandbox = Sandbox::new();
    chat("earlier", 120).held(&sandbox, &sandbox.project);
    sandbox.run(&["note", "constraint", "No new dependencies"]).ok();
    assert!(sandbox.run(&["log"]).ok().contains("earlier"));
    chat("new", 0).held(&sandbox, &sandbox.project);
    let ran = hand_off(&sandbox);
    assert!(ran.stderr.contains("lacks 1 note"), "{ran:?}");
}

#[test]
fn the_successor_starts_in_the_conversations_worktree_with_its_state_and_settings() {
    let (sandbox, side) = with_worktree();
    sandbox.write("draft.py", "");
    sandbox.write(side.join("sender.py"), "");
    sandbox.write(side.join("noloss.toml"), "constraints = ['Five retries at most']");
    chat("older", 300).held(&sandbox, &sandbox.project);
    chat("retries", 30).held(&sandbox, &side);
    sandbox.program("codex", "cat >/dev/null; pwd -P >\"$HOME/started\"");
    let summary = sandbox.run(&["handoff", "--to", "codex", "--launch"]).ok();
    assert!(summary.contains("“retries”, last active 30 minutes ago"), "{summary}");
    assert_eq!(Path::new(sandbox.read(sandbox.home.join("started")).trim()), side);
    let seed = sandbox.handoff(&[]).1;
    for expected in ["Branch: retries", "sender.py", "Five retries at most"] {
        assert!(seed.contains(expected) && !seed.contains("draft.py"), "{seed}");
    }

    git(&sandbox, "worktree remove --force ../side");
    let summary = sandbox.run(&["handoff", "--to", "codex"]).ok();
    assert!(summary.contains("side, which doesn't exist here"), "{summary}");
    assert!(sandbox.handoff(&[]).1.contains("side, which doesn't exist here"));
}

#[test]
fn a_transcript_from_elsewhere_does_not_choose_where_an_engine_runs() {
    let sandbox = Sandbox::sqlite();
    Chat { home: "mailed", ..chat("theirs", 30) }.held(&sandbox, &sandbox.home);
    sandbox.program("codex", "cat >/dev/null; pwd -P >\"$HOME/started\"");
    let file = sandbox.home.join("mailed/projects/any/theirs.jsonl");
    let file = sandbox.write("theirs.jsonl", sandbox.read(file));
    sandbox.run(&["handoff", "--from", file.to_str().unwrap(), "--to", "codex", "--launch"]).ok();
    assert_eq!(Path::new(sandbox.read(sandbox.home.join("started")).trim()), sandbox.project);
}

#[test]
fn two_live_conversations_are_listed_unless_the_caller_is_in_the_worktree_of_one() {
    let (mut sandbox, side) = with_worktree();
    chat("billing", 1).held(&sandbox, &sandbox.project);
    chat("retries", 3).held(&sandbox, &side);
    hand_off(&sandbox).refused(&["ambiguous_conversation", "billing", "retries", "--session"]);
    sandbox.project = side;
    assert_eq!(taken(&sandbox), "retries");
    assert!(hand_off(&sandbox).stderr.contains("billing"));
}

#[test]
fn a_persons_conversation_beats_a_newer_one_of_a_programs() {
    let sandbox = Sandbox::sqlite();
    Chat { entrypoint: "sdk-ts", ..chat("plugin", 1) }.held(&sandbox, &sandbox.project);
    assert_eq!(taken(&sandbox), "plugin");
    chat("person", 5).held(&sandbox, &sandbox.project);
    assert_eq!(taken(&sandbox), "person");
    assert_eq!(sandbox.json(&["status"])["title"], "person");
}

#[test]
fn another_account_is_searched_once_it_is_listed_and_trusted() {
    let sandbox = Sandbox::sqlite();
    chat("private", 300).held(&sandbox, &sandbox.project);
    Chat { home: "work", ..chat("office", 30) }.held(&sandbox, &sandbox.project);
    assert_eq!(taken(&sandbox), "private");
    sandbox.write("noloss.toml", "[homes]\nclaude = ['~/work']");
    assert_eq!(taken(&sandbox), "private");
    assert!(hand_off(&sandbox).stderr.contains("noloss trust"));
    sandbox.run(&["trust"]).ok();
    assert_eq!(taken(&sandbox), "office");
    sandbox.write("noloss.toml", "");
    assert_eq!(taken(&sandbox), "office", "the ledger knows that account");
}
