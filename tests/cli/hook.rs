//! `hook`, called as each engine calls it.

use std::fs;
use std::path::Path;
use std::thread;

use serde_json::{Value, json};

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Ran, Sandbox, column, text};

const RULE: &str = "Never add a dependency, and keep <offline> mode &amp; its tests.";
const CAP: usize = 10_000;

/// What a hook told the model and the user; empty where it said nothing.
#[derive(Debug, Default, PartialEq)]
pub(crate) struct HookReply {
    pub(crate) model: String,
    pub(crate) user: String,
}

impl Sandbox {
    #[track_caller]
    pub(crate) fn hook(&self, args: &[&str], mut input: Value) -> HookReply {
        input["cwd"] = json!(self.project);
        let mut command = self.command(&[&["hook"], args].concat());
        // The project is the one that the engine names.
        command.current_dir(&self.home);
        let printed = Ran::of(command, &input.to_string()).ok();
        let reply: Value = serde_json::from_str(&printed).unwrap_or_default();
        assert_eq!(reply.is_null(), printed.is_empty(), "{printed}");
        let said = |value: &Value| value.as_str().unwrap_or_default().to_owned();
        let model = said(&reply["hookSpecificOutput"]["additionalContext"]);
        HookReply { model, user: said(&reply["systemMessage"]) }
    }

    /// Calls the five hooks that share a seed, all at once.
    pub(crate) fn hooks_together(&self, input: &Value) -> Vec<HookReply> {
        thread::scope(|scope| {
            let part = |n| self.hook(&["--part", &format!("{n}/5")], input.clone());
            let running: Vec<_> = (1..=5).map(|n| scope.spawn(move || part(n))).collect();
            running.into_iter().map(|hook| hook.join().unwrap()).collect()
        })
    }

    fn handoffs(&self, field: &str) -> Vec<String> {
        column(&self.json(&["handoffs"]), field)
    }

    #[track_caller]
    fn assert_whole(&self, seed: &str) {
        let ids = column(&self.json(&["items"]), "id");
        assert!(!ids.is_empty() && ids.iter().all(|id| seed.contains(id)), "{ids:?} in {seed}");
        assert!(seed.contains("Never add a dependency"), "{seed}");
    }
}

pub(crate) fn event(name: &str, transcript: &Path) -> Value {
    json!({"hook_event_name": name, "session_id": "s", "transcript_path": transcript})
}

fn compacted(transcript: &Path) -> Value {
    let mut input = event("SessionStart", transcript);
    input["source"] = "compact".into();
    input
}

pub(crate) fn working() -> Transcript {
    let mut talk = Transcript::new("one");
    talk.user(RULE).plan(&[("Wire the retries", "in_progress"), ("Write the runbook", "pending")]);
    talk.say("Started.");
    talk
}

/// What Claude Code writes once the hooks of a compaction have answered.
fn record_compaction<'a>(talk: &mut Transcript, given: impl IntoIterator<Item = &'a HookReply>) {
    talk.row(json!({"type": "system", "subtype": "compact_boundary"}));
    let summary = json!({"role": "user", "content": "A relay is being added."});
    talk.row(json!({"type": "user", "isCompactSummary": true, "message": summary}));
    for told in given {
        let attachment = json!({"type": "hook_additional_context", "content": [told.model]});
        talk.row(json!({"type": "attachment", "attachment": attachment}));
    }
}

#[test]
fn five_compactions_each_get_one_seed_that_does_not_grow() {
    let (sandbox, mut talk, mut sizes) = (Sandbox::new(), working(), Vec::new());
    for _ in 0..5 {
        let path = sandbox.claude(&talk);
        assert_eq!(sandbox.hook(&[], event("PreCompact", &path)), HookReply::default());
        let told = sandbox.hook(&[], compacted(&path));
        sandbox.assert_whole(&told.model);
        assert_eq!(told.user, "");
        sizes.push(told.model.len());
        record_compaction(&mut talk, [&told]);
        let asking = event("UserPromptSubmit", &sandbox.claude(&talk));
        assert_eq!(sandbox.hook(&[], asking), HookReply::default());
    }
    assert!(sizes[4] < sizes[1] + 20, "{sizes:?}");
    assert_eq!(sandbox.said("main"), [RULE]);
    for (field, value) in [("reason", "compaction"), ("to", "claude"), ("delivery", "delivered")] {
        assert_eq!(sandbox.handoffs(field), [value; 5]);
    }
}

