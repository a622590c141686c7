//! A guess lapses an item, and evidence closes it.

use noloss_ledger::By;
use noloss_ledger::ItemKind::{Assumption, Decision, Finding, Work};
use noloss_ledger::{Draft, Opened};
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::Transcript;

const NONE: [&str; 0] = [];

fn started() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the checkout.");
    talk
}

/// Whole turns about something else, each of which changes a file.
fn work(talk: &mut Transcript, turns: usize) -> &mut Transcript {
    for n in 0..turns {
        talk.user("Restyle the next banner.").write(&format!("banner{n}.css")).say("It is blue.");
    }
    talk.user("Thanks.")
}

fn commit(talk: &mut Transcript) -> &mut Transcript {
    talk.run("git add -A && git -C . commit -m \"$(cat <<'EOF'\nIt's done\nEOF\n)\"", Ok(""))
}

#[test]
fn a_reworded_plan_does_not_pile_up_and_a_step_that_returns_is_no_longer_lapsed() {
    let mut talk = started();
    talk.plan(&[("Round the taxes", "pending"), ("Document refunds", "pending")]);
    let desk = Desk::with(talk.plan(&[("Describe paying back", "pending")]));
    assert_eq!(desk.open(Work), ["Describe paying back"]);
    assert_eq!(desk.lapsed(), ["Round the taxes", "Document refunds"]);

    desk.import(talk.plan(&[
        ("Describe paying back", "completed"),
        ("Round the taxes", "pending"),
        ("Document refunds", "completed"),
    ]));
    assert_eq!((desk.open(Work), desk.lapsed()), (vec!["Round the taxes".into()], vec![]));
}

#[test]
fn a_successors_plan_lapses_only_the_steps_that_it_rewords() {
    let desk = Desk::with(
        started().plan(&[("Round the invoice taxes", "pending"), ("Migrate shard 1", "pending")]),
    );
    let mut next = Transcript::new("two");
    next.user("Go on.")
        .plan(&[("Round taxes on invoices", "pending"), ("Migrate shard 2", "pending")]);
    desk.import_to(&next, Some("main")).unwrap();
    assert_eq!(desk.lapsed(), ["Round the invoice taxes"]);
}

#[test]
fn a_step_in_progress_lapses_long_before_a_pending_one() {
    let mut talk = started();
    talk.plan(&[("Round the taxes", "in_progress"), ("Email the receipts", "pending")]);
    let desk = Desk::with(work(&mut talk, 7));
    assert_eq!(desk.lapsed(), NONE);
    desk.import(work(&mut talk, 1));
    assert_eq!(desk.lapsed(), ["Round the taxes"]);
    desk.import(work(&mut talk, 16));
    assert_eq!(desk.open(Work), NONE);
}

#[test]
fn a_plan_that_is_left_untouched_lapses_some_turns_after_a_commit() {
    let chat = |talk: &mut Transcript| (0..6).for_each(|_| _ = talk.user("Why?").say("Because."));
    let mut talk = started();
    chat(commit(
        talk.add_task(1, "Round the taxes").add_task(2, "Email the receipts").write("a.py"),
    ));
    let mut kept_up = talk.clone();
    chat(&mut talk);
    assert_eq!(Desk::with(&talk).lapsed(), ["Round the taxes", "Email the receipts"]);
    chat(kept_up.set_task(1, "completed"));
    assert_eq!(Desk::with(&kept_up).open(Work), ["Email the receipts"]);
}

#[test]
fn a_commit_lapses_what_is_left_to_do_only_after_work_on_it() {
    let mut talk = started();
    talk.run("pytest", Err("1 failed")).say("Remaining:\n- Round the taxes").user("Commit this.");
    let desk = Desk::with(commit(&mut talk));
    assert_eq!(desk.lapsed(), NONE);
    desk.import(commit(talk.write("tax.py")));
    assert_eq!(desk.lapsed(), ["`pytest` failed on its last run", "Round the taxes"]);
    desk.import(talk.run("pytest", Ok("")));
    assert_eq!(desk.lapsed(), ["Round the taxes"]);
}

