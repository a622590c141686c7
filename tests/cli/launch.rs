//! Starting the successor: `handoff --launch` and `launch`.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::conversations::Transcript;
use crate::sandbox::{Ran, Sandbox, column, text};
use crate::stand_in::playing;

const HANDOFF: &str = "$NOLOSS handoff --to codex";

/// A thread to hand off, to engines that do what `script` says.
fn ready(script: &str) -> Sandbox {
    let sandbox = playing(&[("claude", script), ("codex", script)]);
    sandbox.append(&[
        json!({"kind": "message", "by": "user", "text": "Read @notes.txt, and use $deploy."}),
        json!({"kind": "opened", "item": "work", "text": "--yolo"}),
    ]);
    sandbox
}

fn deliveries(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["handoffs"]), "delivery")
}

#[test]
fn a_headless_successor_gets_an_inert_seed_and_only_the_users_arguments() {
    for (engine, selector, inert) in
        [("claude", "-p", r"\@notes.txt"), ("codex", "exec", r"$\deploy")]
    {
        let sandbox = ready("prompt; echo The answer.");
        let ran = sandbox.run(&["handoff", "--to", engine, "--json", "--launch", "--", "-m", "x"]);
        assert!(ran.json()["status"] == "accepted" && ran.stderr.contains("The answer."));
        assert_eq!(sandbox.left(&format!("{engine}.1.args")), [selector, "-m", "x"]);
        assert!(sandbox.left(&format!("{engine}.1.prompt")).concat().contains(inert));
        assert_eq!(deliveries(&sandbox), ["delivered"]);
    }
}

#[test]
fn off_a_terminal_nothing_starts_until_launch_is_typed() {
    let sandbox = ready("prompt");
    let summary = sandbox.run(&["handoff", "--to", "codex"]).ok();
    assert!(sandbox.left("starts").is_empty());
    let id = summary.split_once("noloss launch ").unwrap().1.trim();
    let ran = sandbox.run(&["launch", id]);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    assert_eq!(deliveries(&sandbox), ["delivered"]);
}

#[test]
fn launching_a_seed_that_the_thread_has_outgrown_says_so() {
    let sandbox = ready("prompt");
    let mut talk = Transcript::new("one");
    sandbox.claude(talk.user("Fix the cart."));
    let (handoff, _) = sandbox.handoff(&[]);
    sandbox.run(&["note", "work", "Add a timeout"]).ok();
    sandbox.claude(talk.user("Don't deploy."));
    let ran = sandbox.run(&["launch", &text(&handoff["id"])]);
    assert!(ran.stderr.contains("lacks 2 later changes"), "{ran:?}");
}

#[test]
fn a_successor_that_is_missing_or_fails_leaves_the_way_to_the_seed() {
    let sandbox = ready("exit 5");
    for (engine, cause) in
        [("gemini", "npm install -g @google/gemini-cli"), ("codex", "Codex failed")]
    {
        let ran = sandbox.run(&["handoff", "--to", engine, "--launch"]);
        let named = [cause, "seed.md", "noloss launch"].map(|words| ran.stderr.contains(words));
        assert_eq!((ran.status, named), (2, [true; 3]), "{ran:?}");
    }
    let custom = sandbox.run(&["handoff", "--to", "my-agent", "--launch"]);
    assert!(custom.stderr.contains("Nothing was started"), "{custom:?}");
    let custom = custom.ok();
    assert!(custom.contains("seed.md") && custom.contains("noloss receipt"));
}

#[test]
fn an_engines_name_may_be_in_any_case() {
    let sandbox = ready("prompt");
    assert_eq!(sandbox.json(&["handoff", "--to", "Codex", "--launch"])["to"], "codex");
    assert_eq!(sandbox.left("starts"), ["codex"]);
}

#[test]
fn a_parked_handoff_starts_nothing() {
    let sandbox = ready("prompt");
    let parked = sandbox.json(&["handoff", "--to", "codex", "--launch", "--window-bytes", "100"]);
    sandbox.run(&["launch", &text(&parked["id"])]).refused(&["parked", "noloss asks"]);
    assert!(sandbox.left("starts").is_empty());
}

