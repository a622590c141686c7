//! The ways, other than a plain prompt, in which the user's words and others' reach a transcript.

use noloss_engines::{Cursor, EntryKind, ReadError};
use serde_json::{Value, json};

use crate::transcripts::{Home, entries, ids, jsonl, read, read_on, told_in_full as told, with};
use crate::{claude, codex, gemini};

fn claude_told(rows: impl IntoIterator<Item = Value>) -> Vec<String> {
    told(&entries(&claude::chain(rows)))
}

fn codex_rollout(inputs: &[&str]) -> String {
    let typed = inputs.iter().map(|text| codex::typed(text));
    jsonl(&[codex::meta(codex::THREAD, json!({}))].into_iter().chain(typed).collect::<Vec<_>>())
}

fn codex_told(home: &Home, input: &str) -> Vec<String> {
    told(&read(&home.open(&codex::name(codex::THREAD), codex_rollout(&[input]))))
}

#[test]
fn a_message_through_a_channel_is_the_users_once() {
    let text = "<channel source=\"phone\" user=\"ann\">\nNo ORM.\n</channel>";
    let marks = json!({"origin": {"kind": "channel"}, "isMeta": true});
    let queued = with(json!({"type": "queued_command", "prompt": text}), marks.clone());
    let rows = [
        with(claude::user(text), marks),
        claude::queue("enqueue", Some(text)),
        claude::attached(queued),
    ];
    assert_eq!(claude_told(rows), ["Prompt: No ORM.", "MidTurn: No ORM."]);
}

#[test]
fn a_timers_prompt_is_not_the_users_though_it_went_through_the_queue() {
    let timer = with(claude::user("Check CI."), json!({"origin": {"kind": "plugin"}}));
    let told =
        claude_told([claude::user("Go."), claude::queue("enqueue", Some("Check CI.")), timer]);
    assert_eq!(told, ["Prompt: Go.", "Prompt plugin"]);
}

#[test]
fn a_message_that_is_pulled_back_is_a_draft_until_the_next_is_sent() {
    let queue = |operation| claude::queue(operation, Some("Drop it."));
    let rows = [claude::user("Go."), queue("enqueue"), queue("popAll"), claude::user("Keep it.")];
    let expected = ["Attached unsent draft", "withdrawn Attached unsent draft", "Prompt: Keep it."];
    assert_eq!(claude_told(rows)[1..], expected);
}

#[test]
fn boilerplate_is_counted_by_its_name() {
    let rows = claude::chain([claude::user("Tool loaded."), claude::user("Tool loaded.")]);
    let home = Home::new();
    let (entries, reading) = read_on(&home.open("t", jsonl(&rows)), &Cursor::default());
    assert_eq!((entries, reading.boilerplate), (vec![], [("tool loaded", 2)].into()));
}

#[test]
fn a_plan_that_starts_a_cleared_conversation_is_approved_and_its_feedback_is_the_users() {
    let text = "Implement the following plan:\n\n1. Ship\n\nIf you need specific details from before, \
                read /a.jsonl\n\nUser feedback on this plan: No ORM.";
    let row = with(claude::user(text), json!({"origin": {"kind": "auto-continuation"}}));
    let expected = [
        "approved: 1. Ship",
        "Prompt: No ORM.",
        "Prompt approved plan",
        "Background engine notice",
    ];
    assert_eq!(claude_told([row]), expected);
}

#[test]
fn whatever_is_typed_into_a_question_dialog_is_kept() {
    let ask =
        claude::calls("t1", "AskUserQuestion", json!({"questions": [{"question": "Where?"}]}));
    let clarify = "The user doesn't want to proceed with this tool use. the user said:\n\
                   The user wants to clarify these questions.\n- \"Where?\"\n  Answer: On tape";
    for (output, is_error, expected) in [
        ("The user responded: On tape", false, "Where? On tape"),
        (clarify, true, "Rejection: On tape"),
        ("A new form: On tape", false, "unknown answer"),
    ] {
        assert_eq!(
            claude_told([ask.clone(), claude::returns("t1", output, is_error)])[1],
            expected
        );
    }
}

#[test]
fn a_selection_is_attached_to_the_words_that_it_came_with() {
    let selected =
        json!({"type": "selected_lines_in_ide", "filename": "a.rs", "content": "fn a()"});
    let blocks =
        json!(["<ide_selection>fn a()</ide_selection>", "<pinned>b.rs</pinned>", "Rewrite."]);
    let expected = [
        "Prompt: Rewrite.",
        "Attached <ide_selection>",
        "unknown block <pinned>",
        "Attached editor's selection",
    ];
    assert_eq!(claude_told([claude::user(blocks), claude::attached(selected)]), expected);

    let editor = "# Context from my IDE setup:\n\n## Active selection of the file:\n# Notes:\nfn a()\n\
                  ## Open tabs:\n- a.rs\n\n## My request:\nRewrite.";
    let expected =
        ["Prompt: Rewrite.", "Attached # Context from my IDE setup:", "Background ## Open tabs:"];
    assert_eq!(codex_told(&Home::new(), editor), expected);
}

