//! Which thread a conversation joins, and what later imports, rewinds and forks do to it.

use noloss_engines::Registry;
use noloss_handoff::{Error, refresh};
use noloss_ledger::ItemKind::{Artifact, Question, Work};
use noloss_ledger::{Body, By, Draft, Opened};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

fn begun(session: &str, words: &str) -> Transcript {
    let mut talk = Transcript::new(session);
    talk.user(words).say("Looking.");
    talk
}

fn note(desk: &Desk, text: &str) {
    let mut writer = desk.ledger.write("main").unwrap();
    writer.append(Draft::open(By::User, Opened::new(Work, text))).unwrap();
    writer.commit().unwrap();
}

#[test]
fn the_first_conversation_joins_earlier_notes_and_the_next_gets_its_own_thread() {
    let desk = Desk::new();
    note(&desk, "Ask legal");
    assert_eq!(desk.import(&begun("one", "Fix the cart.")).thread, "main");
    assert_eq!(desk.import(&begun("two", "Write a poem.")).thread, "claude-two");
    assert_eq!(
        desk.import_to(&begun("three", "Fix the tax."), Some("main")).unwrap().thread,
        "main"
    );
    assert_eq!(desk.said("main"), ["Fix the cart.", "Fix the tax."]);
    assert_eq!(desk.open(Work), ["Ask legal"]);
}

#[test]
fn a_conversation_with_no_turn_of_the_users_changes_nothing() {
    let desk = Desk::new();
    let refused = desk.import_to(Transcript::new("one").say("Hello."), None);
    assert!(matches!(refused, Err(Error::NoUserTurn(_))), "{refused:?}");
    assert_eq!(desk.ledger.threads().unwrap(), []);
}

#[test]
fn nothing_new_writes_nothing() {
    let mut talk = begun("one", "Fix the cart.");
    let desk =
        Desk::with(talk.row(json!({"type": "hologram"})).say("Is shipping taxed in Norway?"));
    let before = (desk.events("main"), desk.ledger.conversations().unwrap());
    assert_eq!(desk.import(&talk).events, 0);
    assert_eq!((desk.events("main"), desk.ledger.conversations().unwrap()), before);
    let is_unknown = |body: &Body| matches!(body, Body::Context(context) if context.unknown);
    assert!(before.0.iter().any(|event| is_unknown(&event.body)));
}

#[test]
fn a_transcript_that_was_saved_anew_is_not_imported_twice() {
    let mut talk = begun("one", "Fix the cart.");
    let desk = Desk::with(talk.row(json!({"type": "hologram"})));
    let path = desk.save(&talk);
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace('\n', "\r\n")).unwrap();
    assert_eq!(refresh(&desk.ledger, &Registry::builtin(), "main").unwrap(), 0);
}

#[test]
fn a_refresh_reads_what_is_new_and_passes_over_a_deleted_transcript() {
    let (gone, mut live) = (begun("one", "Fix the cart."), begun("two", "Fix the tax."));
    let desk = Desk::with(&gone);
    desk.import_to(&live, Some("main")).unwrap();
    std::fs::remove_file(desk.save(&gone)).unwrap();
    desk.save(live.user("And the receipts."));
    assert_eq!(refresh(&desk.ledger, &Registry::builtin(), "main").unwrap(), 1);
    assert_eq!(desk.said("main").last().unwrap(), "And the receipts.");
}

#[test]
fn a_rewind_takes_back_words_and_closures_but_not_spend_files_or_notes() {
    let mut talk = begun("one", "Fix the cart.");
    talk.plan(&[("Round the taxes", "pending")]).user("Use floats.").write("floats.py");
    let desk =
        Desk::with(talk.plan(&[("Round the taxes", "completed"), ("Hide the drift", "pending")]));
    note(&desk, "Ask legal");
    let spent = desk.ledger.thread("main").unwrap().budget;

    desk.import(talk.rewind(1, "Use cents."));
    assert_eq!(desk.said("main"), ["Fix the cart.", "Use cents."]);
    assert_eq!(desk.open(Work), ["Round the taxes", "Ask legal"]);
    assert_eq!(desk.open(Artifact), ["floats.py"]);
    assert_eq!(desk.ledger.thread("main").unwrap().budget, spent);
}

