//! A secret that is found once in a conversation is redacted wherever it comes again.

use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

const SECRET: &str = "Harbor#2417";

/// Imports a conversation whole, and then row by row, and gives all that each ledger holds of it.
fn stored(talk: &Transcript) -> [String; 2] {
    let stepwise = Desk::new();
    for rows in 1..=talk.rows() {
        stepwise.import(&talk.first(rows));
    }
    [Desk::with(talk), stepwise].map(|desk| {
        let saved = desk.ledger.conversations_of(&desk.ledger.thread("main").unwrap()).unwrap();
        format!("{:?} {saved:?}", desk.events("main"))
    })
}

fn uses_it(talk: &mut Transcript) {
    talk.call("type_text", json!({"element": "Field 2", "text": SECRET}))
        .result(Err(&format!("Error: could not type {SECRET}")))
        .plan(&[(&format!("Try {SECRET} again"), "pending")])
        .say(&format!("I got in with `{SECRET}`. Should I keep {SECRET}?"));
}

#[test]
fn repeats_are_redacted_however_the_imports_fall() {
    let begun = || Transcript::new("one").user("Check the admin page.").clone();
    let openings = [
        begun().user(&format!("The admin password is {SECRET}")).clone(),
        begun().say("What's the admin password?").user(SECRET).clone(),
        begun().ask("Admin password?").answer("Admin password?", SECRET).clone(),
        begun().run("cat .env", Ok(&format!("ADMIN_PASSWORD={SECRET}"))).clone(),
    ];
    for mut talk in openings {
        talk.say("Thanks.").user("The wifi password is Copper#9921").say("Noted.").user("Go on.");
        uses_it(talk.say("Joining with Copper#9921."));
        for held in stored(&talk) {
            assert!(held.contains("I got in with `[redacted:password]`"), "{held}");
            assert!(!held.contains(SECRET) && !held.contains("Copper#9921"), "{held}");
        }
    }
}

#[test]
fn a_reply_to_another_question_stays() {
    let mut talk = Transcript::new("one");
    talk.user("Fix it.")
        .say("What's the password?")
        .user("Later.")
        .say("Which ticket?")
        .user(SECRET);
    assert!(stored(&talk).iter().all(|held| held.contains(SECRET)));
}

#[test]
fn one_conversations_secret_is_not_looked_for_in_another() {
    let desk = Desk::with(Transcript::new("one").user(&format!("The password is {SECRET}")));
    let thread = desk.import(Transcript::new("two").user(SECRET)).thread;
    assert_eq!(desk.said(&thread), [SECRET]);
}
