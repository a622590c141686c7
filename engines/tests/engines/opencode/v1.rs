//! Reading opencode 1's tables and its export.

use noloss_engines::{Driver, Registry, SearchScope};
use serde_json::{Value, json};

use super::{Importer, Store, exported};
use crate::transcripts::{CWD, SEED, ids, read, read_on, spend, told_in_full, with};

pub(super) fn text(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

pub(super) fn user(created: i64, parts: &[Value]) -> Value {
    json!({"info": {"role": "user", "time": {"created": created}, "summary": {"diffs": []}}, "parts": parts})
}

pub(super) fn reply(created: i64, more: Value, parts: &[Value]) -> Value {
    let info = json!({
        "role": "assistant", "time": {"created": created, "completed": created + 5}, "cost": 0.002,
        "tokens": {"input": 10, "output": 5, "reasoning": -1, "cache": {"read": 80, "write": 10}},
    });
    json!({"info": with(info, more), "parts": parts})
}

pub(super) fn tool(tool: &str, input: Value, state: Value) -> Value {
    let state = with(json!({"status": "completed", "input": input, "output": "Printed."}), state);
    json!({"type": "tool", "tool": tool, "callID": tool, "state": state})
}

fn eventful() -> Vec<Value> {
    let refusal = "The user rejected permission to use this specific tool call with the following feedback: Use make.";
    let synthetic = |said| with(text(said), json!({"synthetic": true}));
    let image = json!({"type": "file", "url": "data:image/png;base64,AAAA"});
    vec![
        user(10, &[text("Add receipts."), synthetic("Always lint."), synthetic(SEED), image]),
        reply(
            20,
            json!({}),
            &[
                tool(
                    "todowrite",
                    json!({"todos": [{"content": "Ship", "status": "in_progress"}]}),
                    json!({}),
                ),
                tool("bash", json!({"command": "make"}), json!({"metadata": {"exit": 2}})),
                tool(
                    "edit",
                    json!({"filePath": "/srv/shop/a.rs"}),
                    json!({"status": "error", "error": refusal}),
                ),
                tool(
                    "question",
                    json!({"questions": [{"question": "Where?"}]}),
                    json!({"metadata": {"answers": [["S3"]]}}),
                ),
                json!({"type": "patch", "files": ["/srv/shop/a.pyc"]}),
                json!({"type": "step-finish", "cost": 0.002}),
            ],
        ),
        user(22, &[text("No new crates.")]),
        user(30, &[json!({"type": "compaction"})]),
        reply(40, json!({"summary": true}), &[text("Half done.")]),
        reply(
            50,
            json!({"error": {"name": "APIError", "data": {"statusCode": 429}}, "tokens": {}, "cost": 0}),
            &[],
        ),
    ]
}

pub(crate) fn export() -> String {
    exported(json!({"directory": CWD}), &eventful())
}

#[test]
fn the_database_a_fork_and_the_export_give_the_same_entries() {
    let engine = Store::new();
    let entries = read(&engine.save("s1", &eventful()));
    let expected = [
        "Image",
        "Prompt: Add receipts.",
        "Background synthetic text",
        "injected",
        "plan: Ship InProgress",
        "Run(make)",
        "Failed: Printed.",
        "Write([a.rs])",
        "Rejected: The user rejected permis",
        "Rejection: Use make.",
        "asked: Where? ",
        "Where? S3",
        "MidTurn: No new crates.",
        "compacted: Half done.",
        "limit None",
    ];
    assert_eq!(told_in_full(&entries), expected);
    assert_eq!(spend(&entries), [2, 200, 10, 4000]);
    assert_eq!(ids(&entries), ids(&read(&engine.save("fork", &eventful()))));
    assert_eq!(ids(&entries), ids(&read(&engine.home.open("export.json", export()))));
}

#[test]
fn a_message_is_read_again_until_it_has_ended_and_then_never() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let make = |state| tool("bash", json!({"command": "make"}), state);
    let growing = with(text("It bu"), json!({"time": {"start": 21}}));
    let working =
        reply(20, json!({"time": {"created": 20}}), &[make(json!({"status": "running"})), growing]);
    let conversation =
        engine.save("s1", &[user(10, &[text("Build.")]), working, user(22, &[text("Hurry.")])]);
    assert_eq!(importer.news(&conversation), ["Prompt: Build.", "Run(make)", "MidTurn: Hurry."]);

    let ended = reply(20, json!({}), &[make(json!({"metadata": {"exit": 0}})), text("It builds.")]);
    engine.save("s1", &[ended, reply(30, json!({}), &[])]);
    assert_eq!(importer.news(&conversation), ["Succeeded: Printed.", "assistant: It builds."]);
    assert_eq!(read_on(&conversation, &importer.cursor).0, []);
}