#[test]
fn a_rewind_leaves_another_conversation_of_the_thread_alone() {
    let mut talk = begun("one", "Fix the cart.");
    let desk = Desk::with(&talk);
    desk.import_to(&begun("two", "Fix the tax."), Some("main")).unwrap();
    desk.import(talk.rewind(1, "Fix the basket."));
    assert_eq!(desk.said("main"), ["Fix the tax.", "Fix the basket."]);
}

#[test]
fn a_rewind_spares_the_step_that_another_conversation_took_up() {
    let mut talk = begun("one", "Fix the cart.");
    talk.user("Plan it.").plan(&[("Round the taxes", "pending"), ("Read up", "pending")]);
    let (desk, mut next) = (Desk::with(&talk), begun("two", "Go on."));
    desk.import_to(next.plan(&[("Round the taxes", "in_progress")]), Some("main")).unwrap();
    desk.import(talk.rewind(1, "Never mind."));
    assert_eq!(desk.open(Work), ["Round the taxes"]);
}

#[test]
fn a_branch_that_seemed_rewound_comes_back_when_it_goes_on() {
    let mut talk = begun("one", "Fix the cart.");
    let shared = talk.clone();
    talk.user("Never round up.").plan(&[("Round the taxes", "pending"), ("Read up", "pending")]);
    let first = talk.plan(&[("Round the taxes", "pending"), ("Read up", "completed")]).clone();
    let second = talk.back_to(&shared).user("Use cents.").say("Done.").clone();
    let desk = Desk::with(&talk);
    assert_eq!(desk.said("main"), ["Fix the cart.", "Use cents."]);

    talk.back_to(&first).user("Go on.").back_to(&second).user("And ship.");
    desk.import(&talk);
    let all = ["Fix the cart.", "Use cents.", "Never round up.", "Go on.", "And ship."];
    assert_eq!(desk.said("main"), all);
    assert_eq!(desk.open(Work), ["Round the taxes"]);
    assert_eq!(outcome(&desk, "main"), outcome(&Desk::with(&talk), "main"));
}

#[test]
fn a_fork_keeps_what_its_parent_rewound_afterwards() {
    let mut parent = begun("one", "Fix the cart.");
    let mut fork = parent.user("Use floats.").say("Done.").fork("two");
    let desk = Desk::with(parent.rewind(1, "Use cents."));
    desk.import(fork.user("Go on."));
    assert_eq!(desk.said("claude-two"), ["Fix the cart.", "Use floats.", "Go on."]);
}

#[test]
fn a_fork_starts_as_a_copy_of_the_thread_that_shares_most_with_it() {
    let mut parent = begun("one", "Fix the cart.");
    let desk = Desk::with(&parent);
    note(&desk, "Ask legal");
    let mut fork = parent.fork("two");
    desk.import(parent.user("Use floats."));

    let imported = desk.import(fork.user("Use cents.").say("Done."));
    assert_eq!((&*imported.thread, imported.forked_from.as_deref()), ("claude-two", Some("main")));
    assert_eq!(desk.said("claude-two"), ["Fix the cart.", "Use cents."]);
    assert_eq!(desk.items("claude-two"), desk.items("main"));
    assert_eq!(desk.said("main"), ["Fix the cart.", "Use floats."]);

    let imported = desk.import(fork.fork("three").user("And round up."));
    assert_eq!(imported.forked_from.as_deref(), Some("claude-two"));
}

#[test]
fn a_fork_settles_the_question_that_its_parent_ended_on() {
    let mut parent = begun("one", "Fix the cart.");
    let desk = Desk::with(parent.say("Want me to add coupons?"));
    desk.import(parent.fork("two").user("No."));
    assert_eq!((desk.items("claude-two"), desk.open(Question).len()), (vec![], 1));
}

