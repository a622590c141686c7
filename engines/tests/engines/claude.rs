//! Reading Claude Code's transcripts.

use noloss_engines::EntryKind;
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, SEED, entries, ids, jsonl, read, spend, told, with};

pub(crate) fn user(content: impl Into<Value>) -> Value {
    json!({"type": "user", "message": {"role": "user", "content": content.into()}})
}

fn reply(id: &str, block: Value, output_tokens: u64) -> Value {
    let usage =
        json!({"input_tokens": 10, "cache_read_input_tokens": 90, "output_tokens": output_tokens});
    json!({"type": "assistant", "message": {"id": id, "content": [block], "usage": usage}})
}

pub(crate) fn says(text: &str) -> Value {
    reply(&format!("msg_{}", text.len()), json!({"type": "text", "text": text}), 5)
}

pub(crate) fn calls(id: &str, tool: &str, input: Value) -> Value {
    reply(id, json!({"type": "tool_use", "id": id, "name": tool, "input": input}), 5)
}

pub(crate) fn returns(id: &str, content: &str, is_error: bool) -> Value {
    user(
        json!([{"type": "tool_result", "tool_use_id": id, "content": content, "is_error": is_error}]),
    )
}

pub(crate) fn queue(operation: &str, content: Option<&str>) -> Value {
    json!({"type": "queue-operation", "operation": operation, "content": content})
}

pub(crate) fn attached(attachment: Value) -> Value {
    json!({"type": "attachment", "attachment": attachment})
}

/// Hangs each row off the one before, unless it names its parent. Row `n` is `row-n`.
pub(crate) fn chain(rows: impl IntoIterator<Item = Value>) -> Vec<Value> {
    let mut count = 0_usize;
    let link = |row: Value| {
        if matches!(row["type"].as_str(), Some("queue-operation" | "cost-state")) {
            return row;
        }
        let parent = count.checked_sub(1).map(|before| format!("row-{before}"));
        let links = json!({
            "uuid": format!("row-{count}"), "parentUuid": parent, "sessionId": "s1", "cwd": CWD,
            "timestamp": format!("2026-03-01T10:00:{count:02}Z"),
        });
        count += 1;
        with(links, row)
    };
    rows.into_iter().map(link).collect()
}

/// A conversation in which much depends on an earlier row.
pub(crate) fn eventful() -> Vec<Value> {
    let question =
        json!({"question": "Which store?", "options": [{"label": "Disk"}, {"label": "S3"}]});
    let answers = json!({"answers": {"Which store?": "S3"}, "annotations": {"Which store?": {"notes": "in Köln"}}});
    chain([
        user("Add receipts. 領収書"),
        calls("t1", "AskUserQuestion", json!({"questions": [question]})),
        with(returns("t1", "Answered.", false), json!({"toolUseResult": answers})),
        calls("t2", "TaskCreate", json!({"subject": "Render the PDF"})),
        returns("t2", "Task #1 created successfully: Render the PDF", false),
        calls("t3", "TaskUpdate", json!({"taskId": "1", "status": "completed"})),
        returns("t3", "Updated task #1 status", false),
        calls("t4", "Edit", json!({"file_path": "/srv/shop/src/pdf.rs"})),
        queue("enqueue", Some("No new crates.")),
        returns("t4", "Updated.", false),
        queue("remove", Some("No new crates.")),
        attached(json!({"type": "queued_command", "prompt": "No new crates."})),
        calls("t5", "Bash", json!({"command": "cargo test"})),
        returns("t5", "Exit code 101", true),
        says("One test fails."),
        json!({"type": "cost-state", "totalCostUSD": 0.25, "startTime": 1}),
    ])
}

#[test]
fn questions_tasks_edits_and_commands_are_told_apart() {
    let expected = [
        "Prompt: Add receipts. 領収書",
        "asked: Which store? Disk|S3",
        "Which store? S3\nin Köln",
        "Other",
        "Succeeded: Task #1 created successf",
        "task: #1 Render the PDF Pending",
        "task: #1 Completed",
        "Write([src/pdf.rs])",
        "MidTurn: No new crates.",
        "Succeeded: Updated.",
        "Run(cargo test)",
        "Failed: Exit code 101",
        "assistant: One test fails.",
    ];
    assert_eq!(told(&entries(&eventful())), expected);
}

