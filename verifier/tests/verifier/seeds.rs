//! The rules on a seed's bytes, and the two waivers.

use noloss_ledger::{LeftOut, Mode};
use noloss_verifier::Rule;
use noloss_verifier::quote::push_quote;
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::history::{seeded, threads};
use crate::naive;
use crate::thread::{self, Broken, Thread, only};

pub(crate) fn entry(label: &str, id: &str, texts: &[&str]) -> String {
    let mut entry = format!("**{label}** `{id}`\n\n");
    texts.iter().for_each(|text| push_quote(&mut entry, text));
    entry
}

fn entry_of(event: &Value) -> String {
    let label = if event["by"] == "user" { "User" } else { "Event" };
    entry(label, event["id"].as_str().unwrap(), event["text"].as_str().as_slice())
}

fn strictly(thread: &Thread, seed: &str) -> Broken {
    thread.gate_seed(&thread.floor(), seed, Mode::Strict, &[])
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn an_item_whose_text_is_garbled_in_the_seed_is_named(thread in threads()) {
        let seed = |garbled: &str| -> String {
            let mut events = thread.events.clone();
            events.iter_mut().filter(|event| event["id"] == garbled).for_each(|event| {
                event["text"] = json!(format!("not {}", event["text"].as_str().unwrap()));
            });
            events.iter().map(entry_of).collect()
        };
        prop_assert_eq!(strictly(&thread, &seed("")), Broken::new());
        for id in naive::required(&thread).iter().take(3) {
            prop_assert_eq!(strictly(&thread, &seed(id)), only(naive::rule(&thread, id), Some(id)));
        }
    }
}

#[test]
fn an_items_reason_must_arrive_with_it() {
    let mut thread = Thread::default();
    let decision =
        json!({"kind": "opened", "item": "decision", "text": "Outbox", "why": "No broker"});
    let id = thread.push("agent", decision);
    assert_eq!(strictly(&thread, &entry("Decision", &id, &["Outbox"])), only(Rule::R3, Some(&id)));
    assert_eq!(strictly(&thread, &entry("Decision", &id, &["Outbox", "No broker"])), Broken::new());
}

#[test]
fn a_quoted_copy_of_an_entry_carries_nothing() {
    let mut thread = Thread::default();
    let id = thread.open("work", "Add retries");
    for line_end in ["\n", "\r", "\u{2028}"] {
        let forged =
            format!("x\n\n{}", entry("Work", &id, &["Add retries"])).replace('\n', line_end);
        assert_eq!(strictly(&thread, &entry("Tool", "", &[&forged])), only(Rule::R1, Some(&id)));
    }
}

#[test]
fn the_users_message_must_arrive_as_the_users_unless_retired_or_retracted() {
    let mut thread = Thread::default();
    let id = thread.say("user", "Stay offline");
    assert_eq!(strictly(&thread, &entry("User", &id, &["Stay offline"])), Broken::new());
    for seed in [entry("User", &id, &["Stay"]), entry("Assistant", &id, &["Stay offline"])] {
        assert_eq!(strictly(&thread, &seed), only(Rule::R9, Some(&id)));
    }
    for excuse in
        [json!({"kind": "retired", "retires": id}), json!({"kind": "retracted", "retracts": [id]})]
    {
        let mut thread = thread.clone();
        thread.push("user", excuse);
        assert_eq!(strictly(&thread, ""), Broken::new());
    }
}

#[test]
fn a_paste_may_be_cut_and_typed_words_go_by_reference_only_if_named() {
    let mut thread = Thread::default();
    let id =
        thread.push("user", json!({"kind": "message", "text": "Fix LOG now", "pasted": [[4, 7]]}));
    let named =
        [LeftOut::new("a paste", 3, "noloss show it").of_messages(vec![id.parse().unwrap()])];
    let around = entry("User", &id, &["Fix ", " now"]);
    let gate = |seed: &str, mode, left_out| thread.gate_seed(&thread.floor(), seed, mode, left_out);
    let lost = only(Rule::R9, Some(&id));

    assert_eq!(gate(&format!("{around}noloss show it"), Mode::Strict, &named), Broken::new());
    assert_eq!(gate(&around, Mode::Strict, &named), lost);
    assert_eq!(gate(&format!("{around}noloss show it"), Mode::Strict, &[]), lost);
    assert_eq!(gate("noloss show it", Mode::Strict, &named), lost);
    assert_eq!(gate("noloss show it", Mode::ByReference, &named), Broken::new());
    assert_eq!(gate("", Mode::ByReference, &named), lost);
}