#[test]
fn hooks_that_run_together_share_one_seed() {
    let (sandbox, mut talk) = (Sandbox::new(), working());
    talk.user(&"Each word of this line binds, 日本語も. ".repeat(700)).say("Read.");
    for round in 1..=2 {
        let parts = sandbox.hooks_together(&compacted(&sandbox.claude(&talk)));
        assert!(parts.iter().all(|part| part.model.len() <= CAP));
        assert!(parts[1].model.lines().next().unwrap().ends_with("part 2/4]"), "{parts:?}");
        assert_eq!(parts[4], HookReply::default());
        record_compaction(&mut talk, parts.iter().rev());
        sandbox.hook(&[], event("Stop", &sandbox.claude(&talk)));
        assert_eq!(sandbox.handoffs("mode"), vec!["strict"; round]);
        assert_eq!(sandbox.handoffs("delivery"), vec!["delivered"; round]);
    }
    assert_eq!(sandbox.said("main").len(), 2);
}

#[test]
fn words_that_do_not_fit_go_by_reference_oldest_first() {
    let (sandbox, mut talk) = (Sandbox::new(), working());
    for n in 0..40 {
        talk.user(&format!("Rule {n}: {}", "mind the gap. ".repeat(40))).say("Noted.");
    }
    let told = sandbox.hook(&[], compacted(&sandbox.claude(&talk)));
    assert!(told.model.len() <= CAP);
    assert!(told.model.contains("Wire the retries") && told.model.contains("Rule 39:"));
    assert!(!told.model.contains("Rule 0:") && told.model.contains("--by user --kind message"));
    assert!(told.user.contains("some of your messages"));
    assert_eq!(sandbox.handoffs("mode"), ["by_reference"]);
}

#[test]
fn items_past_the_cap_are_counted_and_the_receipt_is_partial() {
    let (sandbox, mut talk) = (Sandbox::new(), working());
    let path = sandbox.claude(&talk);
    let item = |kind, text: String| json!({"kind": "opened", "item": kind, "text": text});
    let mut items = vec![item("work", "One huge item. ".repeat(1000))];
    items.extend((0..150).map(|n| item("finding", format!("Fault {n} {}", "is real. ".repeat(9)))));
    items.push(item("constraint", "Stay offline".into()));
    sandbox.append(&items);
    let told = sandbox.hook(&[], compacted(&path));
    let ids = column(&sandbox.json(&["items"]), "id");
    let cut = ids.iter().filter(|id| !told.model.contains(*id)).count();
    assert!(told.model.len() <= CAP && told.model.contains("Stay offline"));
    assert!(told.model.contains("Fault 0 ") && told.model.contains(" items --thread main"));
    assert!(told.model.contains(&format!("{cut} more open items")), "{cut}: {}", told.model);
    assert!(told.user.contains(&format!("{cut} open items")));
    record_compaction(&mut talk, [&told]);
    sandbox.hook(&[], event("Stop", &sandbox.claude(&talk)));
    assert_eq!(sandbox.handoffs("delivery"), ["partial"]);
    assert_eq!(sandbox.json(&["asks"]), json!([]));
    assert_eq!(sandbox.run(&["doctor"]).status, 1);
}

#[test]
fn a_seed_that_could_not_be_made_is_told_of_and_made_later() {
    let sandbox = Sandbox::new();
    let path = sandbox.claude(&working());
    let settings = sandbox.write("noloss.toml", "constraints = 3");
    let told = sandbox.hook(&[], compacted(&path));
    assert!(told.model.contains("could not restore") && told.user.contains("noloss.toml, line 1"));
    let doctor = sandbox.run(&["doctor"]);
    assert!(doctor.status == 1 && doctor.stdout.contains("at SessionStart: "), "{doctor:?}");
    assert_eq!(sandbox.hook(&[], event("UserPromptSubmit", &path)), HookReply::default());

    fs::remove_file(settings).unwrap();
    sandbox.assert_whole(&sandbox.hook(&[], event("UserPromptSubmit", &path)).model);
    assert_eq!(sandbox.hook(&[], event("UserPromptSubmit", &path)), HookReply::default());
    sandbox.run(&["doctor"]).ok();
}

#[test]
fn the_commands_in_a_warning_name_the_hooks_ledger() {
    let sandbox = Sandbox::new();
    sandbox.write("noloss.toml", "constraints = 3");
    let told = sandbox.hook(&["--db", "team.db"], compacted(&sandbox.claude(&working())));
    assert!(told.model.contains("team.db items`"), "{}", told.model);
    assert!(told.user.contains("team.db doctor`"), "{}", told.user);
}

#[test]
fn a_damaged_ledger_gives_no_seed_and_parks_once() {
    let sandbox = Sandbox::new();
    let path = sandbox.claude(&working());
    sandbox.hook(&[], event("Stop", &path));
    sandbox.database.tamper("UPDATE events SET line = replace(line, 'Never', 'Do')");
    let parts = sandbox.hooks_together(&compacted(&path));
    assert!(parts.iter().all(|part| !part.model.contains("[noloss seed")));
    assert!(parts[0].model.contains("did not pass the gate") && !parts[0].user.is_empty());
    sandbox.hook(&[], event("UserPromptSubmit", &path));
    assert_eq!(sandbox.handoffs("status"), ["parked"]);
}

