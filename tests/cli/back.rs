//! `back`: resuming an earlier conversation with a catch-up.

use std::fs;

use serde_json::{Value, json};

use crate::choosing::{git, with_worktree};
use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Ran, Sandbox, column, text};
use crate::stand_in::playing;

const OLD: &str = "Rename the column to match the billing export.";
const NEW: &str = "From now on, log no card numbers.";

/// Claude Code began the work in the conversation `home`, and Codex has taken it over.
fn away(sandbox: Sandbox) -> (Sandbox, Transcript) {
    let mut home = Transcript::new("home");
    let cart = json!({"file_path": sandbox.project.join("cart.py")});
    sandbox.claude(home.user(OLD).call("Write", cart).result(Ok("done")).say("It is renamed."));
    let (_, seed) = sandbox.handoff(&[]);
    sandbox.codex(Rollout::new(1).user(&seed).user(NEW).say("They are masked."));
    (sandbox, home)
}

fn seed(sandbox: &Sandbox, handoff: &Value) -> String {
    sandbox.read(text(&handoff["seed"]))
}

#[test]
fn the_earlier_conversation_is_resumed_with_only_what_is_new_and_gives_a_receipt() {
    let (sandbox, mut home) = away(playing(&[("claude", "cat > ~/got")]));
    let handoff = sandbox.json(&["back", "--launch"]);
    assert_eq!(
        [&handoff["from"], &handoff["to"], &handoff["resumes"]],
        ["codex", "claude", "home"]
    );
    assert!(sandbox.left("claude.1.args").windows(2).any(|pair| pair == ["--resume", "home"]));
    let got = sandbox.read(sandbox.home.join("got"));
    assert!(got.contains(NEW) && !got.contains(OLD), "{got}");

    sandbox.claude(home.user(&got).say("Noted."));
    sandbox.run(&["import", "claude"]).ok();
    assert_eq!(column(&sandbox.json(&["handoffs"]), "delivery"), ["delivered"; 2]);
    assert!(!seed(&sandbox, &sandbox.json(&["back", "claude"])).contains("They are masked."));
}

#[test]
fn a_conversation_that_only_tried_the_limit_is_passed_over() {
    let (sandbox, _) = away(Sandbox::new());
    sandbox.claude(Transcript::new("probe").user("Is my limit back?").say("It is."));
    let probe = sandbox.json(&["import", "claude", "--session", "probe"]);
    assert_ne!(probe["thread"], "main");
    for args in [&["back"][..], &["back", "claude"]] {
        let mut command = sandbox.command(&[&["--json"], args].concat());
        command.env("CLAUDECODE", "1").env("CLAUDE_CODE_SESSION_ID", "probe");
        let handoff = Ran::of(command, "").json();
        assert_eq!([&handoff["thread"], &handoff["resumes"]], ["main", "home"]);
    }
}

#[test]
fn a_file_that_changed_meanwhile_is_named() {
    let (sandbox, _) = away(Sandbox::new());
    assert!(!sandbox.run(&["back", "--dry-run"]).ok().contains("meanwhile**"));
    sandbox.write("cart.py", "total = 0");
    assert!(sandbox.run(&["back", "--dry-run"]).ok().contains("(read them again)\n> cart.py\n"));
}

#[test]
fn a_file_that_was_deleted_meanwhile_is_named_whether_or_not_that_is_committed() {
    let (sandbox, _) = away(Sandbox::new());
    for name in ["old/a.py", "b.py", "c.py"] {
        sandbox.write(name, name);
    }
    for args in [
        "init",
        "add old b.py c.py",
        "commit -m Add",
        "rm -r old",
        "commit -m Drop",
        "mv b.py d.py",
    ] {
        git(&sandbox, args);
    }
    fs::remove_file(sandbox.project.join("c.py")).unwrap();
    sandbox.write("счёт.py", "");
    let seed = sandbox.run(&["back", "--dry-run"]).ok();
    assert!(seed.contains("?? счёт.py"), "{seed}");
    for name in ["old/a.py", "b.py", "c.py"] {
        assert!(seed.contains(&format!("> {name} (deleted)\n")), "{seed}");
    }
}

