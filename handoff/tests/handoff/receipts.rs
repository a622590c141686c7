//! A seed met again: the successor joins the thread, and delivery is judged.

use noloss_engines::Escaping;
use noloss_handoff::{Handoff, Options, record_receipt};
use noloss_ledger::Delivery::{self, Delivered, Partial};
use noloss_ledger::ItemKind::{Question, Work};
use noloss_ledger::gate::Gate;
use noloss_ledger::{Id, Rule};
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

const WORDS: &str = "Mail @billing when $TOTAL is off.";

fn first() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user(WORDS).add_task(1, "Round the taxes").add_task(2, "Email the receipts");
    talk.ask("Keep guest checkout?");
    talk
}

fn seed(desk: &Desk) -> (Id, String) {
    let (handoff, seed) = desk.hand_off(Options::MAX_BYTES);
    (handoff.id, seed)
}

fn handed_off() -> (Desk, Id, String) {
    let desk = Desk::with(&first());
    let (id, seed) = seed(&desk);
    (desk, id, seed)
}

fn deliveries(desk: &Desk, id: Id) -> Vec<Delivery> {
    let events = desk.ledger.gate_events_about(&id.to_string()).unwrap().into_iter();
    events
        .filter_map(
            |(_, event)| {
                if let Gate::Receipt(got) = event.body { Some(got.delivery) } else { None }
            },
        )
        .collect()
}

#[test]
fn a_successor_joins_the_thread_and_only_the_words_around_its_seed_are_the_users() {
    for escaping in Escaping::ALL {
        let (desk, id, seed) = handed_off();
        let prompt = format!("Here: {}Start with taxes.", escaping.apply(&seed));
        let imported =
            desk.import_to(Transcript::new("two").user(&prompt), Some("elsewhere")).unwrap();
        assert_eq!(imported.thread, "main");
        assert_eq!(desk.said("main"), [WORDS, "Here:\n\nStart with taxes."]);
        assert_eq!(deliveries(&desk, id), [Delivered]);
    }
}

#[test]
fn a_cut_seed_is_partial_and_names_what_is_missing() {
    let (desk, _, seed) = handed_off();
    let lost = desk.items("main").into_iter().find(|item| item.kind == Question).unwrap();
    let (cut, _) = seed.rsplit_once("guest checkout?").unwrap();
    let imported = desk.import(Transcript::new("two").user(&format!("{cut}\nStart with taxes.")));

    let receipt = &imported.receipts[0];
    assert_eq!(receipt.delivery, Partial);
    assert!(
        receipt.violations.iter().any(|each| (each.rule, each.item) == (Rule::R2, Some(lost.id)))
    );
    assert_eq!(desk.said("main"), [WORDS, "Start with taxes."]);
}

#[test]
fn parts_may_come_in_any_order_and_over_two_imports() {
    let (desk, id, seed) = handed_off();
    let (head, tail) = seed.split_at(seed.find("> Round the taxes").unwrap());
    let part = |n, text| {
        let content =
            format!("[noloss seed {id} part {n}/2]\n{text}[noloss seed {id} part {n}/2 ends]");
        json!({"type": "attachment", "attachment": {"type": "hook_additional_context", "content": [content]}})
    };
    let mut successor = Transcript::new("two");
    desk.import(successor.row(part(2, tail)).user("Go on."));
    desk.import(successor.row(part(1, head)));
    assert_eq!(deliveries(&desk, id), [Partial, Delivered]);
}

#[test]
fn a_custom_engines_receipt_is_recorded_once_for_each_result() {
    let (desk, id, seed) = handed_off();
    let garbled = seed.replace("Round the taxes", "Round the");
    for received in [&garbled, &garbled, &seed.replace('\n', "\r\n"), &seed] {
        record_receipt(&desk.ledger, id, received).unwrap();
    }
    assert_eq!(deliveries(&desk, id), [Partial, Delivered]);
    assert_eq!(
        record_receipt(&desk.ledger, desk.ledger.mint(), &seed).unwrap_err().code(),
        "no_seed"
    );
}

#[test]
fn a_second_receiver_forks_at_the_handoff() {
    let (desk, _, seed) = handed_off();
    desk.import(Transcript::new("two").user(&seed).user("Use floats."));
    let imported = desk.import(Transcript::new("three").user(&seed).user("Use cents."));
    assert_eq!(
        (imported.forked_from.as_deref(), imported.receipts[0].delivery),
        (Some("main"), Delivered)
    );
    assert_eq!(desk.said(&imported.thread), [WORDS, "Use cents."]);
}

