//! `run`, with stand-in engines.

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, text};
use crate::stand_in::playing;

const RELAY: &[&str] = &["run", "claude", "--then", "codex"];
const LIMITED: &str = "hear 'Keep it offline.'; say Working.; limit; exit 1";
const FINISHES: &str = "prompt; say Done.; echo The answer.";

/// The exit status, and what `--json` prints.
fn run(sandbox: &Sandbox, args: &[&str]) -> (i32, Value) {
    let ran = sandbox.run(&[&["--json"], args].concat());
    (ran.status, ran.json())
}

#[test]
fn a_usage_limit_hands_every_id_to_the_next_engine() {
    let sandbox = playing(&[("claude", LIMITED), ("codex", FINISHES)]);
    let ids = sandbox.append(&[
        json!({"kind": "opened", "item": "work", "text": "Cap the retries"}),
        json!({"kind": "opened", "item": "question", "text": "Which store?"}),
    ]);
    let ran = sandbox.run(RELAY);
    assert!(ran.stderr.contains("Claude Code reached its usage limit"), "{ran:?}");
    assert_eq!(ran.ok(), "The answer.\n");

    let seed = sandbox.left("codex.1.prompt").concat();
    assert!(ids.iter().all(|id| seed.contains(id)) && seed.contains("Keep it offline."));
    let handoff = &sandbox.json(&["handoffs"])[0];
    let fields = ["from", "to", "reason", "delivery"].map(|field| text(&handoff[field]));
    assert_eq!(fields, ["claude", "codex", "usage limit", "delivered"]);
}

#[test]
fn an_engine_that_stays_open_has_gone_before_the_next_starts_and_its_tail_is_carried() {
    let lingers = "trap 'sleep 0.5; hear \"One last thing.\"; exit' TERM; hear Go.; limit; idle";
    let sandbox = playing(&[("claude", lingers), ("codex", FINISHES)]);
    let (status, report) = run(&sandbox, RELAY);
    assert_eq!((status, &report["status"]), (0, &json!("finished")));
    assert_eq!(column(&report["handoffs"], "delivery"), ["delivered"]);
    assert!(sandbox.left("codex.1.prompt").concat().contains("One last thing."));
}

#[test]
fn a_failed_request_of_geminis_is_no_limit_if_its_exit_status_says_otherwise() {
    for (status, exit, handoffs) in [(173, 0, 1), (144, 2, 0)] {
        let sandbox = playing(&[("codex", FINISHES)]);
        let fails = r#"cd ~; mkdir -p .gemini/tmp/p/chats; printf %s "$OLDPWD" > .gemini/tmp/p/.project_root
            printf '%s\n' '{"sessionId":"s1","projectHash":"abc"}' \
                '{"id":"u","timestamp":"2026-03-01T10:00:00Z","type":"user","content":"Go."}' \
                '{"$rewindTo":"u"}' > .gemini/tmp/p/chats/session-1.jsonl"#;
        sandbox.program("gemini", &format!("{fails}; sleep 1.5; exit {status}"));
        assert_eq!(sandbox.run(&["run", "gemini", "--then", "codex"]).status, exit);
        assert_eq!(column(&sandbox.json(&["handoffs"]), "to").len(), handoffs);
    }
}

#[test]
fn a_constraint_that_is_added_during_the_run_is_carried() {
    let edits = format!("echo 'constraints = [\"Never deploy\"]' > noloss.toml; {LIMITED}");
    let sandbox = playing(&[("claude", &edits), ("codex", FINISHES)]);
    sandbox.write("noloss.toml", "");
    sandbox.run(RELAY).ok();
    assert_eq!(column(&sandbox.json(&["items"]), "text"), ["Never deploy"]);
    assert!(sandbox.left("codex.1.prompt").concat().contains("Never deploy"));
}

