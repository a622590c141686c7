//! What the first sections of a seed say of the work.

use noloss_handoff::{
    Ended, Options, Trigger, hand_off, handoffs, preview, record_receipt, standing,
};
use noloss_ledger::{By, Draft, ItemKind, Mode, Opened, Status};
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

pub(crate) const REQUEST: &str = "Move the tax tables out of the checkout module.";

/// The text under a heading, up to the next of its level.
pub(crate) fn section<'a>(seed: &'a str, heading: &str) -> &'a str {
    let (_, rest) = seed.split_once(&format!("\n## {heading}\n")).unwrap_or_default();
    rest.split("\n## ").next().unwrap()
}

fn seed(talk: &Transcript) -> String {
    Desk::with(talk).hand_off(Options::MAX_BYTES).1
}

pub(crate) fn limit(talk: &mut Transcript) -> &mut Transcript {
    let message = json!({"role": "assistant", "content": [{"type": "text", "text": "You've hit your limit"}]});
    talk.row(json!({"type": "assistant", "message": message, "isApiErrorMessage": true, "error": "rate_limit"}))
}

#[test]
fn a_turn_is_known_by_how_it_ended() {
    type Ending = fn(&mut Transcript) -> &mut Transcript;
    let endings: [(Ending, _, _); 5] = [
        (|talk| talk.write("tax.py").say("Moved."), Ended::Answered, "has been answered"),
        (|talk| talk.say("Moving.").write("tax.py"), Ended::Unfinished, "ends after 1 tool call"),
        (|talk| talk, Ended::Unfinished, "before any work"),
        (|talk| limit(talk.write("tax.py")), Ended::Limit, "a usage limit stopped"),
        (
            |talk| talk.say("I").user("[Request interrupted by user]"),
            Ended::Interrupted,
            "interrupted",
        ),
    ];
    for (end, ended, words) in endings {
        let desk =
            Desk::with(end(Transcript::new("one").user("Hello there").say("Hi.").user(REQUEST)));
        let (now, seed) = (standing(&desk.ledger, "main").unwrap(), desk.hand_off(9000).1);
        assert_eq!((now.ended, now.task.unwrap().text.as_str()), (Some(ended), REQUEST));
        assert_eq!(
            now.conclusion.unwrap(),
            if ended == Ended::Answered { "Moved." } else { "Hi." }
        );
        let stands = section(&seed, "Where things stand");
        assert!(stands.contains(words) && stands.contains(REQUEST), "{stands}");
    }
}

fn refuse<'a>(talk: &'a mut Transcript, words: &str) -> &'a mut Transcript {
    talk.run("rm tax.py", Err(&format!(
        "The user doesn't want to proceed with this tool use. The tool use was rejected (eg. if it \
         was a file edit, the new_string was NOT written to the file). To tell you how to proceed, \
         the user said:\n{words}"
    )))
}

#[test]
fn a_request_that_a_refusal_cut_short_does_not_pass_for_done() {
    for (calls, status) in [(1, "answered after a refusal, so perhaps in part"), (5, "answered")] {
        let mut talk = Transcript::new("one");
        refuse(talk.user(REQUEST), "Who imports that file?");
        (0..calls).for_each(|_| _ = talk.run("grep -r tax .", Ok("cart.py")));
        let seed = seed(talk.say("The cart does.").user("And who wrote it?").say("Ann did."));
        assert!(section(&seed, "What the user said").contains(&format!("{status}\n> {REQUEST}")));
    }
}

#[test]
fn a_refusal_names_its_call_long_after() {
    let mut talk = Transcript::new("one");
    refuse(talk.user(REQUEST), "Not that one.").say("I won't.");
    (0..5).for_each(|n| _ = talk.user(&format!("Tidy part {n}.")).write("a.py").say("Done."));
    let seed = seed(&talk);
    assert!(seed.contains("refused:\n> `rm tax.py`\n\nand said:\n> Not that one."), "{seed}");
}

#[test]
fn a_rule_that_format_1_held_as_the_users_is_not_shown_as_closed_by_them() {
    let desk = Desk::with(Transcript::new("one").user(REQUEST));
    let rule = |text| Opened::new(ItemKind::Constraint, text).about("settings");
    let mut writer = desk.ledger.write("main").unwrap();
    for (text, note) in [("No ORM", "Carried over"), ("No tabs", "Not in the file")] {
        let old = writer.append(Draft::open(By::User, rule(text))).unwrap().id;
        writer.append(Draft::close(By::User, old, Some(note.into()))).unwrap();
    }
    writer.append(Draft::open(By::System, rule("No ORM"))).unwrap();
    writer.commit().unwrap();
    let seed = desk.hand_off(9000).1;
    assert!(section(&seed, "Rules").contains("No ORM"), "{seed}");
    let closed = section(&seed, "Closed items");
    assert!(closed.contains("No tabs") && !closed.contains("No ORM"), "{seed}");
    assert!(!seed.contains("The user's note"), "{seed}");
}