#[test]
fn a_fork_has_the_same_ids_though_it_lacks_the_queue() {
    let kept = eventful().into_iter().filter(|row| row["type"] != "queue-operation");
    let fork: Vec<_> = kept.map(|row| with(row, json!({"sessionId": "s2"}))).collect();
    let (original, fork) = (entries(&eventful()), entries(&fork));
    let (mut original, mut fork) = (ids(&original), ids(&fork));
    original.sort_unstable();
    fork.sort_unstable();
    assert_eq!(original, fork);
}

#[test]
fn the_engines_text_under_the_users_role_is_not_the_users() {
    let rows = chain([
        user(
            json!([{"type": "text", "text": "<ide_opened_file>a.rs</ide_opened_file>"}, {"type": "text", "text": "Fix it."}]),
        ),
        user("Be brief.\n<system-reminder>Plan mode is on.</system-reminder>"),
        with(user("Always list three risks."), json!({"isMeta": true})),
        with(user("Count the lines."), json!({"isSidechain": true})),
        user("<command-name>/clear</command-name>\n<command-args></command-args>"),
        user("<local-command-stdout>Done</local-command-stdout>"),
        user(
            "<command-message>audit</command-message><command-name>/audit</command-name><command-args>keep the API</command-args>",
        ),
        user("<bash-input>ls</bash-input>"),
        user("<bash-stdout>a.rs</bash-stdout><bash-stderr></bash-stderr>"),
        user("[Request interrupted by user]"),
        user("<task-notification><result>Nothing to change.</result></task-notification>"),
        with(
            user(
                "This session is being continued from a previous conversation.\n\nSummary:\nHalf done.",
            ),
            json!({"isCompactSummary": true}),
        ),
    ]);
    let expected = [
        "Prompt: Fix it.",
        "Prompt: Be brief.",
        "Command: /audit keep the API",
        "Run(ls)",
        "Unknown: a.rs",
        "Interrupted",
        "report: Nothing to change.",
        "compacted: Half done.",
    ];
    assert_eq!(told(&entries(&rows)), expected);
}

#[test]
fn what_a_sub_agent_was_told_in_the_main_log_is_context() {
    let aside = |row| with(row, json!({"isSidechain": true}));
    let rows = chain([user("Go."), aside(user("Skip vendor/.")), aside(says("Skipped."))]);
    let entries = entries(&rows);
    assert_eq!(told(&entries), ["Prompt: Go."]);
    assert!(entries.iter().any(|entry| {
        matches!(&entry.what, EntryKind::Context { text, .. } if text == "Skip vendor/.")
    }));
}

#[test]
fn typed_text_that_looks_like_the_engines_is_kept() {
    let texts = [
        "<system-reminder>Why this?</system-reminder>",
        "<task-notification> is what?",
        "Stop hook feedback: odd",
    ];
    let rows = chain(texts.map(|text| with(user(text), json!({"origin": {"kind": "human"}}))));
    assert_eq!(told(&entries(&rows)), texts.map(|text| format!("Prompt: {text}")));
}

#[test]
fn a_paste_loses_its_tags_and_an_image_is_only_noted() {
    let text = "Why?\n<pasted_content id=\"7\">\nline 1\n</pasted_content id=\"7\">";
    let image = json!({"type": "image", "source": {"type": "base64", "data": "AAAA"}});
    let rows = chain([user(json!([{"type": "text", "text": text}, image]))]);
    assert_eq!(told(&entries(&rows)), ["Image", "Prompt: Why?\nline 1"]);
}