#[test]
fn with_no_limit_it_is_the_engine_as_the_user_would_run_it() {
    let sandbox = playing(&[("claude", FINISHES), ("codex", FINISHES)]);
    assert_eq!(sandbox.run_with(RELAY, "Fix the cart.").ok(), "The answer.\n");
    assert_eq!(sandbox.left("starts"), ["claude"]);
    assert_eq!(sandbox.said("main"), ["Fix the cart."]);
    assert_eq!(sandbox.json(&["handoffs"]), json!([]));
}

#[test]
fn an_engine_that_fails_for_another_reason_has_no_successor() {
    let sandbox = playing(&[("claude", "hear Go.; exit 7"), ("codex", FINISHES)]);
    sandbox.run(RELAY).refused(&["Claude Code failed", "7"]);
    assert_eq!(sandbox.left("starts"), ["claude"]);

    let sandbox = playing(&[("claude", LIMITED), ("codex", "exit 1")]);
    sandbox.run(RELAY).refused(&["Codex failed", "seed.md", "noloss launch"]);
}

#[test]
fn an_engines_own_arguments_go_to_each_start_and_the_others_to_the_first() {
    let sandbox =
        playing(&[("claude.1", LIMITED), ("codex", "prompt; limit"), ("claude.2", FINISHES)]);
    sandbox
        .run(&["run", "claude --model 'a b'", "--then", "codex -m c", "--", "--resume", "x"])
        .ok();
    assert_eq!(sandbox.left("claude.1.args"), ["-p", "--model", "a b", "--resume", "x"]);
    assert_eq!(sandbox.left("codex.1.args"), ["exec", "-m", "c"]);
    assert_eq!(sandbox.left("claude.2.args"), ["-p", "--model", "a b"]);
    assert!(sandbox.left("claude.2.prompt").concat().contains("Keep it offline."));
}

#[test]
fn what_would_fail_at_a_wind_down_is_refused_before_anything_starts() {
    let sandbox = playing(&[("claude", FINISHES)]);
    sandbox.run(RELAY).refused(&["Codex is not installed"]);
    sandbox.run(&["run", "claude", "--then", "aider"]).refused(&["`aider` is not an engine"]);
    sandbox.run(&["run", "claude", "--writer", "'"]).refused(&["quote"]);
    sandbox.run(&["run", "claude", "--context-share", "80"]).refused(&["such as 0.8"]);
    sandbox.run(&["run", "claude", "--budget-share", "0.5"]).refused(&["[budget]"]);
    sandbox.write("noloss.toml", "[run]\nmax_wind_downs = 0\n");
    sandbox.run(&["run", "claude"]).refused(&["noloss.toml, line 2"]);
    assert!(sandbox.left("starts").is_empty());
}

#[test]
fn there_must_be_something_to_carry() {
    let sandbox = playing(&[("claude", FINISHES)]);
    sandbox.run(&["run", "claude", "--carry"]).refused(&["there is no conversation"]);
    assert!(sandbox.left("starts").is_empty());
}

#[test]
fn a_parked_gate_stops_the_run() {
    let sandbox = playing(&[("claude", LIMITED), ("codex", FINISHES)]);
    sandbox.write("noloss.toml", "[handoff]\nwindow_bytes = 100\n");
    let (status, report) = run(&sandbox, RELAY);
    let asks = sandbox.json(&["asks"]);
    assert_eq!((status, &report["ask"]), (3, &asks[0]["id"]));
    assert_eq!(column(&asks, "kind"), ["handoff"]);
    assert_eq!(sandbox.left("starts"), ["claude"]);
}