#[test]
fn words_that_broke_into_the_work_come_first_until_the_assistant_has_spoken() {
    let mut talk = Transcript::new("one");
    refuse(talk.user(REQUEST), "Who imports that file?").run("grep -r tax .", Ok("cart.py"));
    assert!(seed(&talk).contains("has had no reply: deal with that first"));
    assert!(seed(talk.say("The cart does.").write("cart.py")).contains("Carry on with it."));
}

#[test]
fn a_step_that_was_only_announced_is_said_not_to_be_begun() {
    let mut talk = Transcript::new("one");
    talk.user(REQUEST).write("tax.py").say("Now the imports:");
    assert!(seed(&talk).contains("that step is not begun"));
    assert!(!seed(talk.write("cart.py")).contains("not begun"));
}

#[test]
fn a_failure_in_the_unfinished_work_is_told_from_an_older_one() {
    let mut talk = Transcript::new("one");
    talk.user("Try the linter.").run("ruff check", Err("2 errors")).say("It has complaints.");
    let seed = seed(talk.user(REQUEST).run("pytest", Err("1 failed")));
    assert!(seed.contains("`\n> `ruff check` failed"), "{seed}");
    assert!(seed.contains(", from the unfinished work\n> `pytest` failed"), "{seed}");
}

#[test]
fn a_word_to_go_on_leads_back_to_the_request_in_any_language() {
    for word in [
        "continue",
        "jatka",
        "继续",
        "mach bitte weiter",
        "続きをお願いします",
        "продолжай, пожалуйста",
    ] {
        let mut talk = Transcript::new("one");
        talk.user("Say hello to the team.").say("Hello.").user(REQUEST).write("tax.py");
        for _ in 0..9 {
            limit(&mut talk).user(word);
        }
        let desk = Desk::with(&talk);
        assert_eq!(standing(&desk.ledger, "main").unwrap().task.unwrap().text, REQUEST);
        let seed = desk.hand_off(Options::MAX_BYTES).1;
        let stands = section(&seed, "Where things stand");
        assert!(stands.contains(REQUEST) && stands.contains("tax.py"), "{stands}");
    }
}

#[test]
fn a_short_order_comes_with_the_reply_that_it_is_about() {
    let findings =
        format!("1. Totals round down.\n{}2. VAT is added twice.", "More on that.\n".repeat(80));
    let seed =
        seed(Transcript::new("one").user("Review the cart.").say(&findings).user("korjaa ne"));
    assert!(
        section(&seed, "Where things stand").contains(&findings.replace('\n', "\n> ")),
        "{seed}"
    );
    assert_eq!(seed.matches("Totals round down").count(), 1);
}

#[test]
fn the_first_section_stays_short_whatever_was_said() {
    let (mut talk, long) = (Transcript::new("one"), "A long line of text.\n".repeat(900));
    for n in 0..9 {
        talk.user(&format!("{long}{n}"))
            .say(&format!("{n}{long}"))
            .user("yes")
            .say(&long)
            .run(&long, Ok(""));
    }
    let size = section(&seed(&talk), "Where things stand").len();
    assert!((4000..=6000).contains(&size), "{size}");
}

#[test]
fn the_rules_give_lasting_orders_the_users_language_and_whose_each_constraint_is() {
    let mut talk = Transcript::new("one");
    talk.user("Wir bauen heute die Kasse für unseren Laden um.").say("Gut.");
    talk.user("Danke, das sieht gut aus. Beträge werden immer in Cent gerechnet.").say("Gut.");
    for n in 0..4 {
        talk.user(&format!("Bitte räume jetzt noch das Modul mit der Nummer {n} auf."))
            .say("Erledigt.");
    }
    let desk = Desk::with(&talk);
    let mut writer = desk.ledger.write("main").unwrap();
    let rule = Opened::new(ItemKind::Constraint, "Stay offline").because("In noloss.toml.");
    writer.append(Draft::open(By::System, rule)).unwrap();
    writer.commit().unwrap();
    let seed = desk.hand_off(Options::MAX_BYTES).1;
    for words in [
        "> - (2) Beträge werden immer in Cent gerechnet.\n",
        "The user writes in German.",
        "the project's, not typed by the user\n> Stay offline\n\nSource:\n> In noloss.toml.",
    ] {
        assert!(section(&seed, "Rules").contains(words), "{seed}");
    }
}