#[test]
fn a_seed_that_its_own_conversation_has_received_gives_the_next_receiver_a_copy() {
    let (desk, _, seed) = handed_off();
    desk.import(first().user(&seed).user("Use floats."));
    let imported = desk.import(Transcript::new("two").user(&seed).user("Use cents."));
    assert_eq!(desk.said("main"), [WORDS, "Use floats."]);
    assert_eq!(desk.said(&imported.thread), [WORDS, "Use cents."]);
}

#[test]
fn a_seed_that_is_unknown_quoted_or_another_threads_stays_the_users_paste() {
    let (desk, _, seed) = handed_off();
    assert_eq!(Desk::with(Transcript::new("two").user(&seed)).said("main"), [seed.as_str()]);

    let quoted: String = seed.lines().map(|line| format!("> {line}\n")).collect();
    let mut other = Transcript::new("two");
    let thread = desk.import(other.user(&quoted)).thread;
    assert_eq!(desk.import(other.user(&seed)).receipts, []);
    assert_eq!(desk.said(&thread), [quoted, seed]);
}

#[test]
fn a_successors_plan_and_questions_continue_the_items_that_it_was_given() {
    let (desk, _, seed) = handed_off();
    let given = desk.items("main");
    let mut successor = Transcript::new("two");
    successor.user(&seed).add_task(1, "Email the receipts.").ask("Keep guest checkout?");
    desk.import(&successor);
    assert_eq!(desk.items("main"), given);

    desk.import(successor.answer("Keep guest checkout?", "No").set_task(1, "completed"));
    assert_eq!(
        (desk.open(Work), desk.open(Question)),
        (vec!["Round the taxes".to_owned()], vec![])
    );
}

#[test]
fn a_piece_of_a_seed_that_has_arrived_whole_is_no_loss() {
    let (desk, id, seed) = handed_off();
    let mut successor = Transcript::new("two");
    desk.import(successor.user(&seed));
    let pointer = format!(
        "[noloss seed {id} begins]\nThe message above is the whole seed. Carry on from it.\n[noloss seed {id} ends]"
    );
    for again in [pointer.as_str(), seed.split_once("Round the taxes").unwrap().0] {
        assert_eq!(desk.import(successor.user(again)).receipts, []);
    }
    assert_eq!((deliveries(&desk, id), desk.said("main")), (vec![Delivered], vec![WORDS.into()]));
}

#[test]
fn another_receivers_cut_copy_is_recorded_and_the_handoff_stays_delivered() {
    let (desk, id, seed) = handed_off();
    desk.import(Transcript::new("two").user(&seed));
    let (cut, _) = seed.split_once("Round the taxes").unwrap();
    assert_eq!(desk.import(Transcript::new("three").user(cut)).receipts[0].delivery, Partial);
    assert_eq!(deliveries(&desk, id), [Delivered, Partial]);
    let handoff = Handoff::load(&desk.ledger, id).unwrap();
    assert_eq!((handoff.delivery, handoff.missing), (Delivered, vec![]));
}

#[test]
fn lines_typed_inside_a_seed_are_the_users() {
    for escaping in Escaping::ALL {
        for is_cut in [false, true] {
            let (desk, id, seed) = handed_off();
            let seed = if is_cut { seed.rsplit_once("[noloss seed").unwrap().0 } else { &seed };
            let prompt = escaping
                .apply(seed)
                .replacen("## Open items", "Use cents.\n\nNo floats.\n## Open items", 1)
                .replacen("> Round the taxes\n", "> Round the taxes\ntaxes\n", 1)
                .replacen("> Email the receipts", "> Email the receipts to Ann", 1);
            desk.import(Transcript::new("two").user(&prompt));
            let typed = "Use cents.\n\nNo floats.\n\ntaxes\n\n> Email the receipts to Ann";
            assert_eq!(desk.said("main"), [WORDS, typed]);
            assert_eq!(deliveries(&desk, id).len(), 1);
        }
    }
}

#[test]
fn what_an_engine_does_to_a_seed_is_not_the_users() {
    let changes: [fn(&str) -> String; 6] = [
        |seed| seed.replace('\n', " \r\n  "),
        |seed| seed.replace("\n\n", "\n").replace(" the ", "\nthe "),
        |seed| seed.replace("Round the taxes", "Rou…12 tokens truncated…xes"),
        |seed| seed.replace("> Round the taxes", "... [3 lines truncated] ..."),
        |seed| seed.replace("> Round the taxes\n", ""),
        |seed| {
            let legend = Escaping::AtSign.legend().unwrap();
            Escaping::AtSign.apply(seed).replacen('\n', &format!("\n{legend}\n"), 1)
        },
    ];
    for change in changes {
        let (desk, _, seed) = handed_off();
        desk.import(Transcript::new("two").user(&change(&seed)));
        assert_eq!(desk.said("main"), [WORDS]);
    }
}