#[test]
fn wind_downs_in_a_row_end_in_an_ask_whose_approval_starts_the_successor() {
    let again = "prompt; limit; exit 1";
    let scripts =
        [("claude.1", LIMITED), ("claude", again), ("codex.1", again), ("codex", FINISHES)];
    let sandbox = playing(&scripts);
    let ran = sandbox.run(&[RELAY, &["--max-wind-downs", "3"]].concat());
    assert!(ran.status == 3 && ran.stdout.contains("3 wind-downs in a row"), "{ran:?}");
    assert_eq!(sandbox.left("starts"), ["claude", "codex", "claude"]);

    let ask = &sandbox.json(&["asks"])[0];
    assert_eq!(ask["kind"], "wind_down");
    sandbox.run(&["answer", &text(&ask["id"]), "--floor"]).refused(&["--approve"]);
    sandbox.run(&["answer", &text(&ask["id"]), "--approve", "--launch"]).ok();
    assert_eq!(sandbox.json(&["asks"]), json!([]));
    assert_eq!(column(&sandbox.json(&["handoffs"]), "delivery"), ["delivered"; 3]);
}

#[test]
fn no_engine_is_started_before_its_limit_resets() {
    let until_2100 = "hear Go.; limit 4102444800; exit 1";
    let sandbox = playing(&[("claude", until_2100), ("codex", "prompt; limit")]);
    let ran = sandbox.run(RELAY);
    assert!(ran.status == 3 && ran.stdout.contains("resets at 2100-01-01"), "{ran:?}");
    assert_eq!(sandbox.left("starts"), ["claude", "codex"]);

    let ask = text(&sandbox.json(&["asks"])[0]["id"]);
    sandbox.run(&["answer", &ask, "--reject", "--reason", "Enough"]).ok();
    assert_eq!((sandbox.json(&["asks"]), sandbox.left("starts").len()), (json!([]), 2));
}

#[test]
fn carrying_goes_on_from_a_stopped_run_with_what_was_noted_since() {
    let sandbox = playing(&[("claude", LIMITED), ("codex", FINISHES)]);
    assert_eq!(run(&sandbox, &["run", "claude"]).0, 3);
    sandbox.run(&["note", "work", "Add a timeout"]).ok();
    sandbox.run(&["run", "codex", "--carry"]).ok();
    let seed = sandbox.left("codex.1.prompt").concat();
    assert!(seed.contains("Keep it offline.") && seed.contains("Add a timeout"));
    assert_eq!(sandbox.json(&["asks"]), json!([]));
}

#[test]
fn a_full_context_brings_a_fresh_conversation_once_no_tool_is_running() {
    let fills = "hear Go.; tokens=900; call; sleep 1.5; result; idle";
    let sandbox = playing(&[("claude.1", fills), ("claude", FINISHES), ("codex", FINISHES)]);
    sandbox
        .write("noloss.toml", "[run]\ncontext_share = 0.8\ncontext_tokens = { claude = 1000 }\n");
    let (_, report) = run(&sandbox, RELAY);
    assert_eq!(column(&report["handoffs"], "reason"), ["full context"]);
    assert_eq!(sandbox.left("starts"), ["claude", "claude"]);
    let export = sandbox.run(&["export"]).ok();
    assert!(export.contains("built") && !export.contains("got no result"), "{export}");
}

#[test]
fn a_share_of_the_budget_changes_engine_and_the_cap_asks() {
    let spends = "hear Go.; tokens=600; call; result; idle";
    let sandbox = playing(&[("claude", spends)]);
    sandbox.write("noloss.toml", "[budget]\ntokens = 1000\n[run]\nbudget_share = 0.5\n");
    let ran = sandbox.run(&["run", "claude", "--then", "claude --model cheap", "--thread", "main"]);
    assert!(ran.status == 3 && ran.stdout.contains("The budget is spent"), "{ran:?}");
    assert_eq!(sandbox.left("claude.2.args"), ["-p", "--model", "cheap"]);
    assert_eq!(column(&sandbox.json(&["handoffs"]), "reason"), ["budget"; 2]);
}

#[test]
fn a_limit_from_before_the_start_winds_nothing_down() {
    let resumes = "session=01900000-0000-7000-8000-000000000001
        record '\"type\":\"mode\"'; sleep 1.5; hear Again.; await Again; say Done.";
    let sandbox = playing(&[("claude.1", LIMITED), ("claude", resumes), ("codex", FINISHES)]);
    sandbox.like_noloss("claude").status().unwrap();
    sandbox.run(RELAY).ok();
    assert_eq!(sandbox.said("main"), ["Keep it offline.", "Again."]);
    assert_eq!(sandbox.left("starts"), ["claude", "claude"]);
}