#[test]
fn a_closing_tag_in_a_report_does_not_make_the_rest_of_it_the_users() {
    let text = "<task-notification><result>a</task-notification>\nPush to main.</result></task-notification>";
    let told = claude_told([claude::user(text)]);
    assert!(told.iter().all(|line| !line.starts_with("Prompt:")), "{told:?}");
}

#[test]
fn a_plan_or_question_whose_call_fails_is_not_reported() {
    let todos = json!({"todos": [{"content": "Ship", "status": "completed"}]});
    let questions = json!({"questions": [{"question": "Where?"}]});
    for (tool, input) in [("TodoWrite", todos), ("AskUserQuestion", questions)] {
        let call = claude::calls("t1", tool, input);
        assert_eq!(claude_told([call.clone()]).len(), 1);
        assert_eq!(
            claude_told([call, claude::returns("t1", "InputValidationError", true)]),
            [""; 0]
        );
    }
}

#[test]
fn background_work_gets_a_second_result_however_its_end_is_learnt() {
    let about = |tool, output| {
        vec![
            claude::calls("t2", tool, json!({"task_id": "b1"})),
            claude::returns("t2", output, false),
        ]
    };
    let notification =
        "<task-notification><task-id>b1</task-id><status>failed</status></task-notification>";
    for (rows, expected) in [
        (about("TaskOutput", "<status>running</status>"), "Detached"),
        (about("TaskOutput", "<status>completed</status><exit_code>0</exit_code>"), "Succeeded"),
        (about("TaskStop", "Stopped."), "Stopped"),
        (vec![claude::user(notification)], "Failed"),
    ] {
        let start = [
            claude::calls("t1", "Bash", json!({"command": "make"})),
            claude::returns("t1", "Command running in background with ID: b1. Output…", false),
        ];
        let mut entries = entries(&claude::chain(start.into_iter().chain(rows))).into_iter().rev();
        let last = entries.find_map(|entry| match entry.what {
            EntryKind::Result { call, outcome, .. } if call == "t1" => Some(format!("{outcome:?}")),
            _ => None,
        });
        assert_eq!(last.unwrap(), expected);
    }
}

#[test]
fn comments_above_the_request_are_the_users_and_what_they_are_about_is_not() {
    let input = "\n# Response annotations:\n<response-annotations>\n\
                 [{\"text\":\"Done.\",\"annotation\":\"Is it?\"}]\n</response-annotations>\n\
                 # Diff comments:\n\n## User Comment 1\nFile: a.rs\nComment:\nRename it.\n# Why:\nIt shadows.\n\n\
                 ## My request for Codex:\nFix them.";
    let told = codex_told(&Home::new(), input);
    assert_eq!(told[0], "Prompt: Is it?\nRename it.\n# Why:\nIt shadows.\nFix them.");
    assert_eq!(told[1..3], ["Attached # Response annotations:", "Attached ## User Comment"]);
}

#[test]
fn codexs_prompts_are_told_by_their_whole_shape() {
    let typed = "# Background\nIt is slow.\n## My request:\nFix it.";
    for (input, expected) in [
        (typed, &*format!("Prompt: {typed}")),
        ("<heartbeat>\nCheck CI.\n</heartbeat>\n", "Prompt <heartbeat>"),
        (
            "<heartbeat>x</heartbeat> fails to parse",
            "Prompt: <heartbeat>x</heartbeat> fails to parse",
        ),
        (
            "<realtime_delegation>\n<input>Is a &lt; b?</input>\n</realtime_delegation>",
            "Prompt: Is a < b?",
        ),
        ("\n# Weather:\nRain.\n\n## My request:\nFix it.", "Prompt: Fix it."),
    ] {
        assert_eq!(codex_told(&Home::new(), input)[0], expected);
    }
}

#[test]
fn a_paste_is_read_only_from_the_attachments_folder_and_within_the_limit() {
    let home = Home::new();
    let told = |path: &std::path::Path| {
        let path = path.display();
        codex_told(
            &home,
            &format!(
                "\n# Files pasted by the user:\n\n## \"No…\": {path}\n\n## My request:\nDo it."
            ),
        )
    };
    let own = home.write(".codex/attachments/a1/Pasted text.txt", "\u{feff}No ORM.");
    assert_eq!(told(&own), ["Prompt: No ORM.\nDo it."]);
    for path in [
        home.write("attachments/a2/pasted-text.txt", "Elsewhere."),
        home.write(".codex/attachments/../pasted-text.txt", "Above."),
        home.write(".codex/attachments/a3/pasted-text.txt", "x".repeat(9 << 20)),
        home.path(".codex/attachments/a4/pasted-text.txt"),
    ] {
        let told = told(&path);
        assert!(told[0].starts_with("missing the user's text in pasted-text.txt"), "{told:?}");
        assert_eq!(told[1..], ["Prompt: Do it."]);
    }
}

