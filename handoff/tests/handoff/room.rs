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
    let (_, seed) = Desk::with(&talk).hand_off(16_000);
    assert!(seed.len() <= 16_000 && seed.contains("Module 29 is tidy."));
    seed
}

#[test]
fn an_old_message_that_does_not_fit_leaves_its_telling_sentences() {
    let caveat = "The payment client is a stub for now.";
    let seed = seed_after(|talk| talk.say(&format!("Here goes. {}{caveat}", FILLER.repeat(200))));
    assert!(seed.contains(&format!("`)\n> {caveat}\n")) && !seed.contains("Here goes."), "{seed}");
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

#[test]
fn a_caveat_is_told_once_and_found_by_its_place_in_a_language_without_cues() {
    let (caveat, finnish) =
        ("The payment client is a stub for now.", "Hyvitykset puuttuvat vielä.");
    let seed = seed_after(|talk| {
        for (n, end) in [caveat, caveat, finnish].into_iter().enumerate() {
            talk.say(&format!("Part {n}. {}{end}", FILLER.repeat(200)));
            talk.user(&format!("Take part {n} further. {}", FILLER.repeat(2)));
        }
        talk
    });
    assert_eq!([caveat, finnish].map(|end| seed.matches(end).count()), [1, 1], "{seed}");
}

#[test]
fn narration_is_left_out_and_an_unfinished_turn_shows_its_last_calls() {
    let mut talk = Transcript::new("one");
    talk.user("Fix the cart.")
        .say("Good point. Let me look at the totals:")
        .run("cat cart.py", Ok(""));
    talk.say("The total is rounded twice.").write("cart.py").say("Fixed.");
    talk.user("Ship it.").run("git commit -am totals", Ok("")).user("continue");
    let (_, seed) = Desk::with(&talk).hand_off(14_000);
    let shown = ["Let me look", "rounded twice", "cat cart.py", "> - Bash git commit -am totals"];
    assert_eq!(shown.map(|text| seed.contains(text)), [false, true, false, true], "{seed}");
}

#[test]
fn a_specification_past_the_budget_arrives_whole_with_the_last_reply() {
    let specification = "The cart must keep its totals in cents.\n".repeat(400);
    let seed = Desk::with(Transcript::new("one").user(&specification).say("Half of it is built."))
        .hand_off(9000)
        .1;
    assert!(seed.contains(&format!("\n> {}", specification.trim_end().replace('\n', "\n> "))));
    assert!(seed.contains("Half of it is built."));
}

#[test]
fn an_early_letter_keeps_its_choices_when_many_a_yes_follows() {
    let seed = seed_after(|talk| {
        talk.say("A. Cents\n\nB. Floats\n\nWhich one?").user("B");
        (0..12).fold(talk, |talk, n| {
            talk.say(&format!("Shall I {}in module {n}?", "move some code ".repeat(70))).user("yes")
        })
    });
    assert!(seed.contains("B. Floats"), "{seed}");
}

#[test]
fn an_order_that_was_carried_out_keeps_its_reply_at_any_budget() {
    let mut talk = Transcript::new("one");
    for n in 0..30 {
        talk.user(&format!("Drop the staging table number {n}, and reload it."))
            .run("psql", Ok(""));
        talk.say(&format!(
            "I dropped table {n}, and reloaded it from last night's dump. {}",
            FILLER.repeat(30)
        ));
    }
    let (_, seed) = Desk::with(&talk).hand_off(1);
    assert!((0..30).all(|n| seed.contains(&format!("I dropped table {n},"))), "{seed}");
    assert!(seed.len() < 12_000);
}

#[test]
fn conclusions_keep_a_share_when_the_users_words_fill_the_budget_and_a_repeat_is_carried_once() {
    let (mut talk, template) =
        (Transcript::new("one"), "Follow the house style in all things.\n".repeat(400));
    for n in 0..6 {
        talk.user(&template)
            .say(&format!("Conclusion {n}."))
            .user(&format!("And part {n}, as we said before?"))
            .say("Yes.");
    }
    let (_, seed) =
        Desk::with(talk.user("Thanks, that is all for today.").say("Bye.")).hand_off(12_000);
    assert!((0..6).all(|n| seed.contains(&format!("Conclusion {n}."))), "{seed}");
    assert!(seed.contains("(said 6 times)") && seed.len() < 24_000, "{}", seed.len());
}