#[test]
fn a_fork_counts_its_parents_running_total_once() {
    let total = |usd: f64| json!({"type": "cost-state", "startTime": 1, "totalCostUSD": usd});
    let mut parent = begun("one", "Fix the cart.");
    let mut fork = parent.fork("two");
    let desk = Desk::with(parent.row(total(0.5)));
    desk.import(fork.user("Go on.").say("Done.").row(total(0.75)));
    let spent = |thread| {
        let money = desk.events(thread).into_iter().filter_map(|event| match event.body {
            Body::Spent(spend) => spend.micro_usd,
            _ => None,
        });
        money.sum::<u64>()
    };
    assert_eq!([spent("main"), spent("claude-two")], [500_000, 750_000]);
}

type Move = fn(&mut Transcript) -> &mut Transcript;

const MOVES: &[Move] = &[
    |talk| talk.user("Rename the orders table."),
    |talk| talk.user("yes"),
    |talk| talk.user("Refunds go to store credit."),
    |talk| talk.rewind(1, "Start again from here."),
    |talk| talk.rewind(2, "yes"),
    |talk| talk.say("Should refunds go to the card or to store credit?"),
    |talk| talk.say("Want me to add coupons?"),
    |talk| talk.say("I chose integer cents. The refund test still fails."),
    |talk| talk.say("Remaining:\n- Round the taxes\n- Email the receipts"),
    |talk| talk.say("Next steps:\n- Email the receipts\n- Watch the pipeline"),
    |talk| talk.say("Fixed the refund test. Added the receipts email."),
    |talk| talk.plan(&[("Round the taxes", "pending"), ("Add the cart table", "in_progress")]),
    |talk| talk.plan(&[("Add the cart table", "completed")]),
    |talk| talk.refused_plan(&[("Round the taxes", "completed"), ("Drop the cart", "pending")]),
    |talk| talk.call("TaskUpdate", json!({"taskId": "1", "subject": "Fax"})).result(Err("no")),
    |talk| talk.ask("Drop the cart?").result(Err("InputValidationError")),
    |talk| talk.add_task(1, "Email the receipts"),
    |talk| talk.set_task(1, "completed"),
    |talk| talk.ask("Keep guest checkout?"),
    |talk| talk.ask("Keep guest checkout?").answer("Keep guest checkout?", "No"),
    |talk| talk.run("pytest test_tax.py", Err("1 failed")),
    |talk| talk.run("pytest", Ok("passed")),
    |talk| talk.run("git push", Err("rejected")),
    |talk| talk.call("Bash", json!({"command": "./migrate up"})),
    |talk| talk.write("cart.py"),
    |talk| talk.run("git commit -am Cart", Ok("")),
    |talk| talk.run("pytest | tail", Ok("2 passed")),
    |talk| talk.call("mcp__shop__refund", json!({})).result(Err("timeout")),
];

fn outcome(desk: &Desk, thread: &str) -> impl PartialEq + std::fmt::Debug + use<> {
    let mut items: Vec<_> =
        desk.items(thread).into_iter().map(|item| (item.kind, item.text, item.why)).collect();
    items.sort();
    (items, desk.said(thread), desk.ledger.thread(thread).unwrap().budget)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_transcript_read_in_several_goes_ends_as_one_read_does(
        moves in prop::collection::vec(select((0..MOVES.len()).collect::<Vec<_>>()), 1..25),
        stops in prop::collection::vec(any::<Index>(), 1..12),
    ) {
        let mut talk = begun("one", "Fix the cart.");
        for each in moves {
            MOVES[each](&mut talk);
        }
        let mut stops: Vec<_> = stops.iter().map(|stop| 1 + stop.index(talk.rows())).collect();
        stops.sort_unstable();
        let desk = Desk::new();
        for rows in stops.into_iter().chain([talk.rows()]) {
            desk.import(&talk.first(rows));
        }
        prop_assert_eq!(outcome(&desk, "main"), outcome(&Desk::with(&talk), "main"));
    }
}