#[test]
fn an_approved_plan_lapses_once_it_is_committed_and_the_turn_is_over() {
    let mut talk = started();
    talk.call("ExitPlanMode", json!({"plan": "Use cents"}))
        .result(Ok("## Approved Plan:\nUse cents"));
    let desk = Desk::with(commit(talk.write("tax.py")));
    assert_eq!(desk.open(Decision), ["Use cents"]);
    desk.import(talk.say("That is all of it.").user("Thanks."));
    assert_eq!(desk.lapsed(), ["Use cents"]);
}

#[test]
fn an_approved_plan_lapses_when_much_later_steps_are_not_in_it() {
    const PLAN: &str = "Store prices in cents. Then round the invoice taxes.";
    for (turns, step, stays) in [
        (3, "Email the receipts", false),
        (3, "Round invoice taxes", true),
        (2, "Email the receipts", true),
    ] {
        let mut talk = started();
        talk.call("ExitPlanMode", json!({"plan": PLAN}))
            .result(Ok(&format!("## Approved Plan:\n{PLAN}")));
        work(talk.write("price.py").say("Prices are in cents."), turns);
        for desk in [
            Desk::with(talk.clone().plan(&[(step, "pending")])),
            Desk::with(talk.add_task(1, step)),
        ] {
            assert_eq!(desk.open(Decision) == [PLAN], stays, "{step} after {turns} turns");
            assert_eq!(desk.lapsed() == [PLAN], !stays);
        }
    }
}

#[test]
fn what_was_noted_or_reopened_never_lapses() {
    let mut talk = started();
    let desk = Desk::with(work(talk.say("I'm assuming that prices are in cents."), 3));
    let mut writer = desk.ledger.write("main").unwrap();
    let lapsed = desk.ledger.lapsed_items(writer.thread()).unwrap().remove(0);
    assert_eq!(lapsed.lapsed.unwrap().reason, "3 turns changed files without mentioning it");
    writer.append(writer.reopening(By::User, lapsed.id).unwrap()).unwrap();
    writer.append(Draft::open(By::Agent, Opened::new(Assumption, "Carts expire"))).unwrap();
    writer.commit().unwrap();

    desk.import(work(commit(&mut talk), 5));
    assert_eq!(desk.open(Assumption), [&*lapsed.text, "Carts expire"]);
}

#[test]
fn a_closes_line_closes_a_lapsed_item() {
    let mut talk = started();
    let desk = Desk::with(talk.plan(&[("Round the taxes", "pending")]));
    let id = desk.items("main")[0].id.to_string();
    desk.import(talk.plan(&[]).say(&format!("closes: {}", id.split_at(20).1)));
    assert_eq!((desk.open(Work), desk.lapsed()), (vec![], vec![]));
}

#[test]
fn a_rewind_puts_an_item_back_where_it_stood() {
    let mut talk = started();
    talk.plan(&[("Round the taxes", "pending")]).user("Drop it.").plan(&[]);
    let desk = Desk::with(talk.user("Tick it.").plan(&[("Round the taxes", "completed")]));
    assert_eq!(desk.lapsed(), NONE);
    assert_eq!(Desk::with(talk.clone().rewind(2, "Keep it.")).open(Work), ["Round the taxes"]);
    desk.import(talk.rewind(1, "Leave it."));
    assert_eq!(desk.lapsed(), ["Round the taxes"]);
    desk.import(talk.rewind(2, "Keep it."));
    assert_eq!(desk.open(Work), ["Round the taxes"]);
}