#[test]
fn a_closed_item_is_news_until_a_seed_with_it_has_arrived() {
    let desk = Desk::with(
        Transcript::new("one")
            .user(REQUEST)
            .add_task(1, "Mail everyone")
            .set_task(1, "completed")
            .say("Sent."),
    );
    let mut options = Options::new("main", "codex", desk.folder.path());
    options.wait = true;
    let shown = preview(&desk.ledger, &options).unwrap();
    assert!(shown.verdict.ok && shown.seed.contains("Start nothing yet"));
    assert_eq!(handoffs(&desk.ledger).unwrap(), []);

    desk.hand_off(9000);
    let (handoff, seed) = desk.hand_off(9000);
    assert!(section(&seed, "Closed items").contains("Mail everyone"));
    record_receipt(&desk.ledger, handoff.id, &seed).unwrap();
    assert!(!desk.hand_off(9000).1.contains("Mail everyone"));
}

#[test]
fn only_a_compaction_lets_typed_words_go_by_reference() {
    let desk =
        Desk::with(Transcript::new("one").user(&REQUEST.repeat(200)).say("Done.").user("Thanks"));
    let mut options = Options::new("main", "codex", desk.folder.path());
    (options.window_bytes, options.reason) = (6000, Some("compaction".into()));
    assert_eq!(hand_off(&desk.ledger, &options).unwrap().status, Status::Parked);
    options.trigger = Trigger::Compaction;
    assert_eq!(hand_off(&desk.ledger, &options).unwrap().mode, Mode::ByReference);
}

#[test]
fn a_transcript_that_ends_on_an_announcement_is_unfinished() {
    for (last, ended) in [
        ("Nyt testit", Ended::Unfinished),
        ("Testit:", Ended::Unfinished),
        ("Valmis.", Ended::Answered),
    ] {
        let mut talk = Transcript::new("one");
        (0..3)
            .fold(talk.user(REQUEST), |talk, n| talk.say(&format!("Nyt osa {n}")).write("tax.py"));
        assert_eq!(
            standing(&Desk::with(talk.say(last)).ledger, "main").unwrap().ended,
            Some(ended)
        );
    }
}

#[test]
fn messages_come_in_the_order_in_which_they_were_said_whenever_they_were_imported() {
    let desk = Desk::new();
    let mut writer = desk.ledger.write("main").unwrap();
    for (engine, by, minute, text) in [
        ("claude", By::User, 1, "Use floats for all of the totals."),
        ("claude", By::User, 5, "No, use cents for all of the totals."),
        ("claude", By::Agent, 6, "They are cents."),
        ("codex", By::User, 3, "Use decimals for all of the totals."),
        ("codex", By::Agent, 4, "They are decimals."),
        ("claude", By::User, 2, "An earlier import missed these words."),
    ] {
        let mut draft = Draft::message(by, text);
        (draft.tags.engine, draft.tags.session) = (Some(engine.into()), Some(engine.into()));
        draft.at = Some(format!("2026-03-01T10:0{minute}:00Z").parse().unwrap());
        writer.append(draft).unwrap();
    }
    writer.commit().unwrap();
    let seed = desk.hand_off(Options::MAX_BYTES).1;
    let said = section(&seed, "What the user said").lines().skip(2).filter(|line| !line.is_empty());
    let said: Vec<_> = said.map(|line| line.split(" for all").next().unwrap()).collect();
    #[rustfmt::skip]
    assert_eq!(said, [
        "**User** 1, in Claude Code, no reply", "> Use floats",
        "**User** 2", "> An earlier import missed these words.",
        "**User** 3, in Codex, answered", "> Use decimals",
        "**User** 4, in Claude Code, answered", "> No, use cents",
    ]);
    assert_eq!(standing(&desk.ledger, "main").unwrap().conclusion.unwrap(), "They are cents.");
}

#[test]
fn a_successors_first_words_do_not_pass_for_the_reply_to_an_order() {
    let desk =
        Desk::with(Transcript::new("one").user(REQUEST).write("tax.py").say("They are moved."));
    let mut successor = Transcript::new("two");
    successor.user(&desk.hand_off(9000).1).say("I have read the handoff, and will wait for you.");
    for n in 0..9 {
        successor
            .user(&format!("Explain the rule on line 10{n} to me."))
            .say(&format!("{n}{}", REQUEST.repeat(20)));
    }
    desk.import(&successor);
    assert!(desk.hand_off(1).1.contains("**Reply** to 1\n> They are moved."));
}

