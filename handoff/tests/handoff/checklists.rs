//! A checklist file that serves as the plan.

use noloss_ledger::ItemKind::Work;
use serde_json::json;

use crate::desk::Desk;
use crate::transcript::{CWD, Transcript};

const STEPS: &str = "- [x] Add the cart table\n- [ ] Round the taxes\n- [ ] Email the receipts\n";
const OPEN: [&str; 2] = ["Round the taxes", "Email the receipts"];
const NONE: [&str; 0] = [];

impl Transcript {
    fn save(&mut self, path: &str, content: &str) -> &mut Self {
        self.call("Write", json!({"file_path": format!("{CWD}/{path}"), "content": content}))
            .result(Ok("done"))
    }

    fn edit(&mut self, path: &str, old: &str, new: &str) -> &mut Self {
        self.call(
            "Edit",
            json!({"file_path": format!("{CWD}/{path}"), "old_string": old, "new_string": new}),
        )
    }
}

fn started() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user("Fix the checkout.");
    talk
}

#[test]
fn its_boxes_open_and_close_work_and_a_line_that_goes_lapses() {
    let mut talk = started();
    let desk = Desk::with(talk.save("TODO.md", STEPS));
    assert_eq!(desk.open(Work), OPEN);
    desk.import(talk.edit("TODO.md", "[ ] Round", "[x] Round").result(Err("not found")));
    assert_eq!(desk.open(Work), OPEN);
    desk.import(talk.edit("TODO.md", "[ ] Round", "[x] Round").result(Ok("done")));
    assert_eq!(desk.open(Work), ["Email the receipts"]);
    desk.import(
        talk.edit("TODO.md", "Email the receipts", "Print the invoices").result(Ok("done")),
    );
    assert_eq!(desk.open(Work), ["Print the invoices"]);
    assert_eq!(desk.lapsed(), ["Email the receipts"]);
    desk.import(talk.run("rm TODO.md", Ok("")));
    assert_eq!(desk.open(Work), NONE);
}

#[test]
fn a_file_of_little_else_is_the_plan_whatever_its_name_and_however_it_is_written() {
    assert_eq!(Desk::with(started().save("待办.md", &format!("# 结账\n{STEPS}"))).open(Work), OPEN);
    let line = format!("cat > notes.md <<'EOF'\n{STEPS}EOF");
    assert_eq!(Desk::with(started().run(&line, Ok(""))).open(Work), OPEN);
}

#[test]
fn a_guide_or_a_template_is_no_plan_until_a_box_is_ticked() {
    let guide = format!("How to release.\n\nFirst, check these.\n\n{STEPS}");
    let mut talk = started();
    talk.save(".github/pull_request_template.md", STEPS).save("docs/release.md", &guide);
    let desk = Desk::with(talk.save("PLAN.md", &format!("```\n{STEPS}```")));
    assert_eq!(desk.open(Work), NONE);
    desk.import(talk.edit("docs/release.md", "- [ ] Round", "- [x] Round").result(Ok("done")));
    assert_eq!(desk.open(Work), ["Email the receipts"]);
}

#[test]
fn a_successor_ticks_it_off_without_having_written_it() {
    let desk = Desk::with(started().save("TODO.md", STEPS));
    let mut next = Transcript::new("two");
    next.user("Go on.").edit("TODO.md", "    - [ ] Round the taxes", "    - [x] Round the taxes");
    desk.import_to(next.result(Ok("done")), Some("main")).unwrap();
    assert_eq!((desk.open(Work), desk.lapsed()), (vec!["Email the receipts".into()], vec![]));
}

#[test]
fn a_plan_tool_takes_over_from_a_file_in_which_nothing_was_ticked() {
    let desk =
        Desk::with(started().save("plans/cart.md", STEPS).plan(&[("Round the taxes", "pending")]));
    assert_eq!(desk.open(Work), ["Round the taxes"]);
    assert_eq!(desk.lapsed(), ["Email the receipts"]);
}
