//! Items from the assistant's prose.

use noloss_ledger::ItemKind::{self, Assumption, Decision, Finding, Question, Work};
use noloss_ledger::{By, Draft, Opened};

use crate::desk::Desk;
use crate::transcript::Transcript;

fn saying(text: &str) -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the checkout.").say(text);
    talk
}

fn read(text: &str) -> Vec<(ItemKind, String)> {
    let items = Desk::with(&saying(text)).items("main");
    assert!(items.iter().all(|item| item.inferred));
    items.into_iter().map(|item| (item.kind, item.text)).collect()
}

#[test]
fn plain_statements_become_inferred_items() {
    for (kind, sentence) in [
        (Decision, "I chose integer cents (e.g. 1999) because floats drift."),
        (Assumption, "I’m assuming that prices include tax."),
        (Finding, "The refund test still fails on Windows."),
        (Work, "Coupons are not implemented yet."),
        (Question, "Is shipping taxed in Norway?"),
        (Assumption, "Ich gehe davon aus, dass die Preise brutto sind."),
        (Decision, "金額は整数で持つことにしました。"),
    ] {
        assert_eq!(read(&format!("That was quick. {sentence}")), [(kind, sentence.to_owned())]);
    }
}

#[test]
fn a_list_is_read_by_its_heading() {
    for (heading, kind) in [
        ("## Remaining", Work),
        ("**Next steps:**", Work),
        ("Known issues", Finding),
        ("Assumptions:", Assumption),
        ("### Próximos pasos", Work),
        ("待办：", Work),
    ] {
        let text = format!(
            "Done:\n- Added the cart table\n\n{heading}\n1. Rounding of taxes\n   - per line\n2. ✅ Guest checkout"
        );
        assert_eq!(read(&text), [(kind, "Rounding of taxes\n- per line".to_owned())], "{heading}");
    }
}

#[test]
fn code_quotations_suppositions_and_rhetoric_are_no_items() {
    for text in [
        "```\n// TODO: I'm assuming this is deferred\n```",
        "> I decided to drop the tests.",
        "The log says \"I could not connect to the database\".",
        "If the build still fails, clear the cache.",
        "Why did the totals differ?\n\nThe tax was rounded twice.\n\nIt is rounded once now.",
        "````md\n```\n- [ ] Describe your widget here\n```\n````",
        "The query is:\n\n    SELECT total FROM orders WHERE id = ?",
        "Driver | Placeholder\n--- | ---\nsqlite3 and pyodbc | ?",
        "The deferred cleanup runs when the turn ends.",
        "Remaining:\n- None, all three are in.",
    ] {
        assert_eq!(read(text), [], "{text}");
    }
}

#[test]
fn trouble_in_the_middle_of_a_turn_is_no_finding() {
    let mut talk = saying("The tax test fails because of rounding.");
    let desk = Desk::with(&talk);
    assert_eq!(desk.open(Finding).len(), 1);
    desk.import(talk.write("tax.py").say("All green."));
    assert_eq!(desk.open(Finding), [""; 0]);
}

#[test]
fn a_question_outlasts_a_reply_only_if_it_is_real_and_was_passed_over() {
    let real = "Should refunds go to the card or to store credit?";
    for (question, reply, stays) in [
        (real, "Rename the orders table first.", true),
        (real, "Carry on.", true),
        (real, "Store credit.", false),
        ("退款应该退回银行卡还是商店余额？", "继续", true),
        ("退款应该退回银行卡还是商店余额？", "可以，都支持吧", false),
        (real, "the latter, since it is cheaper", false),
        (real, "B", false),
        (real, "Whatever Amazon offers.", false),
        ("Czy chcesz, żebym dodał stronę zwrotów?", "Najpierw zmień nazwę tabeli zamówień.", false),
        ("Want me to add a refunds page too?", "Rename the orders table first.", false),
        ("Which do you prefer?", "Rename the orders table first.", false),
    ] {
        let mut talk = saying(question);
        let desk = Desk::with(&talk);
        let asked = desk.items("main");
        assert_eq!(desk.open(Question), [question]);
        desk.import(talk.user(reply));
        assert_eq!(desk.items("main"), if stays { asked } else { vec![] }, "{question} {reply}");
    }
}

