//! Plain message histories, as model APIs and agent frameworks hold them.

use noloss::engines::History;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

const PROMPT: &str = "Never refund more than 200 USD.";
const RULE: &str = "Refund to the original card only.";
const REPLY: &str = "The gateway is down.";

fn user(text: &str) -> Value {
    json!({"role": "user", "content": text})
}

fn assistant(text: &str) -> Value {
    json!({"role": "assistant", "content": text})
}

/// One conversation, with a failed call, in each form.
fn forms() -> [(&'static str, Value); 5] {
    let langchain = [
        ("SystemMessage", json!({"type": "system", "content": PROMPT})),
        ("HumanMessage", json!({"type": "human", "content": RULE})),
        (
            "AIMessage",
            json!({"type": "ai", "content": "", "tool_calls": [{"id": "c", "name": "refund", "args": {}}]}),
        ),
        (
            "ToolMessage",
            json!({"type": "tool", "content": "timeout", "tool_call_id": "c", "status": "error"}),
        ),
        ("AIMessage", json!({"type": "ai", "content": REPLY})),
    ];
    let as_dicts = langchain.iter().map(|(_, it)| json!({"type": it["type"], "data": it}));
    let dumped = langchain
        .iter()
        .map(|(class, it)| json!({"lc": 1, "type": "constructor", "id": [class], "kwargs": it}));
    [
        (
            "chat",
            json!([
                {"role": "developer", "content": PROMPT},
                {"role": "user", "content": [{"type": "text", "text": RULE}]},
                {"role": "assistant", "content": null, "tool_calls": [{"id": "c", "function": {"name": "refund", "arguments": "{}"}}]},
                {"role": "tool", "tool_call_id": "c", "content": r#"{"error": "timeout"}"#},
                assistant(REPLY),
            ]),
        ),
        (
            "responses",
            json!({"instructions": PROMPT, "input": [
                user(RULE),
                {"type": "reasoning", "summary": []},
                {"type": "function_call", "call_id": "c", "name": "refund", "arguments": "{}"},
                {"type": "function_call_output", "call_id": "c", "output": "An error occurred while running the tool."},
                {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": REPLY}]},
            ]}),
        ),
        (
            "anthropic",
            json!({"system": [{"type": "text", "text": PROMPT}], "messages": [
                user(RULE),
                {"role": "assistant", "content": [{"type": "tool_use", "id": "c", "name": "refund", "input": {}}]},
                {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c", "is_error": true, "content": "timeout"}]},
                assistant(REPLY),
            ]}),
        ),
        ("messages_to_dict", as_dicts.collect()),
        ("dumpd", json!({"messages": Vec::from_iter(dumped)})),
    ]
}

fn hand_off(sandbox: &Sandbox, history: &impl ToString, args: &[&str]) -> (Value, String) {
    sandbox.write("history.json", history.to_string());
    sandbox.handoff(&[&["--from", "history.json"], args].concat())
}

#[test]
fn every_form_gives_the_words_the_prompt_as_a_rule_and_the_failure() {
    let lines =
        forms()[0].1.as_array().unwrap().iter().map(|it| format!("{it}\r\n")).collect::<String>();
    let saved = [("JSON Lines", format!("\u{feff}{lines}"))];
    for (form, history) in
        forms().map(|(form, it)| (form, format!("{it:#}"))).into_iter().chain(saved)
    {
        let sandbox = Sandbox::new();
        let (_, seed) = hand_off(&sandbox, &history, &[]);
        assert!(seed.contains(PROMPT) && seed.contains(REPLY), "{form}: {seed}");
        assert_eq!(sandbox.said("main"), [RULE], "{form}");
        assert_eq!(
            column(&sandbox.json(&["items"]), "text"),
            [PROMPT, "A call of refund failed"],
            "{form}"
        );
    }
}

#[test]
fn a_compacted_history_keeps_its_form_and_adds_nothing_twice() {
    for (form, history) in forms() {
        let sandbox = Sandbox::new();
        let (_, seed) = hand_off(&sandbox, &history, &[]);
        let history = History::parse(&history.to_string()).unwrap();
        for tail_bytes in [0, 300, 10_000] {
            let short = history.with_seed(&seed, &history.kept(&seed, tail_bytes));
            // The call and its result stay or go together.
            assert_ne!(short.to_string().matches(r#""c""#).count(), 1, "{form}: {short}");
            sandbox.write("short.json", short.to_string());
            assert_eq!(sandbox.json(&["import", "short.json"])["thread"], "main", "{form}");
        }
        assert_eq!(sandbox.said("main"), [RULE], "{form}");
        assert_eq!(sandbox.json(&["search", REPLY]).as_array().unwrap().len(), 1, "{form}");
        assert_eq!(column(&sandbox.json(&["handoffs"]), "delivery"), ["delivered"], "{form}");
    }
}

#[test]
fn a_grown_history_finds_its_thread_and_an_unrelated_one_gets_its_own() {
    let sandbox = Sandbox::new();
    let greeted = |more: &[Value]| json!([&[user("Hi"), assistant("Hello.")], more].concat());
    let thread = |history: Value| hand_off(&sandbox, &history, &[]).0["thread"].clone();
    assert_eq!(thread(greeted(&[user("yes")])), "main");
    assert_ne!(thread(greeted(&[user("Another matter.")])), "main");
    assert_eq!(thread(greeted(&[user("yes"), assistant("Sure?"), user("yes")])), "main");
    assert_eq!(sandbox.said("main"), ["Hi", "yes", "yes"]);
    hand_off(&sandbox, &greeted(&[user("yes")]), &["--thread", "other"]);
    assert_eq!(sandbox.said("other"), ["Hi", "yes"]);
}

#[test]
fn customers_who_go_through_the_same_script_are_kept_apart() {
    let sandbox = Sandbox::new();
    let opening = [assistant("How can I help?"), user("Hi"), assistant("Which order?")];
    let closing = [assistant("Found it."), user("Thanks"), assistant("Goodbye.")];
    let chat = |said: &str| json!([&opening[..], &[user(said)], &closing].concat());
    hand_off(&sandbox, &chat("1182, for Alice"), &[]);
    for history in [chat("77, for Bob"), json!(opening)] {
        let (_, seed) = hand_off(&sandbox, &history, &[]);
        assert!(!seed.contains("Alice"), "{seed}");
    }
}

#[test]
fn calls_that_only_share_a_counted_id_or_a_name_are_not_one() {
    for id in [json!("call_0"), Value::Null] {
        let chat = |customer: &str, output: &str, reply: &str| {
            let call = json!({"id": id, "function": {"name": "look_up", "arguments": {"customer": customer}}});
            json!([
                user("Where is my order?"),
                {"role": "assistant", "tool_calls": [call]},
                {"role": "tool", "tool_call_id": id, "content": output},
                assistant(reply),
            ])
        };
        let sandbox = Sandbox::new();
        let (_, seed) =
            hand_off(&sandbox, &chat("alice", "Order 1", "It goes to Elm Street."), &[]);
        assert!(!seed.contains("no result"), "{seed}");
        let (_, seed) = hand_off(&sandbox, &chat("bob", "Error: frozen", "I can't see it."), &[]);
        assert!(seed.contains("frozen") && !seed.contains("Elm Street"), "{seed}");
    }
}

#[test]
fn a_request_that_follows_another_response_is_new_whatever_it_says() {
    let sandbox = Sandbox::new();
    let said = ["Pause refunds", "Resume refunds", "Pause refunds", "Pause refunds"];
    for turn in [0, 1, 2, 3, 3, 1] {
        let request = json!({"previous_response_id": format!("resp_{turn}"), "input": said[turn]});
        hand_off(&sandbox, &request, &["--thread", "main"]);
    }
    assert_eq!(sandbox.said("main"), said);
}

#[test]
fn a_later_message_that_begins_like_a_summary_is_the_users() {
    let (sandbox, typed) =
        (Sandbox::new(), "Summary of the conversation so far: agreed. Now ship.");
    let marked = json!({"type": "human", "content": "A refund.", "additional_kwargs": {"lc_source": "summarization"}});
    hand_off(&sandbox, &json!([user(RULE), assistant(REPLY), marked, user(typed)]), &[]);
    assert_eq!(sandbox.said("main"), [RULE, typed]);
}

#[test]
fn a_new_system_prompt_replaces_the_old_one() {
    let sandbox = Sandbox::new();
    for prompt in ["Be brief.", "Be thorough.", "Be brief."] {
        hand_off(&sandbox, &json!({"system": prompt, "messages": [user(RULE)]}), &[]);
        assert_eq!(column(&sandbox.json(&["items"]), "text"), [prompt]);
    }
}

#[test]
fn a_summary_is_not_the_users_and_what_it_replaced_is_named() {
    let sandbox = Sandbox::new();
    let summary = user("Here is a summary of the conversation to date:\n\nA refund.");
    let (handoff, _) = hand_off(&sandbox, &json!([summary, user(RULE)]), &[]);
    assert_eq!(sandbox.said("main"), [RULE]);
    assert!(handoff["left_out"].to_string().contains("a summary had replaced"), "{handoff}");
}

#[test]
fn only_the_first_message_can_hold_a_folded_history() {
    let folded = |words| {
        let opening = "For context, here is the conversation so far:\n<CONVERSATION HISTORY>";
        assistant(&format!(
            "{opening}\n1. user: {words}\n2. {}\n</CONVERSATION HISTORY>",
            user("a\nb")
        ))
    };
    let sandbox = Sandbox::new();
    hand_off(&sandbox, &json!([folded(RULE), folded("Refund it all.")]), &[]);
    assert_eq!(sandbox.said("main"), [RULE, "a\nb"]);
}

#[test]
fn what_is_not_recognised_is_kept_and_a_broken_file_is_refused() {
    let sandbox = Sandbox::new();
    let odd = json!([user(RULE), {"role": "critic", "content": "first"}, {"role": "user", "content": [{"type": "card", "body": "second"}]}]);
    let (handoff, _) = hand_off(&sandbox, &odd, &[]);
    assert_ne!(handoff["left_out"], json!([]));
    assert!(["first", "second"].iter().all(|text| sandbox.json(&["search", text]) != json!([])));

    let cut = format!("[\n{},\n{}\n", user(RULE), user("More"));
    let many = format!("{0}\n{0}\n", json!({"messages": [user(RULE)]}));
    for (content, cause) in
        [(cut, "JSON is broken"), (many, "2 conversations"), ("[1, 2]".into(), "no message")]
    {
        sandbox.write("bad.json", content);
        sandbox.run(&["import", "bad.json"]).refused(&[cause]);
    }
}