#[test]
fn undo_redo_and_deletion_are_followed() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let turns =
        [user(10, &[text("Start.")]), user(20, &[text("Use XML.")]), reply(30, json!({}), &[])];
    let conversation = engine.save("s1", &turns);
    importer.news(&conversation);

    engine.run(r#"UPDATE session SET revert = '{"messageID":"s1-20"}'"#);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML."]);
    assert_eq!(told_in_full(&read(&conversation)), ["Prompt: Start."]);

    engine.run("UPDATE session SET revert = NULL");
    assert_eq!(importer.news(&conversation), ["Prompt: Use XML."]);

    engine.run("DELETE FROM message WHERE time_created >= 20");
    engine.save("s1", &[user(40, &[text("Use CSV.")])]);
    assert_eq!(importer.news(&conversation), ["rewound Prompt: Use XML.", "Prompt: Use CSV."]);
    assert_eq!(spend(&importer.seen)[0], 1);
}

#[test]
fn a_plan_written_before_one_read_is_approved_after_it() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let planning = |created, name, input| {
        let input = with(json!({"filePath": "/srv/shop/.opencode/plans/p.md"}), input);
        reply(created, json!({"agent": "plan"}), &[tool(name, input, json!({}))])
    };
    let edit = planning(20, "edit", json!({"oldString": "Wait", "newString": "Ship"}));
    importer
        .news(&engine.save("s1", &[planning(10, "write", json!({"content": "1. Wait"})), edit]));
    let news = importer.news(&engine.save("s1", &[planning(30, "plan_exit", json!({}))]));
    assert_eq!(news.last().unwrap(), "approved: 1. Ship");
}