#[test]
fn a_decision_that_is_reversed_is_not_shown_as_current() {
    let redis = "I chose Redis for the job queue, because it is quick to set up.";
    for (decision, user, assistant) in [
        (redis, "No, don't use Redis.", "Understood."),
        (
            redis,
            "Think again.",
            "I chose Postgres for the job queue, because it is quick to set up.",
        ),
        (redis, "No, use Memcached.", "Understood."),
        (redis, "Нет, возьми Memcached.", "Хорошо."),
        (redis, "Memcached instead.", "Understood."),
        (redis, "Think again.", "Switched from Redis to Postgres."),
        ("我决定采用Redis作为任务队列。", "不要用Redis。", "好的。"),
    ] {
        let desk = Desk::with(started().say(decision).user(user).say(assistant));
        assert_eq!(desk.lapsed(), [decision], "{user} {assistant}");
    }
    for (user, assistant) in [
        ("Give Redis a password.", "I chose bcrypt for the logins, because it is standard."),
        ("Don't touch the banners.", "Switched the footer to blue."),
        ("No problem, go on.", "Going on."),
        ("Why not Redis streams?", "They would do too."),
    ] {
        assert_eq!(
            Desk::with(started().say(redis).user(user).say(assistant)).lapsed(),
            NONE,
            "{user}"
        );
    }
}

#[test]
fn a_no_turns_down_only_the_decision_that_it_can_mean() {
    let (redis, bcrypt) = ("I chose Redis for the cache.", "I chose bcrypt for the logins.");
    let both = format!("{redis} {bcrypt}");
    let asking = format!("{redis} Want me to add tests?");
    for (said, reply, open) in [
        (&both, "No, cache it in Memcached.", &[bcrypt][..]),
        (&asking, "No, that is all.", &[redis]),
        (&asking, "No, use Memcached.", &[]),
    ] {
        assert_eq!(Desk::with(started().say(said).user(reply)).open(Decision), open, "{reply}");
    }
    let mut talk = started();
    talk.say(redis).user("Restyle the banner.").say("It is blue.").user("No, make it red.");
    assert_eq!(Desk::with(&talk).open(Decision), [redis]);
}

#[test]
fn a_complaint_some_turns_later_is_no_objection_to_a_decision() {
    let mut talk = started();
    talk.say("I chose Redis for the job queue.").user("Good.").say("Started.");
    let desk = Desk::with(talk.user("Redis isn't running.").say("It is now."));
    assert_eq!(desk.lapsed(), NONE);
    desk.import(talk.user("Use Postgres instead of Redis."));
    assert_eq!(desk.lapsed(), ["I chose Redis for the job queue."]);
}

#[test]
fn work_in_the_background_stays_open_through_other_work() {
    let mut talk = started();
    talk.run("./backfill --all", Ok("Command running in background with ID: 7"));
    let desk = Desk::with(work(&mut talk, 10));
    assert_eq!(desk.open(Finding), ["`./backfill --all` was left running in the background"]);
    desk.import(talk.run("./backfill --all", Ok("")));
    assert_eq!((desk.open(Finding).len(), desk.lapsed().len()), (0, 1));
}

#[test]
fn a_tools_failure_is_closed_by_the_same_call_and_lapses_only_by_one_on_the_same_thing() {
    let failed = || {
        let mut talk = started();
        talk.call("refund", json!({"charge": "B"})).result(Err("timeout, state unknown"));
        talk
    };
    let text = r#"A call of refund with `{"charge":"B"}` failed"#;
    assert_eq!(Desk::with(failed().say("Sorry.").user("Hm.")).open(Finding), [text]);
    for (input, open, lapsed) in [
        (json!({"charge": "B"}), 0, 0),
        (json!({"charge": "B", "wait": 60}), 0, 1),
        (json!({"charge": "C"}), 1, 0),
        (json!({"order": 77}), 1, 0),
    ] {
        let desk = Desk::with(failed().call("refund", input).result(Ok("")));
        assert_eq!((desk.open(Finding).len(), desk.lapsed().len()), (open, lapsed));
        let seed = desk.hand_off(9000).1;
        assert_eq!(seed.contains(text) && seed.contains("state unknown"), open + lapsed > 0);
    }
}

#[test]
fn what_was_open_at_one_import_stays_named_when_the_conversation_moves_on() {
    let mut talk = started();
    let desk = Desk::with(talk.run("./deploy", Err("refused")).say("Want me to add coupons?"));
    desk.import(work(&mut talk, 3));
    assert_eq!(desk.lapsed(), ["`./deploy` failed", "Want me to add coupons?"]);
}
