//! Where Kilo differs from opencode.

use noloss_engines::{Registry, SearchScope};
use serde_json::json;

use super::v1::{reply, text, tool, user};
use super::{Importer, Store, exported};
use crate::transcripts::{CWD, with};

#[test]
fn each_engine_finds_and_recognises_only_its_own_sessions() {
    let start = [user(10, &[text("Start.")])];
    for (own, other, version) in [("kilo", "opencode", "7.7.9"), ("opencode", "kilo", "1.19.5")] {
        let store = Store::of(own);
        store.save("s1", &start);
        let found =
            |name| crate::engine(name).find(&store.home.environment(), &SearchScope::tree(CWD));
        assert_eq!((found(own).unwrap().len(), found(other).unwrap().len()), (1, 0));
        assert_eq!(Registry::builtin().recognise(&store.path, None).unwrap().engine.name(), own);
        let export = store.home.open("export.json", exported(json!({"version": version}), &start));
        assert_eq!(export.engine.name(), own);
    }
}

#[test]
fn its_shell_is_not_taken_for_opencodes() {
    let environment = [("OPENCODE", "1"), ("KILO", "1"), ("KILO_PID", "7")].into_iter().collect();
    assert_eq!(Registry::builtin().caller(&environment).unwrap().engine.name(), "kilo");
}

#[test]
fn a_plan_is_approved_only_by_the_answer_that_follows_and_typed_feedback_is_the_users() {
    for (answer, expected) in [
        ("Implement the plan above.", &["approved: 1. Ship", "Prompt plan approval"][..]),
        ("Continue refining the plan. Do not implement yet.", &["Prompt plan refusal"]),
        ("Test it first.", &["Prompt: Test it first."]),
    ] {
        let (store, mut importer) = (Store::of("kilo"), Importer::default());
        let plan = json!({"filePath": "/srv/shop/.kilo/plans/p.md", "content": "1. Ship"});
        let calls = [tool("write", plan, json!({})), tool("plan_exit", json!({}), json!({}))];
        let news = importer.news(&store.save("s1", &[reply(10, json!({"agent": "plan"}), &calls)]));
        assert!(!news.concat().contains("approved"));

        let answer = user(20, &[with(text(answer), json!({"synthetic": true}))]);
        let conversation = store.save("s1", &[answer]);
        assert_eq!(importer.news(&conversation), expected);
        assert!(importer.news(&conversation).is_empty());
    }
}

#[test]
fn a_goal_is_the_users_though_the_model_is_not_sent_it() {
    let store = Store::of("kilo");
    let goal = user(10, &[with(text("/goal Ship it."), json!({"ignored": true}))]);
    assert_eq!(Importer::default().news(&store.save("s1", &[goal])), ["Command: /goal Ship it."]);
}
