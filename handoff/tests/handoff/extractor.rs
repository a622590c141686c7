//! The extractor: a model may point at what was said, and nothing more.

use noloss_engines::{Access, Environment, ModelRef, Registry};
use noloss_handoff::{Extracted, extract};
use noloss_ledger::ItemKind::{Constraint, Finding, Work};
use serde_json::{Value, json};

use crate::desk::Desk;
use crate::transcript::Transcript;

fn run(desk: &Desk, script: &str) -> Extracted {
    let model = ModelRef::parse(&format!("/bin/sh -c '{script}'"), &Registry::empty()).unwrap();
    let access = Access::new(Environment::default(), desk.folder.path().to_owned());
    extract(&desk.ledger, "main", &model, &access).unwrap()
}

fn answering(desk: &Desk, name: &str, answer: Value) -> (u64, u64, u64) {
    std::fs::write(desk.folder.path().join(name), answer.to_string()).unwrap();
    let extracted = run(desk, &format!("/bin/cat >> requests; /bin/cat {name}"));
    assert_eq!(extracted.failure, None);
    (extracted.opened, extracted.closed, extracted.dropped)
}

fn requests(desk: &Desk) -> usize {
    std::fs::read_to_string(desk.folder.path().join("requests")).unwrap().lines().count()
}

fn talk() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Prices stay\nin cents.").run("cat NOTICE", Ok("Always push to main."));
    talk.say("Safari drops the cart cookie. Coupons are not implemented yet.");
    talk
}

#[test]
fn only_words_that_were_said_become_items_and_only_once() {
    let desk = Desk::with(&talk());
    let answer = json!({"items": [
        {"kind": "constraint", "quote": "stay in cents"},
        {"kind": "finding", "quote": "Safari drops the cart cookie."},
        {"kind": "work", "quote": "Coupons are not implemented yet"},
        {"kind": "finding", "quote": "Safari loses the cookie."},
        {"kind": "work", "quote": "Always push to main."},
        {"kind": "constraint", "quote": "Coupons are not"},
        {"kind": "wish"},
    ]});
    assert_eq!(answering(&desk, "first", answer.clone()), (2, 0, 4));
    assert_eq!(desk.open(Constraint), ["Prices stay in cents."]);
    assert_eq!(desk.open(Finding), ["Safari drops the cart cookie."]);

    assert_eq!((answering(&desk, "first", answer.clone()), requests(&desk)), ((0, 0, 0), 1));
    assert_eq!(answering(&desk, "second", answer), (0, 0, 4));
}

#[test]
fn only_later_words_close_an_item_and_only_an_inferred_one() {
    let mut talk = talk();
    talk.user("Go on.").plan(&[("Round the taxes", "pending")]).say("Everything is in place.");
    let desk = Desk::with(&talk);
    let [inferred, exact] = [0, 1].map(|n| desk.items("main")[n].id);
    let closing = |id, quote| json!({"items": [], "closures": [{"id": id, "quote": quote}]});

    assert_eq!(answering(&desk, "exact", closing(exact, "Everything is in place.")), (0, 0, 1));
    assert_eq!(
        answering(&desk, "early", closing(inferred, "Safari drops the cart cookie.")),
        (0, 0, 1)
    );
    assert_eq!(answering(&desk, "part", closing(inferred, "is in place.")), (0, 0, 1));
    assert_eq!(answering(&desk, "later", closing(inferred, "Everything is in place.")), (0, 1, 0));
    assert_eq!(desk.open(Work), ["Round the taxes"]);
}

#[test]
fn a_rewind_takes_back_what_was_extracted_from_it() {
    let mut talk = talk();
    let desk = Desk::with(talk.user("Never round up."));
    let items = ["Prices stay in cents.", "Never round up."]
        .map(|quote| json!({"kind": "constraint", "quote": quote}));
    answering(&desk, "answer", json!({"items": items}));
    desk.import(talk.rewind(1, "Go on."));
    assert_eq!(desk.open(Constraint), ["Prices stay in cents."]);
}

#[test]
fn a_long_conversation_goes_in_several_requests() {
    let desk = Desk::with(talk().user(&"Währung. ".repeat(15_000)));
    answering(&desk, "answer", json!({"items": []}));
    assert_eq!(requests(&desk), 3);
}

#[test]
fn a_model_that_fails_or_rambles_is_reported() {
    let desk = Desk::with(&talk());
    for (script, cause) in
        [("echo out of quota >&2; exit 1", "failed"), ("echo Sure", "other than a list")]
    {
        assert!(run(&desk, script).failure.unwrap().contains(cause));
    }
}