#[test]
fn a_parked_catch_up_is_still_one_when_it_is_settled() {
    let (sandbox, _) = away(Sandbox::new());
    sandbox.write("cart.py", "total = 0");
    let parked = sandbox.run(&["back", "--wait", "--window-bytes", "100", "--json"]).json();
    let ask = text(&parked["ask"]);
    let settled = sandbox.json(&["answer", &ask, "--floor", "--window-bytes", "90000"]);
    assert_eq!(settled["resumes"], "home");
    let seed = seed(&sandbox, &settled);
    assert!(seed.contains("Start nothing yet") && seed.contains("again)\n> cart.py"), "{seed}");
    assert!(seed.contains(NEW) && !seed.contains(OLD), "{seed}");
}

#[test]
fn a_conversation_is_not_resumed_in_a_worktree_that_the_work_has_left() {
    let (sandbox, side) = with_worktree();
    sandbox.claude_in(side.to_str().unwrap(), Transcript::new("home").user(OLD).say("Done."));
    let (_, seed) = sandbox.handoff(&[]);
    sandbox.codex(Rollout::new(1).user(&seed).user(NEW).say("They are masked."));
    let ran = sandbox.run(&["back", "--json"]);
    assert!(ran.stderr.contains("another worktree") && ran.json()["resumes"].is_null(), "{ran:?}");
}

#[test]
fn a_conversation_is_resumed_in_the_folder_where_it_began() {
    let sandbox = playing(&[("claude", "pwd > ~/folder")]);
    let web = sandbox.write("web/cart.js", "").with_file_name("");
    let web = web.to_str().unwrap().trim_end_matches('/');
    sandbox.claude_in(web, Transcript::new("home").user(OLD).say("Done."));
    let (_, seed) = sandbox.handoff(&[]);
    sandbox.codex(Rollout::new(1).user(&seed).user(NEW).say("They are masked."));
    assert_eq!(sandbox.json(&["back", "--launch"])["resumes"], "home");
    assert_eq!(sandbox.left("folder"), [web]);
}

#[test]
fn what_cannot_be_resumed_is_said_and_gets_a_whole_seed() {
    let (sandbox, home) = away(Sandbox::new());
    fs::remove_file(sandbox.claude(&home)).unwrap();
    for (engine, cause) in
        [("claude", "have the earlier conversation"), ("gemini", "has no conversation")]
    {
        let ran = sandbox.run(&["back", engine, "--json"]);
        let (handoff, seed) = (ran.json(), seed(&sandbox, &ran.json()));
        assert!(ran.stderr.contains(cause) && handoff["resumes"].is_null(), "{ran:?}");
        assert!(seed.contains(OLD) && seed.contains(NEW));
    }
}

#[test]
fn with_nothing_to_go_back_to_it_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.claude(Transcript::new("home").user(OLD).say("It is renamed."));
    sandbox.run(&["back"]).refused(&["no earlier conversation", "noloss handoff"]);
    sandbox.run(&["back", "gemnii"]).refused(&["did you mean"]);
    sandbox.handoff(&[]);
    assert_eq!(sandbox.json(&["back"])["resumes"], "home");
}

#[test]
fn a_run_goes_back_with_the_first_message_after_the_reset() {
    let sandbox = playing(&[
        (
            "claude.1",
            &format!(
                "echo $session > ~/first; hear '{OLD}'; say Renamed.; hear 'Now the totals, please.'; limit 1; exit 1"
            ),
        ),
        ("codex", &format!("prompt; say Added.; hear '{NEW}'; idle")),
        ("claude.2", "session=$(cat ~/first); prompt; say Masked."),
    ]);
    let report = sandbox.json(&["run", "claude", "--then", "codex", "--back"]);
    assert_eq!(column(&report["handoffs"], "reason"), ["usage limit", "limit reset"]);
    assert_eq!(column(&report["handoffs"], "delivery"), ["delivered"; 2]);
    assert_eq!(report["handoffs"][1]["resumes"], sandbox.left("first")[0]);
    let got = sandbox.left("claude.2.prompt").concat();
    assert!(got.contains(NEW) && !got.contains(OLD), "{got}");
}
