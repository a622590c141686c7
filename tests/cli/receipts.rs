//! Receipts and return trips.

use serde_json::{Value, json};

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Sandbox, column, text};

const WORDS: &str = "Fix the checkout, and leave legacy/ alone.";

/// A project whose Claude Code conversation has been handed off, the handoff's id and its seed.
fn handed_off() -> (Sandbox, String, String) {
    let (sandbox, mut talk) = (Sandbox::new(), Transcript::new("one"));
    talk.user(WORDS).plan(&[("Round the taxes", "in_progress"), ("Email the receipts", "pending")]);
    talk.write("cart.py").run("pytest", Err("1 failed"));
    sandbox.claude(talk.say("I chose integer cents. Should refunds go to the card or to credit?"));
    let (handoff, seed) = sandbox.handoff(&[]);
    (sandbox, text(&handoff["id"]), seed)
}

fn deliveries(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.json(&["handoffs"]), "delivery")
}

fn losses(sandbox: &Sandbox) -> Value {
    sandbox.json(&["audit", "--by", "rule"])
}

#[test]
fn a_successor_is_found_and_joins_the_thread_and_closes_by_a_line() {
    let (sandbox, _, seed) = handed_off();
    assert_eq!(deliveries(&sandbox), ["pending"]);
    let taxes = text(&sandbox.json(&["items"])[0]["id"]);
    sandbox.codex(Rollout::new(1).user(&seed).say(&format!("closes: {taxes} per line")));

    assert_eq!(deliveries(&sandbox), ["delivered"]);
    assert_eq!(sandbox.said("main"), [WORDS]);
    let (_, next) = sandbox.handoff(&[]);
    let (_, closed) = next.split_once("## Closed items").unwrap();
    assert!(closed.contains("Round the taxes (per line)"), "{next}");
}

#[test]
fn a_seed_put_into_a_codex_thread_is_delivered_whenever_the_prompt_after_it_is_read() {
    for read_between in [false, true] {
        let ((sandbox, id, seed), mut rollout) = (handed_off(), Rollout::new(1));
        sandbox.codex(rollout.inject(&seed));
        if read_between {
            sandbox.run(&["import"]).ok();
        }
        let prompt = format!(
            "[noloss seed {id} begins]\nThe message above is the whole seed. Carry on from it.\n[noloss seed {id} ends]"
        );
        sandbox.codex(rollout.user(&prompt));
        assert!(!sandbox.run(&["import"]).ok().contains("partial"));
        assert_eq!((deliveries(&sandbox), losses(&sandbox)), (vec!["delivered".into()], json!([])));
        assert_eq!(sandbox.said("main"), [WORDS]);
    }
}

#[test]
fn a_cut_seed_is_partial_and_counts_in_the_audit_and_never_undoes_a_delivery() {
    let (sandbox, id, seed) = handed_off();
    let cut = seed.replace("Email the receipts", "");
    let ran = sandbox.run_with(&["receipt", &id, "-"], &cut);
    assert!(ran.status == 1 && ran.stdout.contains("Email the receipts"), "{ran:?}");
    assert_eq!(deliveries(&sandbox), ["partial"]);
    assert_eq!(column(&losses(&sandbox), "rule"), ["R1"]);

    sandbox.write("got.txt", format!("\u{feff}{}", seed.replace('\n', "\r\n")));
    sandbox.run(&["receipt", &id, "got.txt"]).ok();
    assert_eq!(sandbox.run_with(&["receipt", &id, "-"], "").status, 1);
    assert_eq!(deliveries(&sandbox), ["delivered"]);
}

#[test]
fn a_receipt_for_no_handoff_or_from_no_file_is_refused() {
    let (sandbox, id, seed) = handed_off();
    sandbox.run_with(&["receipt", "ZZZZZZZZ", "-"], &seed).refused(&["ZZZZZZZZ"]);
    sandbox.run(&["receipt", &id, "got.txt"]).refused(&["got.txt"]);
    assert_eq!(deliveries(&sandbox), ["pending"]);
}

#[test]
fn ten_round_trips_lose_no_item_and_grow_the_seed_only_by_what_was_said() {
    /// The lines that give a request and a reply their speakers, numbers and status.
    const TITLES_BYTES: usize = 150;
    const REPLY: &str = "It is fine.";
    let (sandbox, _, mut seed) = handed_off();
    let (given, mut said) = (sandbox.json(&["items"]), vec![WORDS.to_owned()]);
    assert_eq!(given.as_array().unwrap().len(), 6);

    for leg in 0..20 {
        let request = format!("Look at order 10{leg} in the shop.");
        let (path, to) = if leg % 2 == 0 {
            (sandbox.codex(Rollout::new(leg).user(&seed).user(&request).say(REPLY)), "claude")
        } else {
            let mut talk = Transcript::new(&format!("leg-{leg}"));
            (sandbox.claude(talk.user(&seed).user(&request).say(REPLY)), "codex")
        };
        let handoff = sandbox.json(&["handoff", "--from", path.to_str().unwrap(), "--to", to]);
        let next = sandbox.read(text(&handoff["seed"]));
        // At first the section on where things stand grows too, to take in the last few turns.
        let most = seed.len() + request.len() + REPLY.len() + TITLES_BYTES;
        assert!(leg < 4 || next.len() <= most, "{next}");
        said.push(request);
        seed = next;
    }

    assert_eq!((sandbox.json(&["items"]), sandbox.said("main")), (given.clone(), said.clone()));
    let wanted = [column(&given, "id"), column(&given, "text"), said].concat();
    assert!(wanted.iter().all(|each| seed.contains(each)), "{seed}");
    assert_eq!(deliveries(&sandbox).iter().filter(|each| *each == "delivered").count(), 20);
}