#[test]
fn a_seed_that_the_engine_cut_is_reported_at_once() {
    let sandbox = ready(r#"hear "$(head -n 3)""#);
    let ran = sandbox.run(&["handoff", "--to", "codex", "--launch"]);
    assert!(ran.stderr.contains("Codex got only a part of its seed"), "{ran:?}");
    assert_eq!(deliveries(&sandbox), ["partial"]);
}

#[test]
fn on_a_terminal_the_user_can_read_the_seed_and_stop() {
    let sandbox = ready("prompt");
    let screen = sandbox.on_terminal(&format!("PAGER=cat {HANDOFF}"), "r\nn\n").ok();
    let shown = ["Accepted", "Start Codex?", "Read @notes.txt", "noloss launch"];
    assert!(shown.map(|words| screen.find(words).unwrap()).is_sorted(), "{screen}");
    assert!(sandbox.left("starts").is_empty());
}

#[test]
fn on_a_terminal_enter_or_yes_starts_the_interface() {
    for (flag, typed) in [("", "\n"), ("--yes", "")] {
        let sandbox = ready("prompt");
        sandbox.on_terminal(&format!("{HANDOFF} {flag}"), typed).ok();
        assert_eq!(sandbox.left("codex.1.args")[..3], ["resume", "T", "--"]);
        assert_eq!(deliveries(&sandbox), ["delivered"]);
    }
}

#[test]
fn a_signal_leaves_no_successor_running() {
    let sandbox = ready("prompt; idle");
    let mut noloss = sandbox.until_idle(sandbox.command(&["handoff", "--to", "codex", "--launch"]));
    kill_process(Pid::from_child(&noloss), Signal::TERM).unwrap();
    assert_eq!((noloss.wait().unwrap().code(), sandbox.engine_lives()), (Some(2), false));
    assert_eq!(deliveries(&sandbox), ["delivered"]);
}

#[test]
fn an_engine_that_will_resume_by_itself_is_named_until_it_has() {
    let (sandbox, mut talk) = (Sandbox::new(), Transcript::new("one"));
    talk.user("Fix the cart.").row(json!({
        "type": "assistant", "isApiErrorMessage": true, "error": "rate_limit", "entrypoint": "cli",
        "apiError": "usage_limit_reached", "message": {"content": "You've hit your limit"},
    }));
    let warns = |talk: &Transcript| {
        sandbox.claude(talk);
        sandbox.run(&["handoff", "--to", "codex"]).stderr.contains("resume by itself")
    };
    assert!(warns(&talk));
    assert!(!warns(talk.say("Carrying on.")));
}

#[test]
fn a_seed_is_copied_by_stdin_and_escaped_only_for_an_engine() {
    let sandbox = ready("exit 9");
    sandbox.program("wl-copy", "exit 1");
    sandbox.program("xclip", r#"echo "$@" > args; cat > clipboard"#);
    let copy = |to: &str| {
        let mut command = sandbox.command(&["handoff", "--to", to, "--copy", "--json"]);
        command.env("WAYLAND_DISPLAY", "none").env("DISPLAY", "none");
        sandbox.read(text(&Ran::of(command, "").json()["seed"]))
    };
    assert_eq!(copy("my-editor"), sandbox.read("clipboard"));
    assert_eq!(sandbox.read("args"), "-selection clipboard\n");
    copy("claude");
    assert!(sandbox.read("clipboard").contains(r"Read \@notes.txt"));
}

#[test]
fn without_a_clipboard_the_handoff_stands() {
    let sandbox = ready("exit 9");
    let ran = sandbox.run(&["handoff", "--to", "my-editor", "--copy"]);
    assert!(ran.status == 2 && ran.stdout.contains("seed.md"), "{ran:?}");
    assert!(ran.stderr.contains("DISPLAY") && ran.stderr.contains("--seed"), "{ran:?}");
    assert_eq!(column(&sandbox.json(&["handoffs"]), "status"), ["accepted"]);
}
