//! The errors that end a turn.

use noloss_engines::EntryKind;
use serde_json::{Value, json};

use crate::transcripts::{Home, jsonl, read, with};
use crate::{claude, codex, gemini, pi, qwen};

/// For each engine, a transcript whose turn ends in this error.
fn ending_in(error: &str) -> [String; 7] {
    let export = |message: Value| json!({"info": {"id": "s1"}, "messages": [message]}).to_string();
    let event = json!({"event.name": "qwen-code.api_error", "error_message": error});
    [
        jsonl(&claude::chain([with(claude::says(error), json!({"isApiErrorMessage": true}))])),
        jsonl(&[
            codex::meta(codex::THREAD, json!({})),
            codex::event("task_complete", json!({"error": {"message": error}})),
        ]),
        jsonl(&gemini::chat([gemini::message("e1", "error", json!(error))])),
        jsonl(&pi::session("s1", [pi::error(error)])),
        jsonl(&qwen::chain(
            "s1",
            [qwen::user(&["Go."]), qwen::system("ui_telemetry", json!({"uiEvent": event}))],
        )),
        export(json!({"info": {"role": "assistant", "error": {"data": {"message": error}}}})),
        export(json!({"type": "idle", "outcome": "failed", "error": {"message": error}})),
    ]
}

#[test]
fn an_error_is_kept_and_is_a_limit_only_if_it_says_so() {
    for (error, is_limit) in [
        ("API Error: Prompt is too long", false),
        ("API Error: Quota project is not set", false),
        ("EDQUOT: disk quota exceeded", false),
        ("API Error: You exceeded your current quota", true),
    ] {
        for transcript in ending_in(error) {
            let last = read(&Home::new().open("t", &transcript)).pop().map(|entry| entry.what);
            let kept = match &last {
                Some(EntryKind::Limit { text, .. }) => Some((&**text, true)),
                Some(EntryKind::Context { text, .. }) => Some((&**text, false)),
                _ => None,
            };
            assert_eq!(kept, Some((error, is_limit)), "{transcript}");
        }
    }
}