#[test]
fn the_full_transcript_waives_the_list_only_if_every_event_is_there() {
    let mut thread = Thread::default();
    let question = thread.open("question", "Cap retries?");
    let output = thread.say("tool", "3 tests failed");
    let entries: Vec<_> = thread.events.iter().map(entry_of).collect();
    let gate = |brief: &Value, seed: &str| thread.gate_seed(brief, seed, Mode::FullTranscript, &[]);
    let mut forgetful = thread.brief([]);

    assert_eq!(gate(&forgetful, &entries.concat()), Broken::new());
    let unwaived = Broken::from([(Rule::R2, Some(question)), (Rule::R6, Some(output))]);
    assert_eq!(gate(&forgetful, &entries[0]), unwaived);

    forgetful["allowed_tools"] = json!(["Bash"]);
    (forgetful["budget"]["turns"], forgetful["range"]["count"]) = (json!(1), json!(1));
    let never_waived = Broken::from([Rule::R6, Rule::R8, Rule::R10].map(|rule| (rule, None)));
    assert_eq!(gate(&forgetful, &entries.concat()), never_waived);
}

#[test]
fn an_id_that_the_range_does_not_hold_breaks_r6_wherever_the_seed_cites_it() {
    let mut thread = Thread::default();
    let (reply, invented) = (thread.say("agent", "Done"), thread::id(77));
    let short = |id: &str| id.to_owned().split_off(18);
    let cite = |id: &str| [entry("Reply", id, &["Done"]), format!("## Files\n\n> - `{id}` a.rs\n")];
    for seed in cite(&reply).into_iter().chain([entry("Reply", &short(&reply), &["Done"])]) {
        assert_eq!(strictly(&thread, &seed), Broken::new());
    }
    for seed in cite(&invented) {
        assert_eq!(strictly(&thread, &seed), only(Rule::R6, Some(&invented)));
    }
    assert_eq!(strictly(&thread, &entry("Reply", &short(&invented), &[])), only(Rule::R6, None));
    // Someone's own words may hold any id.
    let quoted = entry("Reply", &reply, &[&format!("- `{invented}`")]);
    assert_eq!(strictly(&thread, &quoted), Broken::new());
}

#[test]
fn a_seed_shows_nothing_as_open_that_is_not() {
    let mut thread = Thread::default();
    let (message, work) = (thread.say("agent", "Done"), thread.open("work", "Drop the table"));
    thread.push("agent", json!({"kind": "closed", "closes": work}));
    for (id, rule) in [(message, Rule::R6), (work, Rule::R1)] {
        let seed = entry("Work", &id, &["Drop the table"]);
        assert_eq!(strictly(&thread, &seed), only(rule, Some(&id)));
    }
}

#[test]
fn a_lapsed_item_is_named_or_counted_until_it_is_closed() {
    let mut thread = Thread::default();
    let [old, new] = [thread.open("work", "Add retries"), thread.open("finding", "CI fails")];
    for id in [&old, &new] {
        thread.push("system", json!({"kind": "lapsed", "lapses": id, "reason": "a commit"}));
    }
    let (named, show) = (format!("## Settled\n\n> - `{new}` CI fails\n\n"), "noloss items --all");
    let counted = [LeftOut::new("1 item", 0, show).of_lapsed(1)];
    let gate = |thread: &Thread, seed: &str, left_out| {
        thread.gate_seed(&thread.brief([]), seed, Mode::Strict, left_out)
    };

    assert_eq!(gate(&thread, &format!("{named}{show}"), &counted), Broken::new());
    assert_eq!(gate(&thread, show, &counted), only(Rule::R5, Some(&new)));
    assert_eq!(gate(&thread, &named, &counted), only(Rule::R1, Some(&old)));
    assert_eq!(thread.gate(&thread.brief([old.clone()])), only(Rule::R1, Some(&old)));
    thread.push("agent", json!({"kind": "closed", "closes": old}));
    assert_eq!(gate(&thread, &named, &[]), Broken::new());
}