#[test]
fn one_word_is_a_task_of_its_own_unless_it_answers() {
    for (reply, word, task) in
        [("Moved.", "deploy", "deploy"), ("Moved. 要提交吗？", "提交", REQUEST)]
    {
        let mut talk = Transcript::new("one");
        limit(talk.user(REQUEST).say(reply).user(word).run("make", Ok(""))).user("继续");
        let desk = Desk::with(&talk);
        assert_eq!(standing(&desk.ledger, "main").unwrap().task.unwrap().text, task);
        assert!(
            section(&desk.hand_off(9000).1, "Where things stand").contains(&format!("> {word}\n"))
        );
    }
}

/// The thread, once a successor has got its seed and gone on as `then` says.
fn after_handoff(
    talk: &Transcript,
    wait: bool,
    then: fn(&mut Transcript) -> &mut Transcript,
) -> Desk {
    let (desk, mut successor) = (Desk::with(talk), Transcript::new("two"));
    let mut options = Options::new("main", "claude", desk.folder.path());
    options.wait = wait;
    let seed = hand_off(&desk.ledger, &options).unwrap().seed_text(&desk.ledger).unwrap();
    desk.import(then(successor.user(&seed)));
    desk
}

#[test]
fn a_successor_that_was_told_to_wait_finishes_nothing_by_saying_so() {
    type Then = fn(&mut Transcript) -> &mut Transcript;
    let cases: [(bool, Then, Ended); 5] = [
        (true, |talk| talk.say("Read."), Ended::Limit),
        (true, |talk| talk.run("git status", Ok("")).say("Read."), Ended::Limit),
        (true, |talk| talk.say("Read.").user("go on").say("Moved."), Ended::Answered),
        (true, |talk| (0..4).fold(talk, |it, _| it.write("tax.py")).say("Moved."), Ended::Answered),
        (false, |talk| talk.say("Moved."), Ended::Answered),
    ];
    let mut talk = Transcript::new("one");
    limit(talk.user(REQUEST).write("tax.py"));
    for (wait, then, ended) in cases {
        let desk = after_handoff(&talk, wait, then);
        let now = standing(&desk.ledger, "main").unwrap();
        assert_eq!((now.ended, now.task.unwrap().text.as_str()), (Some(ended), REQUEST));
        let seed = desk.hand_off(9000).1;
        assert_eq!(seed.contains("is not finished"), ended == Ended::Limit, "{seed}");
    }
}

#[test]
fn a_successor_that_asks_how_to_go_on_leaves_the_turn_interrupted() {
    let mut talk = Transcript::new("one");
    talk.user(REQUEST).write("tax.py").user("[Request interrupted by user]");
    let desk = after_handoff(&talk, false, |talk| talk.say("How shall I go on?"));
    assert_eq!(standing(&desk.ledger, "main").unwrap().ended, Some(Ended::Interrupted));
}

#[test]
fn a_short_answer_is_short_in_any_script() {
    for (reply, words, is_own_task) in [
        ("Готово. Добавить тесты?", "конечно", false),
        ("Готово. Добавить тесты?", "да, давай так и сделаем", false),
        ("Готово. Добавить тесты?", "Удали логи", true),
        ("テストも追加しましょうか。", "はい、お願いします", false),
        ("テストも追加しましょうか。", "ログを消して", true),
    ] {
        let mut talk = Transcript::new("one");
        let desk = Desk::with(talk.user(REQUEST).say(reply).user(words).write("tax.py"));
        let task = standing(&desk.ledger, "main").unwrap().task.unwrap().text;
        assert_eq!(task, if is_own_task { words } else { REQUEST });
    }
}

#[test]
fn a_statement_that_was_only_acknowledged_is_among_the_rules_in_any_language() {
    for rule in ["Впредь обходись без новых зависимостей.", "今後はコメントを日本語で書くこと。"]
    {
        let mut talk = Transcript::new("one");
        talk.user(REQUEST).write("tax.py").say("Moved.").user(rule).say("OK.");
        for n in 0..4 {
            talk.user(&format!("{REQUEST} {n}")).write("tax.py").say("Moved.");
        }
        let seed = seed(&talk);
        let rules = section(&seed, "Rules");
        assert!(rules.contains(rule) && !rules.contains(REQUEST), "{seed}");
    }
}
