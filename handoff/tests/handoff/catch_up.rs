//! A conversation that is resumed gets what it hasn't seen, and nothing that it has.

use noloss_handoff::{Handoff, Options, Trigger, floor_brief, hand_off, verify_thread};
use noloss_ledger::{Delivery, Rule};
use noloss_verifier::Seed;
use serde_json::json;

use crate::bundles::assert_verifies;
use crate::desk::Desk;
use crate::transcript::Transcript;

const RULE: &str = "From now on, log no card numbers.";

fn order(n: usize) -> String {
    format!(
        "Rename column {n} of the orders table, so that it matches the billing export's header."
    )
}

fn work(talk: &mut Transcript, n: usize) -> &mut Transcript {
    let details = format!("Its view and its index in region {n} follow it. ").repeat(12);
    talk.user(&order(n))
        .run("make migrate", Ok(""))
        .say(&format!("Column {n} is renamed. {details}"))
}

fn catch_up(desk: &Desk, session: &str) -> (Handoff, String) {
    let mut options = Options::new("main", "claude", desk.folder.path());
    options.trigger =
        Trigger::Resume { session: session.into(), changed_files: vec!["log.py".into()] };
    let handoff = hand_off(&desk.ledger, &options).unwrap();
    let seed = handoff.seed_text(&desk.ledger).unwrap();
    (handoff, seed)
}

/// A long conversation at home, and a short one that took over from it.
fn away() -> (Desk, Transcript, Transcript) {
    let (mut home, mut away) = (Transcript::new("home"), Transcript::new("away"));
    (0..30).fold(home.user("Build the shop.").add_task(1, "Write the runbook"), work);
    let desk = Desk::with(&home);
    desk.import(
        away.user(&desk.hand_off(Options::MAX_BYTES).1)
            .user(RULE)
            .write("log.py")
            .say("They are masked."),
    );
    (desk, home, away)
}

#[test]
fn after_a_short_absence_it_is_under_a_quarter_of_the_whole_seed() {
    let (desk, ..) = away();
    let (whole, (handoff, seed)) = (desk.hand_off(Options::MAX_BYTES).1, catch_up(&desk, "home"));
    assert!(seed.len() * 4 < whole.len(), "{} of {}", seed.len(), whole.len());
    for news in
        [RULE, "They are masked.", "Write the runbook", "meanwhile** (read them again)\n> log.py"]
    {
        assert!(seed.contains(news), "{news}: {seed}");
    }
    assert!(!seed.contains("olumn") && !seed.contains("Build the shop"), "{seed}");
    assert_eq!(handoff.resumes.as_deref(), Some("home"));
    assert_verifies(&desk.ledger, &handoff);
}

#[test]
fn ten_round_trips_repeat_nothing() {
    let (desk, home, away) = away();
    let mut sides = [("home", home), ("away", away)];
    for n in 100..120 {
        let (session, talk) = &mut sides[n % 2];
        let (_, seed) = catch_up(&desk, session);
        let carried: Vec<_> = (0..120).filter(|n| seed.contains(&format!("olumn {n} "))).collect();
        assert_eq!(carried, (100..n).last().as_slice(), "{seed}");
        assert_eq!(seed.contains(RULE), n == 100);
        assert_eq!(
            desk.import(work(talk.user(&seed), n)).receipts[0].delivery,
            Delivery::Delivered
        );
    }
}

#[test]
fn it_fails_the_gate_without_one_unseen_message() {
    let (desk, ..) = away();
    let (handoff, seed) = catch_up(&desk, "home");
    let broken = |text: &str| {
        let seed =
            Seed::new(text, handoff.mode, &handoff.left_out).resuming("claude", Some("home"));
        let (thread, brief) =
            (desk.ledger.thread("main").unwrap(), floor_brief(&desk.ledger, "main").unwrap());
        let verdict = verify_thread(&desk.ledger, &thread, &brief, Some(seed)).unwrap();
        verdict
            .violations
            .into_iter()
            .map(|it| (it.rule, it.detail.contains(RULE)))
            .collect::<Vec<_>>()
    };
    assert_eq!(broken(&seed), []);
    assert_eq!(broken(&seed.replace(RULE, "")), [(Rule::R9, true)]);
}

#[test]
fn what_was_compacted_away_is_sent_again() {
    let (desk, mut home, _) = away();
    home.user(&catch_up(&desk, "home").1).say("Noted.");
    desk.import(home.row(json!({"type": "system", "subtype": "compact_boundary"})).row(json!({
        "type": "user", "isCompactSummary": true, "message": {"role": "user", "content": "A shop exists."},
    })));
    let (_, seed) = catch_up(&desk, "home");
    assert!(seed.contains(RULE) && (0..30).all(|n| seed.contains(&order(n))), "{seed}");
}

#[test]
fn in_any_other_conversation_it_is_a_partial_delivery() {
    let (desk, ..) = away();
    let imported = desk.import(Transcript::new("third").user(&catch_up(&desk, "home").1));
    assert_eq!(imported.receipts[0].delivery, Delivery::Partial);
}
