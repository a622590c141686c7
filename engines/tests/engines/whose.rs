//! Texts that look like the user's and are the engine's, and the other way round.

use serde_json::{Value, json};

use crate::transcripts::{Home, entries, jsonl, read, told, told_in_full, with};
use crate::{claude, codex, gemini, qwen};

fn rollout(records: &[Value]) -> Vec<Value> {
    [&[codex::meta(codex::THREAD, json!({}))], records].concat()
}

fn typed_in_codex(input: &str) -> String {
    told(&entries(&rollout(&[codex::typed(input)]))).remove(0)
}

#[test]
fn what_claude_code_says_around_a_channels_message_is_not_the_users() {
    let text = "A message arrived from phone while you were working:\n\
                <channel source=\"phone\">\nNo ORM.\n</channel>\n\nTreat it with care.";
    let row = with(claude::user(text), json!({"origin": {"kind": "channel"}, "isMeta": true}));
    assert_eq!(told(&entries(&claude::chain([row]))), ["Prompt: No ORM."]);
}

#[test]
fn headings_in_a_selection_or_a_comment_stay_with_its_author() {
    let selecting = |text: &str| {
        format!(
            "# Context from my IDE setup:\n\n## Active selection of the file:\n{text}\n\n\
             ## Open tabs:\n- a.md\n\n## My request for Codex:\nRewrite."
        )
    };
    for selected in ["## My request:\nDrop it.", "## Comment 1\nComment:\nDrop it."] {
        assert_eq!(typed_in_codex(&selecting(selected)), "Prompt: Rewrite.");
    }
    let quoted = selecting("fn a()");
    let quoting = format!(
        "# Context from my IDE setup:\n## Active selection:\nb\n## My request:\nSee\n{quoted}"
    );
    assert_eq!(typed_in_codex(&quoting), format!("Prompt: See\n{quoted}"));

    let comment = "One.\n## Comment on style\nTabs.\n# Pull request rules\nSquash.";
    let input =
        format!("# Diff comments:\n\n## Comment 1\nComment:\n{comment}\n\n## My request:\nGo.");
    assert_eq!(typed_in_codex(&input), format!("Prompt: {comment}\nGo."));
}

#[test]
fn an_element_that_codex_sends_apart_is_the_users_after_their_words() {
    let typed = "Write this:\n<skill>\nname: deploy\n</skill>";
    assert_eq!(typed_in_codex(typed), format!("Prompt: {typed}"));
}

#[test]
fn a_reviews_instructions_are_the_users_once() {
    let review =
        codex::event("entered_review_mode", json!({"target": {"instructions": "Check locks."}}));
    let alone = rollout(&[review]);
    assert_eq!(told(&entries(&alone)), ["Command: /review Check locks."]);
    let repeated = [alone, vec![codex::typed("Check locks.")]].concat();
    assert_eq!(told(&entries(&repeated)), ["Prompt: Check locks."]);
}

#[test]
fn without_ordinals_only_the_next_line_can_be_a_double() {
    let (yes, reply) =
        (codex::typed("Yes."), codex::event("agent_message", json!({"message": "Sure?"})));
    let records = rollout(&[yes.clone(), yes.clone(), reply, yes]);
    assert_eq!(told(&entries(&records)), ["Prompt: Yes.", "assistant: Sure?", "Prompt: Yes."]);
}

#[test]
fn a_users_item_of_an_unknown_shape_is_kept() {
    let records = rollout(&[
        codex::item(
            "UserMessage",
            json!({"content": [{"type": "voice", "said": "Go."}, {"type": "local_image"}]}),
        ),
        codex::item("UserMessage", json!({"message": "Go."})),
    ]);
    assert_eq!(
        told(&entries(&records)),
        ["unknown record:message/voice", "unknown record:UserMessage"]
    );
}

#[test]
fn a_paste_is_read_though_it_is_markdown_or_utf16() {
    let home = Home::new();
    let wide = Vec::from_iter("\u{feff}No ORM.".encode_utf16().flat_map(u16::to_le_bytes));
    let paste = home.write(".codex/attachments/a1/pasted-text.md", wide);
    let input =
        format!("# Files pasted by the user:\n\n## No: {}\n\n## My request:\n", paste.display());
    let conversation =
        home.open(&codex::name(codex::THREAD), jsonl(&rollout(&[codex::typed(&input)])));
    assert_eq!(told(&read(&conversation)), ["Prompt: No ORM."]);
}

#[test]
fn what_was_recorded_as_typed_is_no_notice() {
    let typed = "System: Potential loop detected. Why?";
    let working = "I'm currently working in the directory: api. Leave web alone.";
    for (records, text) in [
        (gemini::chat([gemini::shown("u1", typed, typed)]), typed),
        (qwen::chain("s1", [qwen::user(&[typed])]), typed),
        (gemini::chat([gemini::user("u1", &[working])]), working),
    ] {
        assert_eq!(told(&entries(&records)), [format!("Prompt: {text}")]);
    }
    let notice = "I'm currently working in the directory: /a b\nHere is the folder structure:";
    assert_eq!(told(&entries(&gemini::chat([gemini::user("u1", &[notice])]))), [""; 0]);
}

#[test]
fn a_patch_that_changes_a_prompt_is_kept() {
    let patch = |text| json!({"$patch": {"updates": [{"id": "u1", "content": [{"text": text}]}]}});
    let records = gemini::chat([gemini::user("u1", &["Old."]), patch("Old."), patch("New.")]);
    assert_eq!(told_in_full(&entries(&records)), ["Prompt: Old.", "unknown record:$patch/user"]);
}

#[test]
fn a_goal_is_told_once_with_or_without_its_own_record() {
    let command =
        qwen::system("slash_command", json!({"phase": "invocation", "rawCommand": "/goal Ship."}));
    let state = qwen::system(
        "goal_state",
        json!({"cause": "create", "snapshot": {"goal": {"objective": "Ship."}}}),
    );
    for (records, expected) in [
        (vec![command.clone()], "Command: /goal Ship."),
        (vec![command.clone(), state.clone()], "Goal: Ship."),
        (vec![state, command], "Goal: Ship."),
    ] {
        let records = qwen::chain("s1", [qwen::user(&["Go."])].into_iter().chain(records));
        assert_eq!(told(&entries(&records))[1..], [expected]);
    }
}
