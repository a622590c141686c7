//! Recording and looking up.

use serde_json::json;

use crate::sandbox::{Sandbox, column, text};

#[test]
fn an_item_is_noted_closed_by_the_end_of_its_id_and_reopened() {
    let sandbox = Sandbox::new();
    let noted = sandbox.json(&["note", "question", "Cap retries?"]);
    let id = text(&noted["id"]);
    assert_eq!(noted["thread"], "main");
    assert_eq!(column(&sandbox.json(&["items"]), "by"), ["user"]);

    let closed = sandbox.run(&["close", &id[18..].to_lowercase(), "At five"]).ok();
    assert!(closed.contains(&id) && closed.contains("main"));
    assert_eq!(sandbox.json(&["items"]), json!([]));
    assert_eq!(sandbox.json(&["items", "--all"])[0]["closed"]["note"], "At five");
    sandbox.run(&["close", &id]).refused(&["not open"]);

    sandbox.run(&["reopen", &id]).ok();
    assert_eq!(column(&sandbox.json(&["items"]), "id"), [id]);
}

#[test]
fn a_bad_line_refuses_its_whole_batch_and_is_named() {
    let sandbox = Sandbox::new();
    let good = json!({"kind": "message", "text": "fine"});
    for (bad, cause) in [
        (r#"{"kind":"message","text":"x","id":"01ARZ3NDEKTSV4RRFFQ69G5FAV"}"#, "mints"),
        (r#"{"kind":"message","txet":"x"}"#, "txet"),
        (r#"{"kind":"closed","closes":"01ARZ3NDEKTSV4RRFFQ69G5FAV"}"#, "no item"),
        (r#"{"kind":"opened","item":"work","text":" "}"#, "blank"),
        (r#"{"kind":"spent","turns":-1}"#, "-1"),
        ("not json", "JSON object"),
    ] {
        sandbox.run_with(&["append"], &format!("{good}\n\n{bad}\n")).refused(&["line 3", cause]);
    }
    assert!(sandbox.events().is_empty());
}

#[test]
fn keys_name_events_within_a_batch_and_make_a_repeat_harmless() {
    let sandbox = Sandbox::new();
    let batch = [
        json!({"kind": "opened", "item": "work", "text": "Ship", "key": "w"}),
        json!({"kind": "closed", "closes": "key:w", "key": "c"}),
    ];
    assert_eq!(sandbox.append(&batch), sandbox.append(&batch));
    assert_eq!(sandbox.events().len(), 2);
    let line = r#"{"kind":"message","text":"next"}"#;
    sandbox.run_with(&["append", "--expect-seq", "1"], line).refused(&["seq 2"]);
    sandbox.run_with(&["append", "--expect-seq", "2"], line).ok();
}

#[test]
fn an_engines_shell_speaks_as_the_agent_and_cannot_close_the_users_item() {
    let mut sandbox = Sandbox::new();
    let rule = text(&sandbox.json(&["note", "constraint", "Stay offline"])["id"]);
    sandbox.env.push(("CODEX_THREAD_ID".into(), "some-thread".into()));
    sandbox.run(&["note", "work", "Add retries"]).ok();
    sandbox.run(&["close", &rule]).refused(&["only the user"]);
    assert_eq!(column(&sandbox.json(&["items"]), "by"), ["user", "agent"]);
}

#[test]
fn long_output_is_shown_and_searched_whole() {
    let sandbox = Sandbox::new();
    let output = format!("{0}a Needle (100%) here{0}", "filler\n".repeat(2000));
    let ids = sandbox.append(&[json!({"kind": "message", "by": "tool", "text": output})]);
    assert!(!sandbox.run(&["export"]).ok().contains("Needle"));
    assert!(sandbox.run(&["show", &ids[0]]).ok().contains(&output));
    assert!(sandbox.run(&["log", "--by", "tool", "--full"]).ok().contains(&output));
    assert_eq!(column(&sandbox.json(&["search", "needle (100%)"]), "id"), ids);
    assert_eq!(sandbox.json(&["search", "n.edle"]), json!([]));
}

#[test]
fn the_log_has_every_event_once_however_long_the_thread() {
    let sandbox = Sandbox::new();
    let ids = sandbox.append(&vec![json!({"kind": "message", "text": "hello"}); 1001]);
    assert_eq!(column(&sandbox.json(&["log"]), "id"), ids);
    assert_eq!(sandbox.json(&["log", "--kind", "spent"]), json!([]));
}

#[test]
fn stored_text_cannot_drive_the_terminal() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("CLICOLOR_FORCE".into(), "1".into()));
    sandbox.run(&["note", "work", "clear \x1b[2J the screen"]).ok();
    for args in [&["items"][..], &["log"], &["search", "clear"]] {
        assert!(sandbox.run(args).ok().contains("clear ␛[2J"), "{args:?}");
    }
}

#[test]
fn errors_are_json_on_stderr_when_json_is_asked_for() {
    let sandbox = Sandbox::new();
    for (args, code) in
        [(["show", "NOPE", "--json"], "unknown_id"), (["--json", "items", "--nope"], "usage")]
    {
        let ran = sandbox.run(&args);
        ran.refused(&[]);
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&ran.stderr).unwrap()["error"]["code"],
            code
        );
    }
}

#[test]
fn looking_creates_nothing() {
    let sandbox = Sandbox::new();
    for command in [
        "items", "log", "threads", "sessions", "asks", "handoffs", "audit", "brief", "check",
        "export",
    ] {
        sandbox.run(&[command]).ok();
    }
    assert_eq!(std::fs::read_dir(sandbox.project.join(".noloss")).unwrap().count(), 0);
}

#[test]
fn a_handoff_names_what_it_carried() {
    let sandbox = Sandbox::new();
    sandbox.program("codex", "exit 0");
    sandbox.write("noloss.toml", "constraints = ['Stay offline']");
    sandbox.run(&["note", "work", "Ship it"]).ok();
    let (result, seed) = sandbox.handoff(&[]);
    assert_eq!(result["carried"]["items"], json!({"work": 1, "constraint": 1}));
    assert!(seed.contains("> Stay offline") && seed.contains("> Ship it"));
}

#[test]
fn looking_makes_no_ledger_and_check_vouches_for_none_that_is_missing() {
    let sandbox = Sandbox::new();
    sandbox.write("empty.db", "");
    assert_eq!(sandbox.json(&["--db", "empty.db", "items"]), json!([]));
    assert_eq!(sandbox.read("empty.db"), "");
    sandbox.run(&["--db", "typo.db", "check"]).refused(&["typo.db"]);
}

#[test]
fn a_blank_key_is_refused() {
    let event = json!({"kind": "message", "text": "Hello", "key": " "});
    Sandbox::new().run_with(&["append"], &event.to_string()).refused(&["key is blank"]);
}

#[test]
fn what_has_no_json_form_refuses_json() {
    let sandbox = Sandbox::new();
    for command in [&["audit", "--csv"][..], &["man"], &["completions", "bash"]] {
        sandbox.run(&[&["--json"], command].concat()).refused(&["no JSON form"]);
        sandbox.run(&[command, &["--json"]].concat()).refused(&["no JSON form"]);
    }
}

#[test]
fn the_ledger_is_not_written_over() {
    let sandbox = Sandbox::sqlite();
    sandbox.run(&["note", "work", "Ship it"]).ok();
    for command in [["audit", "--html"], ["pack", "--force"]] {
        sandbox.run(&[&command[..], &[".noloss/ledger.db"]].concat()).refused(&["is the ledger"]);
    }
    assert_eq!(sandbox.events().len(), 1);
}

#[test]
fn a_constraint_of_the_settings_is_closed_only_there() {
    let sandbox = Sandbox::new();
    sandbox.write("noloss.toml", "constraints = ['Stay offline']");
    let ids = column(&sandbox.json(&["items"]), "id");
    sandbox.run(&["close", &ids[0]]).refused(&["noloss.toml", "remove it there"]);
    let superseding = ["note", "constraint", "Go online", "--supersedes", &ids[0]];
    sandbox.run(&superseding).refused(&["noloss.toml", "remove it there"]);
}

#[test]
fn a_closing_note_is_shown_as_it_is_stored() {
    let (sandbox, token) = (Sandbox::new(), format!("ghp_{}", "aB3d".repeat(9)));
    let id = text(&sandbox.json(&["note", "work", "Publish"])["id"]);
    let shown = sandbox.run(&["close", &id, &format!("used {token}")]).ok();
    assert!(shown.contains("Note: used [redacted") && !shown.contains(&token), "{shown}");
}