#[test]
fn a_question_is_open_or_lapsed_after_any_reply_whenever_it_was_imported() {
    for question in ["Should refunds be capped at 200 USD?", "Should I cap refunds at 200 USD?"] {
        for (reply, is_open) in [
            ("I don't know yet, I need to ask finance. Meanwhile fix the footer.", true),
            ("Fix the footer.", false),
            ("Shrink the footer.", false),
        ] {
            let mut talk = saying(question);
            let in_steps = Desk::with(&talk);
            in_steps.import(talk.user(reply).write("footer.css").say("It is smaller."));
            for desk in [in_steps, Desk::with(&talk)] {
                let (open, lapsed) = (desk.open(Question), desk.lapsed());
                let (has, lacks) = if is_open { (open, lapsed) } else { (lapsed, open) };
                assert_eq!((has, lacks), (vec![question.to_owned()], vec![]), "{reply}");
            }
        }
    }
}

#[test]
fn a_question_is_open_again_once_its_answer_is_rewound() {
    let question = "Should refunds be capped at 200 USD?";
    let mut talk = saying(question);
    assert_eq!(Desk::with(talk.user("Yes.")).lapsed(), [question]);
    let desk = Desk::with(talk.rewind(1, "Rename the orders table first, please."));
    assert_eq!((desk.open(Question), desk.lapsed()), (vec![question.to_owned()], vec![]));
}

#[test]
fn listed_work_ends_with_a_report_or_a_later_list() {
    let mut talk =
        saying("Remaining:\n- Round the taxes\n- Email the receipts\n- Translate the errors");
    talk.user("Go on.").say("Implemented the rounding of taxes.").user("Go on.");
    assert_eq!(Desk::with(&talk).open(Work), ["Email the receipts", "Translate the errors"]);

    talk.say("Remaining:\n- Translate the errors.").user("Go on.");
    assert_eq!(Desk::with(&talk).open(Work), ["Translate the errors"]);
}

#[test]
fn next_steps_lapse_as_work_goes_on_and_deferred_work_does_not() {
    let mut talk = saying("Next steps:\n- Watch the pipeline\n- Gift cards, deferred to spring");
    for file in ["a.py", "b.py", "c.py"] {
        talk.user("Change another file.").write(file);
    }
    assert_eq!(Desk::with(talk.user("Thanks.")).open(Work), ["Gift cards, deferred to spring"]);
}

#[test]
fn a_long_conversation_keeps_only_its_latest_statements_open() {
    let mut talk = saying("Looking.");
    for n in 0..50 {
        talk.say(&format!("I chose queue{n} for shard{n}."));
    }
    let decisions = Desk::with(&talk).open(Decision);
    assert_eq!((decisions.len(), &*decisions[11]), (12, "I chose queue49 for shard49."));
}

#[test]
fn a_closes_line_closes_any_item_but_the_users() {
    let mut talk = saying("Looking.");
    let desk = Desk::with(&talk);
    let mut writer = desk.ledger.write("main").unwrap();
    let [first, second, quoted, users] = [By::Agent, By::Agent, By::Agent, By::User]
        .map(|by| writer.append(Draft::open(by, Opened::new(Work, "Some work"))).unwrap().id);
    writer.commit().unwrap();

    let suffix = second.to_string().split_off(18);
    desk.import(talk.say(&format!(
        "- **Closes:** `{users}`, `{first}`, {suffix} — shipped\n> closes: {quoted}\n\
         Later I would write:\n```\ncloses: {quoted}\n```"
    )));
    assert_eq!(desk.items("main").iter().map(|item| item.id).collect::<Vec<_>>(), [quoted, users]);
    let closed = desk.ledger.find_item(&desk.ledger.thread("main").unwrap(), second).unwrap();
    assert_eq!(closed.unwrap().closed.unwrap().note.as_deref(), Some("shipped"));
}

