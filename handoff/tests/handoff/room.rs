//! Which of the assistant's words a seed carries when not all of them fit.

use crate::desk::Desk;
use crate::transcript::Transcript;

const FILLER: &str = "Moved some code from one module into another module.\n\n";

/// The seed of a conversation that goes on for long after its `start`.
fn seed_after(start: impl FnOnce(&mut Transcript) -> &mut Transcript) -> String {
    let mut talk = Transcript::new("one");
    start(talk.user("Fix the checkout."));
    for n in 0..30 {
        let request = format!(
            "Tidy module {n}, and take as much care over it as you took over each of those before it."
        );
        talk.user(&request).say(&format!("{}Module {n} is tidy.", FILLER.repeat(30)));
    }
    let (_, seed) = Desk::with(&talk).hand_off(14_000);
    assert!(seed.len() <= 14_000 && seed.contains("Module 29 is tidy."));
    seed
}

#[test]
fn an_old_message_that_does_not_fit_leaves_its_telling_sentences() {
    let caveat = "The payment client is a stub for now.";
    let seed = seed_after(|talk| talk.say(&format!("Here goes. {}{caveat}", FILLER.repeat(200))));
    assert!(
        seed.contains(&format!("in part\n> {caveat}\n")) && !seed.contains("Here goes."),
        "{seed}"
    );
}

#[test]
fn a_yes_comes_with_its_question_and_a_letter_with_the_choices() {
    let asking = format!(
        "{}A. Cents\n\nB. Floats\n\n{}Shall I go ahead?",
        FILLER.repeat(200),
        FILLER.repeat(5)
    );
    for (answer, has_choices) in [("yes", false), ("B, please", true)] {
        let seed = seed_after(|talk| talk.say(&asking).user(answer));
        assert!(seed.contains("Shall I go ahead?"));
        assert_eq!(seed.contains("B. Floats"), has_choices, "{answer}");
    }
}

#[test]
fn a_step_that_nothing_has_touched_for_long_shows_its_age() {
    let seed = seed_after(|talk| talk.plan(&[("Round the taxes", "pending")]));
    assert!(seed.contains("`, from 30 turns ago\n> Round the taxes"), "{seed}");
}
