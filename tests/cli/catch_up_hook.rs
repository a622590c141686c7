//! A conversation that the user goes back to by hand is caught up by its hooks.

use serde_json::{Value, json};

use crate::conversations::{Rollout, Transcript};
use crate::hook::{HookReply, event, working};
use crate::sandbox::Sandbox;

const NEW_RULE: &str = "From now on, log in UTC.";

/// A conversation whose work went on in Codex, where the user said this. Nothing has imported that.
fn left_for_codex(said: &str) -> (Sandbox, Transcript) {
    let (sandbox, talk, mut rollout) = (Sandbox::new(), working(), Rollout::new(1));
    sandbox.claude(&talk);
    sandbox.codex(rollout.user(&sandbox.handoff(&[]).1).user(said).say("Noted."));
    (sandbox, talk)
}

impl Sandbox {
    /// What the five hooks of a resumed conversation tell the model between them.
    fn resume(&self, talk: &Transcript) -> String {
        let mut input = event("SessionStart", &self.claude(talk));
        input["source"] = "resume".into();
        self.hooks_together(&input).into_iter().map(|reply| reply.model).collect()
    }

    fn prompt(&self, talk: &Transcript, prompt: &str) -> HookReply {
        let mut input = event("UserPromptSubmit", &self.claude(talk));
        input["prompt"] = prompt.into();
        self.hook(&[], input)
    }

    fn last_handoff(&self) -> Value {
        self.json(&["handoffs"]).as_array_mut().unwrap().pop().unwrap()
    }
}

#[test]
fn a_resumed_conversation_is_caught_up_once() {
    let (sandbox, mut talk) = left_for_codex(NEW_RULE);
    let catch_up = sandbox.resume(&talk);
    assert_eq!(catch_up.matches("begins]").count(), 1, "{catch_up}");
    assert!(catch_up.contains(NEW_RULE));
    assert_eq!(sandbox.prompt(&talk, "Go on."), HookReply::default());

    let attachment = json!({"type": "hook_additional_context", "content": [catch_up]});
    talk.row(json!({"type": "attachment", "attachment": attachment})).user("Go on.").say("Done.");
    assert_eq!(sandbox.resume(&talk), "");
    let handoff = sandbox.last_handoff();
    assert!(handoff["delivery"] == "delivered" && handoff["resumes"].is_string(), "{handoff}");
}

#[test]
fn a_catch_up_that_the_engine_did_not_keep_is_given_again() {
    let (sandbox, talk) = left_for_codex(NEW_RULE);
    assert!([sandbox.resume(&talk), sandbox.resume(&talk)].iter().all(|it| it.contains(NEW_RULE)));
}

#[test]
fn a_conversation_that_was_left_open_is_caught_up_at_its_next_prompt() {
    let (sandbox, talk) = left_for_codex(NEW_RULE);
    sandbox.run(&["import", "codex"]).ok();
    assert_eq!(sandbox.prompt(&talk, "[noloss seed A begins]"), HookReply::default());
    assert!(sandbox.prompt(&talk, "Go on.").model.contains(NEW_RULE));
}

#[test]
fn a_catch_up_that_is_too_large_for_the_hook_is_pointed_to() {
    let (sandbox, talk) = left_for_codex(&"Each of these words binds you. ".repeat(600));
    sandbox.run(&["import", "codex"]).ok();
    let told = sandbox.prompt(&talk, "Go on.");
    let command = format!(" show {} --seed", sandbox.last_handoff()["id"].as_str().unwrap());
    assert!(told.model.contains(&command) && told.user.contains("too large"), "{told:?}");
}

#[test]
fn a_conversation_that_has_missed_nothing_gets_nothing() {
    let sandbox = Sandbox::new();
    assert_eq!(sandbox.resume(&working()), "");
    let mut successor = Rollout::new(1);
    let path = sandbox.codex(successor.user(&sandbox.handoff(&[]).1).user(NEW_RULE));
    assert_eq!(
        sandbox.hook(&["--uncapped"], event("UserPromptSubmit", &path)),
        HookReply::default()
    );
}