#[test]
fn nothing_makes_a_hook_fail() {
    let sandbox = Sandbox::new();
    for args in [&["hook"][..], &["hook", "--part", "6/5"], &["--json", "hook", "--future"]] {
        for input in ["", "{", "[]", r#"{"hook_event_name":7}"#] {
            let ran = sandbox.run_with(args, input);
            assert!(ran.status == 0 && ran.stdout.is_empty() && !ran.stderr.is_empty(), "{ran:?}");
        }
    }
    assert!(sandbox.json(&["doctor"])["last_bad_input"]["failure"].is_string());
    assert_eq!(sandbox.run(&["show", "hook", "--future"]).status, 2);
    let unwritten = sandbox.home.join("later.jsonl");
    assert_eq!(sandbox.hook(&[], event("UserPromptSubmit", &unwritten)), HookReply::default());
    assert!(sandbox.hook(&[], compacted(&unwritten)).user.contains("later.jsonl"));
}

#[test]
fn a_sub_agent_and_a_model_that_noloss_asks_are_left_alone() {
    let mut sandbox = Sandbox::new();
    let mut input = compacted(&sandbox.claude(&working()));
    input["agent_id"] = "a1".into();
    assert_eq!(sandbox.hook(&[], input.clone()), HookReply::default());
    input["agent_id"].take();
    sandbox.env.push(("NOLOSS_INSIDE_MODEL".into(), "1".into()));
    assert_eq!(sandbox.hook(&[], input), HookReply::default());
    assert!(!sandbox.project.join(".noloss/ledger.db").exists());
}

#[test]
fn codex_gets_one_seed_whether_or_not_it_announces_the_compaction() {
    let (sandbox, mut rollout) = (Sandbox::new(), Rollout::new(1));
    rollout.user(RULE).user(&"A long specification. ".repeat(900));
    rollout.say("I'm assuming Postgres is the only database.").compact("First");
    let path = sandbox.codex(&rollout);
    let mut resumed = compacted(&path);
    resumed["source"] = "resume".into();
    assert_eq!(sandbox.hook(&["--uncapped"], resumed), HookReply::default());
    let seed = sandbox.hook(&["--uncapped"], compacted(&path)).model;
    sandbox.assert_whole(&seed);
    assert!(seed.len() > CAP);
    let asking = |rollout: &Rollout| {
        sandbox.hook(&["--uncapped"], event("UserPromptSubmit", &sandbox.codex(rollout)))
    };
    assert_eq!(asking(rollout.inject(&seed)), HookReply::default());
    sandbox.assert_whole(&asking(rollout.compact("Second")).model);
    assert_eq!(sandbox.handoffs("to"), ["codex"; 2]);
    assert_eq!(sandbox.handoffs("delivery"), ["delivered", "pending"]);
}

#[test]
fn gemini_gets_the_seed_in_each_request_until_a_hook_can_store_it() {
    let sandbox = Sandbox::new();
    let user = |id, text| json!({"id": id, "type": "user", "content": [{"text": text}]});
    let chat = [
        json!({"sessionId": "g", "projectHash": "h"}),
        user("m1", RULE),
        json!({"id": "m2", "type": "gemini", "content": "Started.", "model": "m"}),
        user("m3", "<state_snapshot>A relay.</state_snapshot>"),
    ];
    let chat: String = chat.iter().map(|line| format!("{line}\n")).collect();
    let path = sandbox.write(sandbox.home.join(".gemini/tmp/p/chats/session-g.jsonl"), chat);
    let messages =
        json!([{"role": "user", "content": "Go on."}, {"role": "model", "content": "Looking."}]);
    let mut input = event("BeforeModel", &path);
    input["llm_request"] = json!({"messages": messages});
    let request =
        || sandbox.run_with(&["hook", "--engine", "gemini", "--uncapped"], &input.to_string()).ok();

    let (first, second) = (request(), request());
    let changed = &serde_json::from_str::<Value>(&first).unwrap()["hookSpecificOutput"]["llm_request"]
        ["messages"];
    let prompt = text(&changed[0]["content"]);
    assert!(prompt.starts_with("Go on.") && prompt.contains(RULE) && changed[1] == messages[1]);
    assert_eq!(first, second);
    assert!(sandbox.hook(&["--uncapped"], event("AfterTool", &path)).model.contains("Never add"));
    assert_eq!((request(), sandbox.handoffs("id").len()), (String::new(), 1));
}

