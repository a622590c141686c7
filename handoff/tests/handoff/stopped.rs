//! A request that was cut short stays in sight until something shows that it was taken up again.

use noloss_handoff::{Ended, Options, Standing, standing};
use noloss_ledger::{By, Draft};

use crate::desk::Desk;
use crate::standing::{REQUEST, limit, section};
use crate::transcript::Transcript;

fn at_work() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Add a CSV export.").write("csv.py").say("Added.").user(REQUEST).write("tax.py");
    talk
}

fn work(talk: &mut Transcript, calls: usize) -> &mut Transcript {
    (0..calls).fold(talk, |talk, _| talk.run("ls", Ok("")))
}

fn look(desk: &Desk) -> (Standing, String) {
    let seed = desk.hand_off(Options::MAX_BYTES).1;
    (standing(&desk.ledger, "main").unwrap(), section(&seed, "Where things stand").to_owned())
}

#[test]
fn an_answer_to_something_else_leaves_it_unfinished() {
    for (words, calls, reply, next) in [
        ("what time does the limit reset?", 0, "At three.", "carry on with it"),
        ("when can we continue?", 0, "At three.", "carry on with it"),
        ("run the tests", 1, "All pass.", "carry on with it"),
        ("how far did you get?", 1, "Half of the tax tables are moved.", "carry on with it"),
        ("Korjaa alatunniste.", 9, "Korjattu.", "ask whether to finish it"),
    ] {
        let crashed = (calls <= 1).then(at_work);
        for mut talk in crashed.into_iter().chain([limit(&mut at_work()).clone()]) {
            work(talk.user(words), calls).say(reply);
            for n in 0..4 {
                let (now, stands) = look(&Desk::with(&talk));
                assert_eq!(now.unfinished.unwrap().text, REQUEST, "{words}");
                for part in ["Request 2 may not be finished", next, REQUEST] {
                    assert!(stands.contains(part), "{stands}");
                }
                talk.user(&format!("Who wrote line {n} of the cart?")).say("Ann did.");
            }
        }
    }
}

#[test]
fn a_turn_that_resumes_it_finishes_it() {
    for (words, calls, reply) in [
        ("continue", 0, "Done."),
        ("my limit has reset, go on", 1, "Done."),
        (REQUEST, 1, "Done."),
        ("jatka siitä mihin jäit", 4, "The tax tables have left the checkout module."),
    ] {
        let mut talk = at_work();
        limit(&mut talk).user("what time does the limit reset?").say("At three.");
        let (now, stands) = look(&Desk::with(work(talk.user(words), calls).say(reply)));
        assert_eq!((now.task.unwrap().text.as_str(), now.unfinished), (REQUEST, None), "{words}");
        assert!(stands.contains("has been answered. Don't do it again."), "{stands}");
    }
}

#[test]
fn it_is_history_after_many_other_requests_or_if_it_broke_off_for_other_work() {
    let desk = Desk::with(work(at_work().user("Fix the footer."), 9).say("Fixed."));
    assert_eq!(look(&desk).0.unfinished, None);
    let mut talk = at_work();
    limit(&mut talk);
    (0..8).for_each(|n| _ = talk.user(&format!("Explain line {n} to me.")).say("It adds."));
    assert_eq!(look(&Desk::with(&talk)).0.unfinished, None);
}

#[test]
fn words_that_got_no_response_stand_beside_it() {
    let all =
        ["please pick up where you left off", "jatka siitä mihin jäit", "Keep the old names."];
    let mut talk = at_work();
    for (said, words) in all.iter().enumerate() {
        let (now, stands) = look(&Desk::with(limit(&mut talk).user(words)));
        assert_eq!((now.task.unwrap().text.as_str(), now.ended), (REQUEST, Some(Ended::Limit)));
        assert!(stands.contains(&format!("cut short\n> {REQUEST}")), "{stands}");
        assert!(all[..=said].iter().all(|words| stands.contains(words)), "{stands}");
    }
}

#[test]
fn a_note_changes_neither_the_task_nor_how_it_ended() {
    const NOTE: &str = "Use pnpm, not npm.";
    for (talk, ended) in [
        (limit(&mut at_work()).clone(), Ended::Limit),
        (at_work(), Ended::Unfinished),
        (Transcript::new("one").user(REQUEST).clone(), Ended::Unfinished),
    ] {
        let desk = Desk::with(&talk);
        let (mut writer, mut note) =
            (desk.ledger.write("main").unwrap(), Draft::message(By::User, NOTE));
        note.at = Some("2026-03-01T10:00:00Z".parse().unwrap());
        writer.append(note).unwrap();
        writer.commit().unwrap();
        let (now, stands) = look(&desk);
        assert_eq!((now.task.unwrap().text.as_str(), now.ended), (REQUEST, Some(ended)));
        assert!(stands.contains(&format!("said since\n> {NOTE}")), "{stands}");
        assert_eq!(stands.contains("hit your limit"), ended == Ended::Limit, "{stands}");

        let seed = desk.hand_off(Options::MAX_BYTES).1;
        desk.import(Transcript::new("two").user(&seed).write("tax.py").say("Done."));
        let now = look(&desk).0;
        assert_eq!((now.task.unwrap().text.as_str(), now.unfinished), (REQUEST, None));
        assert_eq!(now.ended, Some(Ended::Answered));
    }
}