#[test]
fn a_next_step_in_other_words_replaces_the_first_wording() {
    let mut talk = saying("Next steps:\n- Round the taxes per line\n- Watch the pipeline");
    talk.user("Go on.").say("Next steps:\n- Fix how taxes are rounded in refunds and invoices");
    assert_eq!(
        Desk::with(&talk).open(Work),
        ["Watch the pipeline", "Fix how taxes are rounded in refunds and invoices"]
    );
}

#[test]
fn the_account_of_a_failing_check_ends_when_the_check_passes() {
    let (mut talk, other) = (saying("Looking."), "I couldn't reach the staging database.");
    talk.run("pytest", Err("FAILED test_refund_rounding"));
    talk.say(&format!("The refund rounding test still fails. {other}")).user("Mend it.");
    assert_eq!(Desk::with(&talk).open(Finding).len(), 3);
    assert_eq!(Desk::with(talk.run("pytest", Ok("passed"))).open(Finding), [other]);
}

#[test]
fn a_next_step_on_a_condition_lasts_only_until_the_user_replies() {
    let mut talk = saying("Next steps:\n- If you enable refunds, I can add a page for them");
    assert_eq!(Desk::with(&talk).open(Work).len(), 1);
    assert_eq!(Desk::with(talk.user("Rename the table.")).open(Work), [""; 0]);
}

#[test]
fn a_heading_reaches_through_lesser_headings_and_into_a_table() {
    let divided = "## Remaining\n### Backend\n- Rounding of taxes\n\n**Frontend**\n- Guest checkout\n\
                   ### Done\n- The cart table\n## Files\n- src/checkout.rs";
    assert_eq!(Desk::with(&saying(divided)).open(Work), ["Rounding of taxes", "Guest checkout"]);
    let table = "Remaining:\n\n| Task | State |\n|---|---|\n| Rounding of taxes | open |\n| The cart table | done |";
    assert_eq!(Desk::with(&saying(table)).open(Work), ["Rounding of taxes | open"]);
}

#[test]
fn what_is_over_or_only_named_like_open_work_is_no_item() {
    for text in [
        "I fixed the pre-existing lint errors as well.",
        "The function now returns a deferred promise.",
        "All remaining tests pass:\n- test_import_csv",
        "I built the todo app with these features:\n- Add and delete tasks",
        "## 剩余问题已全部修复\n- 登录超时的问题",
        "未実装だったCSVエクスポートを実装しました。",
    ] {
        assert_eq!(read(text), [], "{text}");
    }
    assert_eq!(read("I fixed the totals, but the refund test still fails.").len(), 1);
}

#[test]
fn a_report_lapses_the_work_that_it_names_and_not_its_sibling() {
    for (work, sibling, report) in [
        (
            "Add retry logic to the CSV export",
            "Added retry logic to the CSV import.",
            "All done:\n1. Retry logic for the CSV export",
        ),
        (
            "Add unit tests for the payment webhook",
            "Added unit tests for the login webhook.",
            "I wrote the unit tests for the payment webhook.",
        ),
        (
            "为订单模块添加单元测试",
            "已完成：为用户模块添加单元测试。",
            "已完成：为订单模块添加单元测试。",
        ),
    ] {
        let mut talk = saying(&format!("Remaining:\n- {work}"));
        assert_eq!(Desk::with(talk.user("Go on.").say(sibling)).open(Work), [work]);
        assert_eq!(Desk::with(talk.user("And on.").say(report)).open(Work), [""; 0], "{report}");
    }
}

#[test]
fn a_yes_to_one_question_leaves_the_other_open() {
    let other = "Which timezone should invoice dates use?";
    let mut talk =
        saying(&format!("Two questions:\n1. Are deleted customers exported?\n2. {other}"));
    assert_eq!(Desk::with(talk.user("Yes, keep the deleted customers.")).open(Question), [other]);
}