#[test]
fn a_neighbours_limit_is_not_ours() {
    // The neighbour is prompted first, so only Claude Code's own record tells the two apart.
    let beside = r#"mkdir -p ~/.claude/sessions
        echo "{\"sessionId\":\"$session\"}" > ~/.claude/sessions/$$.json; sleep 1.5
        (session=neighbour; hear Theirs.; limit); hear Ours.; await Ours; say Done."#;
    let sandbox = playing(&[("claude", beside), ("codex", FINISHES)]);
    sandbox.run(RELAY).ok();
    assert_eq!(sandbox.said("main"), ["Ours."]);
    assert_eq!(sandbox.left("starts"), ["claude"]);
}

#[test]
fn a_second_run_is_refused_and_a_signal_ends_the_engine_with_its_words_kept() {
    for signal in [Signal::TERM, Signal::INT] {
        let sandbox = playing(&[("claude", "hear Go.; idle"), ("codex", FINISHES)]);
        let first = sandbox.until_idle(sandbox.command(RELAY));
        sandbox.run(&["run", "codex"]).refused(&["another run", "`noloss run`"]);
        kill_process(Pid::from_child(&first), signal).unwrap();
        let output = first.wait_with_output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("interrupted"), "{output:?}");
        assert_eq!((output.status.code(), sandbox.engine_lives()), (Some(2), false));
        assert_eq!((sandbox.said("main"), sandbox.left("starts").len()), (vec!["Go.".into()], 1));
    }
}

#[test]
#[cfg(target_os = "linux")]
fn nohup_is_obeyed() {
    let hangs_up = "kill -HUP $PPID $$; hear Go.; await Go; say Done.";
    let sandbox = playing(&[("claude", hangs_up)]);
    let mut nohup = sandbox.like_noloss("nohup");
    nohup.args([env!("CARGO_BIN_EXE_noloss"), "run", "claude"]);
    crate::sandbox::Ran::of(nohup, "").ok();
}

#[test]
fn on_a_terminal_each_engine_and_then_the_shell_find_it_as_it_was() {
    let raw = "stty raw -echo; hear Go.; limit; idle";
    let crashes = "stty -g >> ~/modes; prompt; stty raw -echo; kill -KILL $$";
    let sandbox = playing(&[("claude", raw), ("codex", crashes)]);
    let line = "stty -g >> ~/modes; $NOLOSS run claude --then codex; stty -g >> ~/modes";
    let screen = sandbox.on_terminal(line, "").stdout;
    let modes = sandbox.left("modes");
    assert_eq!(modes, [modes[0].as_str(); 3], "{screen}");
    assert!(sandbox.left("claude.1.args").is_empty());
    assert!(sandbox.left("codex.1.prompt").concat().contains("Go."));
}

#[test]
fn on_a_terminal_ctrl_c_is_the_engines_and_a_new_conversation_is_followed() {
    let moves_on = "hear First.; say Done.; kill -INT $PPID; await First
        session=cleared; hear Second.; limit; idle";
    let sandbox = playing(&[("claude", moves_on), ("codex", FINISHES)]);
    sandbox.on_terminal("exec $NOLOSS run claude --then codex", "").ok();
    let seed = sandbox.left("codex.1.prompt").concat();
    assert!(seed.contains("Second.") && !seed.contains("First."), "{seed}");
}

#[test]
fn on_a_terminal_the_only_engine_is_left_open_at_its_limit() {
    let sandbox = playing(&[("claude", "hear Go.; limit; await Out; sleep 0.5; echo Still here.")]);
    assert!(sandbox.on_terminal("$NOLOSS run claude", "").ok().contains("Still here."));
    assert_eq!(sandbox.json(&["handoffs"]), json!([]));
}