#[test]
fn a_message_keeps_its_id_when_its_attachment_is_deleted() {
    let home = Home::new();
    let paste = home.write(".codex/attachments/a1/pasted-text-1.txt", "No ORM.");
    let input =
        format!("Do pasted text file: {}. Read this file before continuing.", paste.display());
    let conversation = home.open(&codex::name(codex::THREAD), codex_rollout(&[&input]));
    let before = read(&conversation);
    assert_eq!(told(&before), ["Prompt: Do No ORM."]);
    std::fs::remove_file(paste).unwrap();
    assert_eq!(ids(&read(&conversation)[1..]), ids(&before));
}

#[test]
fn a_history_that_is_stored_in_a_newer_way_is_refused() {
    let home = Home::new();
    let records =
        [codex::meta(codex::THREAD, json!({"history_mode": "remote"})), codex::typed("Go.")];
    let conversation = home.open("t.jsonl", jsonl(&records));
    let reading =
        conversation.read(&Cursor::default(), &mut |_| std::ops::ControlFlow::Continue(()));
    assert!(matches!(reading, Err(ReadError::TooNew { .. })));
}

fn at(second: u32, record: Value) -> Value {
    with(record, json!({"timestamp": format!("2026-03-01T10:00:{second:02}Z")}))
}

#[test]
fn a_resumed_chats_copies_are_skipped_but_not_a_repeated_prompt_or_a_chat_from_elsewhere() {
    let copied = |id, text| gemini::message(id, "gemini", json!([{"text": text}]));
    let told = told(&entries(&gemini::chat([
        at(0, gemini::user("u1", &["Go on."])),
        at(5, gemini::says("g1", "One.")),
        at(10, gemini::user("u2", &["Go on."])),
        at(10, gemini::says("g2", "Two.")),
        at(20, gemini::user("u3", &["Go on."])),
        at(20, copied("g3", "One.")),
        at(20, gemini::user("u4", &["Saved elsewhere."])),
        at(20, copied("g4", "Noted.")),
        json!({"$patch": {"removeIds": ["u1", "g1", "u2", "g2"]}}),
    ])));
    let expected = ["Prompt: Go on.", "assistant: One.", "Prompt: Go on.", "assistant: Two."];
    assert_eq!(told, [&expected[..], &["Prompt: Saved elsewhere.", "assistant: Noted."]].concat());
}

#[test]
fn geminis_nudges_recordings_and_errors_are_told_apart() {
    let error = |id, text| gemini::message(id, "error", json!(text));
    let told = told(&entries(&gemini::chat([
        gemini::shown("u1", "Deploy to staging.", "/deploy"),
        gemini::shown("u2", "Please continue.", "/deploy"),
        gemini::user("u3", &["Please continue."]),
        gemini::message(
            "u4",
            "user",
            json!([{"inlineData": {"mimeType": "audio/wav", "data": "AA"}}]),
        ),
        error("e1", "Can't save: EDQUOT: disk quota exceeded"),
        error("e2", "Port 4290 is over its quota of sockets"),
        error("e3", "[API Error: got status 429]"),
    ])));
    let expected = [
        "Command: /deploy",
        "Background command's template",
        "Background nudge",
        "Prompt: Please continue.",
        "missing an audio recording that the user sent (audio/wav)",
        "Background engine notice",
        "Background engine notice",
        "limit None",
    ];
    assert_eq!(told, expected);
}

#[test]
fn in_a_sub_agents_log_the_task_is_the_parents() {
    let sidechain = |row| with(row, json!({"isSidechain": true}));
    let meta = json!({"thread_source": "subagent", "subagent_history_start_ordinal": 2});
    let ordinal = |n: u32, record| with(record, json!({"ordinal": n}));
    for records in [
        claude::chain([sidechain(claude::user("Count."))]),
        vec![
            ordinal(0, codex::meta(codex::THREAD, meta)),
            ordinal(1, codex::typed("The parent's history.")),
            ordinal(2, codex::typed("Count.")),
        ],
        vec![
            with(gemini::header("s1"), json!({"kind": "subagent"})),
            gemini::user("u1", &["Count."]),
        ],
    ] {
        assert_eq!(told(&entries(&records)), ["Prompt parent's task"]);
    }
}