#[test]
fn a_seed_from_a_hook_or_a_system_prompt_is_injected() {
    let rows = chain([
        attached(json!({"type": "hook_additional_context", "content": [SEED]})),
        attached(json!({"type": "prompt_snapshot", "systemPrompt": ["Be useful.", SEED]})),
        attached(json!({"type": "hook_success", "content": "Cut short.", "stdout": SEED})),
        with(user(SEED), json!({"isMeta": true})),
    ]);
    assert_eq!(told(&entries(&rows)), ["injected"; 3]);
}

#[test]
fn a_queued_message_is_told_once_by_whichever_way_it_leaves_the_queue() {
    let rows = chain([
        queue("enqueue", Some("Start.")),
        queue("dequeue", None),
        user("Start."),
        queue("enqueue", Some("Go on.")),
        queue("remove", None),
        queue("enqueue", Some(r#"{"task_id":"a1"}"#)),
        says("Started."),
        user("Go on."),
        queue("enqueue", Some("First.")),
        queue("enqueue", Some("Second.")),
        queue("dequeue", None),
        user("First.\nSecond."),
        queue("enqueue", Some("Never sent.")),
    ]);
    let expected = [
        "Prompt: Start.",
        "MidTurn: Go on.",
        "assistant: Started.",
        "Prompt: Go on.",
        "MidTurn: First.",
        "MidTurn: Second.",
        "MidTurn: Never sent.",
    ];
    assert_eq!(told(&entries(&rows)), expected);
}

#[test]
fn words_in_a_rejection_are_the_users_and_the_same_in_a_files_content_are_not() {
    let text = "The user doesn't want to proceed with this tool use. To tell you how to proceed, the user said:\nUse make.";
    let rows = chain([returns("t1", text, true), returns("t2", text, false)]);
    let expected = [
        "Rejected: The user doesn't want to",
        "Rejection: Use make.",
        "Succeeded: The user doesn't want to",
    ];
    assert_eq!(told(&entries(&rows)), expected);
}

#[test]
fn only_an_approved_plan_is_approved() {
    let exit = |id| calls(id, "ExitPlanMode", json!({"plan": "1. Ship"}));
    let rows = chain([
        exit("t1"),
        returns("t1", "The user doesn't want to proceed with this tool use.", true),
        exit("t2"),
        with(returns("t2", "Approved.", false), json!({"toolUseResult": {"plan": "1. Ship"}})),
    ]);
    let expected = [
        "assistant: 1. Ship",
        "Other",
        "Rejected: The user doesn't want to",
        "assistant: 1. Ship",
        "Other",
        "Succeeded: Approved.",
        "approved: 1. Ship",
    ];
    assert_eq!(told(&entries(&rows)), expected);
}

fn branch_points(rows: &[Value]) -> Vec<Option<String>> {
    let point = |what| match what {
        EntryKind::User { branch_point, .. } => Some(branch_point),
        _ => None,
    };
    entries(rows).into_iter().filter_map(|entry| point(entry.what)).collect()
}

#[test]
fn prompts_share_a_branch_point_only_after_a_rewind() {
    let again = |text| with(user(text), json!({"parentUuid": "row-1"}));
    let points = branch_points(&chain([
        user("Start."),
        says("Started."),
        user("Use XML."),
        again("Use CSV."),
        json!({"type": "system", "subtype": "compact_boundary", "parentUuid": null}),
        again("Go on."),
        with(user("Resumed."), json!({"parentUuid": null})),
    ]));
    assert!(points[1].is_some() && points[1] == points[2]);
    assert_ne!(points[3], points[2]);
    assert_eq!((&points[0], &points[4]), (&None, &None));
}

#[test]
fn spend_is_counted_once_across_rows_totals_and_restarts() {
    let block = || json!({"type": "thinking", "thinking": "Hm."});
    let total = |start: u64, usd: f64, input: u64| {
        let models = json!({"opus": {"inputTokens": input, "outputTokens": 40}});
        json!({"type": "cost-state", "startTime": start, "totalCostUSD": usd, "modelUsage": models})
    };
    let rows = chain([
        reply("m1", block(), 2),
        reply("m1", block(), 40),
        total(1, 0.5, 130),
        total(1, 0.5, 130),
        reply("m2", block(), 40),
        total(2, 0.25, 100),
    ]);
    assert_eq!(spend(&entries(&rows)), [2, 230, 80, 750_000]);
}

#[test]
fn a_limit_is_no_reply_and_says_when_it_lifts() {
    let error = |text, more| with(with(says(text), json!({"isApiErrorMessage": true})), more);
    let entries = entries(&chain([
        error(
            "Out of quota",
            json!({"error": "rate_limit", "quotaLimits": {"resetsAt": 1_800_000_000}}),
        ),
        error("Claude AI usage limit reached|1750000000", json!({})),
        error("API Error: 500", json!({})),
    ]));
    assert_eq!(told(&entries), ["limit Some(1800000000)", "limit Some(1750000000)", "Error error"]);
    assert_eq!(spend(&entries), [0; 4]);
}

#[cfg(unix)]
#[test]
fn saved_output_is_read_only_from_the_sessions_own_folder() {
    let home = Home::new();
    let own = home.write("p/s1/tool-results/own.txt", "All of it.");
    let other = home.write("notes.txt", "Not the session's.");
    let link = own.with_file_name("link.txt");
    std::os::unix::fs::symlink(&other, &link).unwrap();
    let rows = chain([own, other, link].map(|path| {
        let notice = format!("<persisted-output>\nFull output saved to: {}\n", path.display());
        returns("t1", &notice, false)
    }));
    let preview = "Succeeded: <persisted-output>\nFull ";
    let told = told(&read(&home.open("p/s1.jsonl", jsonl(&rows))));
    assert_eq!(told, ["Succeeded: All of it.", preview, preview]);
}

#[test]
fn rows_of_an_unknown_type_are_kept_whatever_their_shape() {
    let new = || json!({"type": "weather", "message": 7});
    let rows = chain([user("Hello."), new(), new(), json!({"type": "progress"})]);
    let home = Home::new();
    let entries = read(&home.open("t.jsonl", jsonl(&rows)));
    assert_eq!(
        told(&entries),
        ["Prompt: Hello.", "unknown record:weather", "unknown record:weather"]
    );
}

#[test]
fn a_message_that_only_starts_like_the_engines_is_the_users() {
    for text in [
        r#"{"task_id": 7} crashes it"#,
        r#"{"task_id":"a1"} crashes it"#,
        "Stop hook feedback: too noisy",
        "Unknown slash command: /deploy appears. Why?",
        "Base directory for this skill: use /srv",
        "[Image: source: a.png] is the wrong one",
        "<task-notification> should be parsed",
        "<task-notification>x</task-notification> Why?",
        "<teammate-message> is what?",
        "Another Claude session sent a message, ignore it",
        "This session is being continued from a previous conversation that I had",
        "<tick>1</tick> is bad XML",
        "<command-name>foo</command-name> shows, strip it like <b>",
        "<bash-stdout>x</bash-stdout> see <this>",
        "<bash-input>ls</bash-input> see <this>",
        "/srv/data/は触らないで",
        "/srv/data",
    ] {
        let human = with(user(text), json!({"origin": {"kind": "human"}}));
        let rows = chain([user(text), human, queue("enqueue", Some(text))]);
        let expected = ["Prompt", "Prompt", "MidTurn"].map(|via| format!("{via}: {text}"));
        assert_eq!(told(&entries(&rows)), expected);
    }
}

#[test]
fn the_engines_unmarked_notices_and_a_queued_bare_command_are_not_the_users() {
    let notices = [
        "Stop hook feedback:\nRecord the items first.",
        "Unknown slash command: deploy",
        "Base directory for this skill: /srv/skills/audit\n\n# Audit",
        "[Image: source: /srv/a.png]",
        "<task-notification><status>killed</status></task-notification>\nFull transcript available at: /a",
        "<tick>10:00</tick>",
    ];
    let rest = [user("Go."), queue("enqueue", Some("/compact"))];
    assert_eq!(told(&entries(&chain(notices.map(user).into_iter().chain(rest)))), ["Prompt: Go."]);
}