#[test]
fn gemini_gets_the_seed_again_if_its_request_fails() {
    let sandbox = Sandbox::new();
    let mut lines = vec![json!({"sessionId": "g", "projectHash": "h"})];
    let mut fire = |name: &str, records: &[Value]| {
        for mut record in records.iter().cloned() {
            if record["type"].is_string() {
                record["id"] = format!("m{}", lines.len()).into();
                record["timestamp"] = format!("2026-03-01T10:{:02}:00Z", lines.len()).into();
            }
            lines.push(record);
        }
        let chat: String = lines.iter().map(|line| format!("{line}\n")).collect();
        let path = sandbox.write(sandbox.home.join(".gemini/tmp/p/chats/session-g.jsonl"), chat);
        sandbox.hook(&["--uncapped"], event(name, &path)).model
    };
    let user = |text: &str| json!({"type": "user", "content": [{"text": text}]});
    let model = |text: &str| json!({"type": "gemini", "content": text, "model": "m"});
    let prompt = |seed: &str| {
        let escaped = seed.replace('<', "&lt;").replace('>', "&gt;");
        let context = format!("<hook_context>{escaped}</hook_context>");
        json!({"type": "user", "content": [{"text": "Go on."}, {"text": context}]})
    };
    assert_eq!(fire("BeforeAgent", &[user(RULE), model("I'm assuming one database.")]), "");
    assert_eq!(fire("AfterAgent", &[user("<state_snapshot>A relay.</state_snapshot>")]), "");
    let lost = fire("BeforeAgent", &[]);
    let seed = fire("BeforeAgent", &[prompt(&lost), json!({"$rewindTo": "m4"})]);
    sandbox.assert_whole(&seed);
    assert_eq!(fire("AfterTool", &[prompt(&seed), model("Going on.")]), "");
    assert_eq!(sandbox.handoffs("delivery"), ["delivered"; 2]);
    assert_eq!(sandbox.said("main"), [RULE, "Go on.", "Go on."]);
}

#[test]
fn opencode_gets_the_same_seed_with_every_request() {
    let sandbox = Sandbox::sqlite();
    let path = sandbox.write(sandbox.home.join(".local/share/opencode/opencode.db"), "");
    let database = rusqlite::Connection::open(path).unwrap();
    let schema = "
        CREATE TABLE session (id, parent_id, directory, title, revert, time_updated);
        CREATE TABLE message (id, session_id, time_created, data);
        CREATE TABLE part (id, message_id, session_id, data);
        INSERT INTO session VALUES ('own', NULL, '/p', '', NULL, 1), ('child', 'own', '/p', '', NULL, 1)";
    database.execute_batch(schema).unwrap();
    let add = |at: i64, role: &str, summary: bool, text: &str| {
        let info = json!({"role": role, "summary": summary, "time": {"completed": at}}).to_string();
        let (id, part) = (format!("m{at}"), json!({"type": "text", "text": text}).to_string());
        database.execute("INSERT INTO message VALUES (?, 'own', ?, ?)", (&id, at, info)).unwrap();
        database.execute("INSERT INTO part VALUES (?1, ?1, 'own', ?2)", (&id, part)).unwrap();
    };
    let request = |session: &str| {
        let input = json!({"hook_event_name": "opencode.request", "session_id": session});
        sandbox.hook(&["--uncapped"], input).model
    };
    add(1, "user", false, RULE);
    add(2, "assistant", false, "I'm assuming one database.");
    assert_eq!(request("own"), "");
    add(3, "assistant", true, "A relay.");
    let seed = request("own");
    sandbox.assert_whole(&seed);
    add(4, "user", false, "Use tabs.");
    assert_eq!((request("own"), request("child")), (seed, String::new()));
    add(5, "assistant", true, "Still a relay.");
    assert!(request("own").contains("Use tabs."));

    fs::remove_file(sandbox.project.join(".noloss/ledger.db")).unwrap();
    assert!(request("own").contains(&text(&sandbox.json(&["items"])[0]["id"])));
}

#[test]
fn a_rewind_that_takes_the_seed_back_brings_another() {
    let (sandbox, mut talk) = (Sandbox::new(), working());
    let asking =
        |talk: &Transcript| sandbox.hook(&[], event("UserPromptSubmit", &sandbox.claude(talk)));
    record_compaction(&mut talk, []);
    sandbox.assert_whole(&asking(&talk).model);
    talk.user("First.").say("Done.").user("Second.").say("Done.");
    assert_eq!(asking(talk.rewind(1, "Second, again.")), HookReply::default());
    sandbox.assert_whole(&asking(talk.rewind(2, "First, again.")).model);
}