#[test]
fn a_seed_given_as_an_argument_loses_the_engines_quotes_and_other_words_keep_theirs() {
    let (seed, words) = (format!(r#"{SEED} Say "a\"b"."#), r#""Say \"hi\".""#);
    let argument = format!("\"{}\"", seed.replace('"', "\\\""));
    let engine = Store::new();
    let messages = [user(10, &[text(&argument)]), user(20, &[text(words)])];
    let told = told_in_full(&read(&engine.save("s1", &messages)));
    assert_eq!(told, [format!("Prompt: {seed}"), format!("Prompt: {words}")]);
}

#[test]
fn saved_output_is_read_and_a_damaged_part_is_named() {
    let engine = Store::new();
    engine.home.write(".local/share/opencode/tool-output/tool_1", "All of it.");
    let long = tool("grep", json!({}), json!({"metadata": {"outputPath": "/elsewhere/tool_1"}}));
    let conversation = engine.save("s1", &[reply(10, json!({}), &[text("Hm."), long])]);
    engine.run("UPDATE part SET data = '{' WHERE id = 's1-10-00'");
    let expected = ["unreadable part 1 of message s1-10", "Look", "Succeeded: All of it."];
    assert_eq!(told_in_full(&read(&conversation)), expected);
}

#[test]
fn sessions_are_chosen_by_folder_or_id_and_a_sub_agents_leads_to_its_parent() {
    let engine = Store::new();
    for session in ["s1", "child", "elsewhere"] {
        engine.save(session, &eventful());
    }
    engine.run("UPDATE session SET parent_id = 's1' WHERE id = 'child'");
    engine.run("UPDATE session SET directory = '/srv/other' WHERE id = 'elsewhere'");
    let path = engine.path.clone();
    let named = [("OPENCODE_DB", &path)].into_iter().collect();
    let found = crate::engine("opencode").find(&named, &SearchScope::tree(CWD)).unwrap();
    assert_eq!(found, [Registry::builtin().recognise(&path, Some("child")).unwrap()]);
    assert_eq!(found[0].session, "s1");
    assert!(
        Registry::builtin()
            .recognise(&path, None)
            .unwrap_err()
            .to_string()
            .contains("2 conversations")
    );
    assert!(
        Registry::builtin()
            .recognise(&path, Some("s9"))
            .unwrap_err()
            .to_string()
            .contains("no session s9")
    );

    engine.run("DROP TABLE part");
    assert!(
        Registry::builtin()
            .recognise(&path, None)
            .unwrap_err()
            .to_string()
            .contains("as a transcript")
    );
}

fn synthetic(said: &str) -> Value {
    with(text(said), json!({"synthetic": true}))
}

fn told_of(parts: &[Value]) -> Vec<String> {
    told_in_full(&read(&Store::new().save("s1", &[user(10, parts)])))
}

#[test]
fn a_line_comment_is_the_users_and_its_place_goes_with_it() {
    let comment =
        synthetic("The user made the following comment regarding line 3 of a: b.rs: Why: this?");
    let marked =
        |said| with(comment.clone(), json!({"metadata": {"opencodeComment": {"comment": said}}}));
    for (part, words) in [
        (marked("Why: this?"), "Why: this?"),
        (marked("Worded otherwise."), "Worded otherwise."),
        (comment.clone(), "b.rs: Why: this?"),
    ] {
        let expected = [&format!("Prompt: Fix it.\n{words}"), "Attached place of a line comment"];
        assert_eq!(told_of(&[text("Fix it."), part]), expected);
    }
}

#[test]
fn what_a_plugin_sends_as_the_user_is_context_and_what_the_user_tags_is_not() {
    let reminder = "<system-reminder>\nA task has ended.\n</system-reminder>";
    for sent in [
        reminder,
        "[SYSTEM DIRECTIVE: X - TODO]\nGo on.",
        "Go on.\n<!-- OMO_INTERNAL_INITIATOR -->",
    ] {
        assert_eq!(told_of(&[text(sent)]), ["Background plugin reminder"]);
    }
    let mixed = told_of(&[text(&format!("{reminder}\n<rules>No XML.</rules>"))]);
    assert_eq!(mixed, ["Prompt: <rules>No XML.</rules>", "Background plugin reminder"]);
}

#[test]
fn a_selection_is_attached_and_unknown_parts_are_kept() {
    let parts = [
        synthetic(
            "<system-reminder>Note: The user selected #2 from \"a.rs\". ```f()```</system-reminder>",
        ),
        text("Rewrite this."),
        synthetic("<memo>Frozen.</memo>"),
        with(text("Pruned 3 calls."), json!({"ignored": true})),
        json!({"type": "sticky", "note": "Later."}),
    ];
    let expected = [
        "unknown record:sticky",
        "Prompt: Rewrite this.",
        "Attached editor selection",
        "unknown synthetic <memo>",
        "Background notice to the user",
    ];
    assert_eq!(told_of(&parts), expected);
}

#[test]
fn a_background_sub_agent_ends_when_a_later_read_finds_its_report() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let started = json!({"metadata": {"background": true, "sessionId": "child"}});
    let task = reply(10, json!({}), &[tool("task", json!({"description": "Audit"}), started)]);
    assert_eq!(
        importer.news(&engine.save("s1", &[task])),
        ["Delegate(Audit)", "Detached: Printed."]
    );

    let report =
        "<task id=\"child\" state=\"completed\">\n<task_result>\nClean.\n</task_result>\n</task>";
    let conversation = engine.save("s1", &[user(20, &[synthetic(report)])]);
    assert_eq!(importer.news(&conversation), ["Succeeded: ", "report: Clean."]);
    assert!(importer.news(&conversation).is_empty());
}

#[test]
fn a_plan_call_that_failed_changes_no_plan() {
    let failed =
        tool("todowrite", json!({"todos": []}), json!({"status": "error", "error": "No."}));
    assert_eq!(
        told_in_full(&read(&Store::new().save("s1", &[reply(10, json!({}), &[failed])]))),
        ["Other", "Failed: No."]
    );
}

#[test]
fn in_a_sub_agents_export_the_task_is_not_the_users() {
    let (engine, task) = (Store::new(), [user(10, &[text("Audit it.")])]);
    let conversation = engine.home.open("export.json", exported(json!({"parentID": "s0"}), &task));
    assert_eq!(told_in_full(&read(&conversation)), ["Prompt parent agent's task"]);
}

#[test]
fn a_session_that_moves_repeats_nothing() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    importer.news(&engine.save("s1", &[user(10, &[text("Start.")])]));
    engine.run("UPDATE session SET directory = '/srv/other'");
    assert_eq!(
        importer.news(&engine.save("s1", &[user(20, &[text("Go on.")])])),
        ["Prompt: Go on."]
    );
}

#[test]
fn sessions_in_subfolders_are_found_and_a_headless_one_is_known_as_such() {
    let engine = Store::new();
    for (session, created) in [("typed", 10), ("scripted", 20)] {
        engine.save(session, &[user(created, &[text("Start.")])]);
    }
    engine.run(
        r#"ALTER TABLE session ADD permission;
        UPDATE session SET directory = '/srv/shop/api',
            permission = '[{"permission":"question","action":"deny"}]' WHERE id = 'scripted'"#,
    );
    let found = crate::engine("opencode").find(&engine.home.environment(), &SearchScope::tree(CWD));
    let mut drivers: Vec<_> =
        found.unwrap().into_iter().map(|it| (it.driver, it.session)).collect();
    drivers.sort();
    assert_eq!(drivers, [(Driver::Person, "typed".into()), (Driver::Program, "scripted".into())]);
}

#[test]
fn a_seed_that_is_added_to_a_prompt_once_its_reply_has_begun_is_read() {
    let (engine, mut importer) = (Store::new(), Importer::default());
    let begun = reply(20, json!({"time": {"created": 20}}), &[]);
    importer.news(&engine.save("s1", &[user(10, &[text("Go on.")]), begun]));
    let conversation = engine.save("s1", &[user(10, &[text("Go on."), synthetic(SEED)])]);
    assert_eq!(importer.news(&conversation), ["injected"]);
}
