//! What counts as a rewind, and what taking something back puts back.

use noloss_handoff::Options;
use noloss_ledger::ItemKind::{Question, Work};
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::transcript::Transcript;

const QUESTION: &str = "Should refunds go to the card or to store credit?";
const OTHER_MATTER: &str = "Rename the orders table before anything else.";

fn begun() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the cart.").say("Looking.");
    talk
}

fn prompt(text: &str, entrypoint: &str) -> Value {
    json!({"type": "user", "entrypoint": entrypoint, "message": {"content": text}})
}

/// What stands once two prompts, from these programs, have hung off one row.
fn said_after(first: &str, second: &str, is_queued: bool) -> Vec<String> {
    let (mut talk, shared) = (begun(), begun());
    talk.row(prompt("Use floats.", first));
    if is_queued {
        let dequeue =
            json!({"type": "queue-operation", "operation": "dequeue", "entrypoint": second});
        talk.row(dequeue);
    }
    Desk::with(talk.back_to(&shared).row(prompt("Use cents.", second))).said("main").split_off(1)
}

#[test]
fn a_prompt_from_another_program_on_the_session_takes_nothing_back() {
    assert_eq!(said_after("cli", "cli", false), ["Use cents."]);
    assert_eq!(said_after("claude-vscode", "cli", false), ["Use floats.", "Use cents."]);
}

#[test]
fn a_prompt_from_the_queue_rewinds_only_in_a_program_that_has_no_other_way_in() {
    assert_eq!(said_after("sdk-ts", "sdk-ts", true), ["Use cents."]);
    assert_eq!(said_after("cli", "cli", true), ["Use floats.", "Use cents."]);
}

#[test]
fn a_rewind_is_followed_across_a_compaction() {
    let mut talk = begun();
    talk.user("Use floats.").say("Done.");
    talk.row(json!({"type": "system", "subtype": "compact_boundary"})).user("Go on.").say("Done.");
    for (prompts, kept) in [(1, &["Fix the cart.", "Use floats."][..]), (2, &["Fix the cart."])] {
        let desk = Desk::with(talk.clone().rewind(prompts, "Use cents."));
        assert_eq!(desk.said("main"), [kept, &["Use cents."]].concat());
    }
}

#[test]
fn rewound_words_are_named_as_left_out() {
    let desk = Desk::with(begun().user("Use floats.").user("Round up.").rewind(2, "Use cents."));
    let (_, seed) = desk.hand_off(Options::MAX_BYTES);
    assert!(seed.contains("2 messages that the user took back") && !seed.contains("Round up."));
}

#[test]
fn rewinding_an_answer_brings_its_question_back() {
    let (mut at_once, mut later) = (begun(), begun());
    at_once.say(QUESTION);
    later.say(QUESTION).user(OTHER_MATTER).say("Done.");
    for mut talk in [at_once, later] {
        let desk = Desk::with(talk.user("Refunds go to store credit.").say("Done."));
        assert_eq!(desk.open(Question), [""; 0]);
        desk.import(talk.rewind(1, OTHER_MATTER));
        assert_eq!(desk.open(Question), [QUESTION]);
    }
}

#[test]
fn a_plan_that_is_refused_after_an_import_changes_nothing() {
    let mut talk = begun();
    talk.plan(&[("Round the taxes", "pending"), ("Email the receipts", "pending")]);
    talk.refused_plan(&[("Round the taxes", "completed"), ("Drop the cart", "pending")]);
    let desk = Desk::with(&talk.first(talk.rows() - 1));
    assert_eq!(desk.open(Work), ["Drop the cart"]);
    desk.import(&talk);
    assert_eq!(desk.open(Work), ["Round the taxes", "Email the receipts"]);
    assert!(!desk.hand_off(Options::MAX_BYTES).1.contains("rewound"));
}
