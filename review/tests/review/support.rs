use std::cell::RefCell;
use std::fs;
use std::path::Path;

use jiff::Timestamp;
use noloss_engines::{Reply, Request};
use noloss_ledger::audit::{Field, Scope};
use noloss_ledger::gate::Gate;
use noloss_ledger::{By, Head, Id, ItemKind, Ledger};
use noloss_review::record::{Gates, Write};
use noloss_review::{Answer, Answers, Error, Folder, Gatekeeper, Judge, Settings, Settled, audit};
use serde_json::{Value, json};
use tempfile::TempDir;

pub(crate) const GATES: &str = "\
gates:
  - name: ready
    when: {field: state, becomes: [planned, urgent]}
    producedBy: planner
    require:
      - {field: criteria, minItems: 2, message: give two criteria}
      - {field: outcome, present: true}
    judge: {rubric: planning, alwaysEscalate: {risk.class: [billing]}}
";

pub(crate) fn now() -> Timestamp {
    "2025-03-10T12:00:00Z".parse().unwrap()
}

/// `base` with the top-level fields of `change`, of which a null removes one.
pub(crate) fn with(mut base: Value, change: &Value) -> Value {
    let fields = base.as_object_mut().unwrap();
    fields.extend(change.as_object().unwrap().clone());
    fields.retain(|_, value| !value.is_null());
    base
}

pub(crate) fn plan() -> Value {
    json!({"state": "planned", "criteria": ["is fast", "is nice"], "outcome": "x"})
}

pub(crate) fn verdict(word: &str) -> Value {
    if word == "pass" {
        return json!({"verdict": word, "confidence": 0.9, "reasonCode": "other", "example": "", "note": "Good."});
    }
    json!({"verdict": word, "confidence": 0.9, "reasonCode": "untestable-criteria", "example": "is nice", "note": "Say how fast."})
}

pub(crate) fn review() -> Value {
    json!({"step_id": "draft", "decision": "step_complete", "confidence": 0.9, "criteria_passed": ["a"],
           "criteria_failed": [], "blocking_issues": [], "evidence": {"changed_paths": ["work.txt"]}, "notes": "n"})
}

/// A judge that answers with a script's value: text as it is, null as a crash, the rest as JSON.
pub(crate) struct Scripted<'a> {
    name: String,
    script: Box<dyn Fn(&Request) -> Value + 'a>,
    pub(crate) asked: RefCell<Vec<Request>>,
}

pub(crate) fn scripted<'a>(script: impl Fn(&Request) -> Value + 'a) -> Scripted<'a> {
    Scripted { name: "scripted".to_owned(), script: Box::new(script), asked: RefCell::default() }
}

/// A judge with one answer, which is also its name.
pub(crate) fn saying(answer: Value) -> Scripted<'static> {
    Scripted { name: answer.to_string(), ..scripted(move |_| answer.clone()) }
}

impl Scripted<'_> {
    pub(crate) fn calls(&self) -> usize {
        self.asked.borrow().len()
    }
}

impl Judge for Scripted<'_> {
    fn name(&self) -> String {
        self.name.clone()
    }

    fn ask(&self, requests: Vec<Request>) -> Result<Answers, Error> {
        let answers = requests.iter().map(|request| match (self.script)(request) {
            Value::Null => Err("it crashed".to_owned()),
            Value::String(text) => Ok(Reply::new(text)),
            json => Ok(Reply::new(json.to_string())),
        });
        let answers = answers.collect();
        self.asked.borrow_mut().extend(requests);
        Ok(answers)
    }
}

pub(crate) struct Project {
    dir: TempDir,
    pub(crate) ledger: Ledger,
    pub(crate) settings: Settings,
    pub(crate) thread: &'static str,
}

impl Project {
    pub(crate) fn new() -> Self {
        let (dir, ledger) = (TempDir::new().unwrap(), Ledger::in_memory().unwrap());
        let project = Self { dir, ledger, settings: Settings::default(), thread: "main" };
        project.file("planning.md", "Criteria must be testable.").file("work.txt", "the work");
        project.file("gates.yaml", GATES);
        project
    }

    pub(crate) fn with_settings(settings: Value) -> Self {
        Self { settings: serde_json::from_value(settings).unwrap(), ..Self::new() }
    }

    pub(crate) fn root(&self) -> &Path {
        self.dir.path()
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        fs::write(self.root().join(name), content).unwrap();
        self
    }

    pub(crate) fn folder(&self) -> Folder {
        Folder::new(self.root(), self.root()).unwrap()
    }

    pub(crate) fn keeper(&self) -> Gatekeeper<'_> {
        Gatekeeper::new(&self.ledger, self.thread, &self.settings)
    }

    pub(crate) fn gates(&self) -> Result<Gates, Error> {
        Gates::load(&self.root().join("gates.yaml"), self.root(), &self.settings.gates)
    }

    pub(crate) fn write(&self, name: &str, patch: &Value, judge: &dyn Judge) -> Write {
        let patch = patch.to_string().parse().unwrap();
        self.keeper().record(name, &patch, &self.gates().unwrap(), Some(judge), now()).unwrap()
    }

    /// Writes record `r1`, before a judge who passes it.
    pub(crate) fn patch(&self, patch: &Value) -> Write {
        self.write("r1", patch, &saying(json!({"verdict": "pass", "confidence": 1})))
    }

    /// Answers the one waiting ask.
    pub(crate) fn answer(&self, answer: Answer<'_>) -> Settled {
        let [ask] = &self.ledger.asks().unwrap()[..] else { panic!("not exactly one ask") };
        self.keeper().answer(ask, answer, "me", now()).unwrap()
    }

    pub(crate) fn asks(&self) -> Vec<Id> {
        self.ledger.asks().unwrap().iter().map(|ask| ask.id).collect()
    }

    pub(crate) fn open(&self, kind: ItemKind) -> Vec<String> {
        let threads = self.ledger.threads().unwrap();
        let items = threads.iter().flat_map(|thread| self.ledger.open_items(thread).unwrap());
        items.filter(|item| item.kind == kind).map(|item| item.text).collect()
    }

    pub(crate) fn findings(&self) -> Vec<String> {
        self.open(ItemKind::Finding)
    }

    /// A line for each gate, outcome, reason and producer, with its count.
    pub(crate) fn audit(&self) -> Vec<String> {
        let by = [Field::Gate, Field::Outcome, Field::Reason, Field::Producer];
        let scope = Scope::all(jiff::tz::TimeZone::UTC);
        let lines = audit(&self.ledger, &scope, &by).unwrap().into_iter().map(|(labels, tally)| {
            assert_eq!(tally.count, tally.passed + tally.returned + tally.escalated);
            let group: Vec<_> = labels.iter().map(|it| it.text().unwrap_or("-".into())).collect();
            format!("{} {}", group.join(" "), tally.count)
        });
        lines.collect()
    }

    /// Records the outcome of a handoff, and gives its id.
    pub(crate) fn handoff(&self, status: &str, role: Option<&str>) -> String {
        let id = self.ledger.mint();
        let outcome = json!({
            "kind": "outcome", "handoff": id, "to": "codex", "role": role, "began": now(), "status": status,
            "mode": "strict", "writer": "floor", "head": Head::default(), "max_bytes": 1, "window_bytes": 1,
            "carried": noloss_ledger::Carried::default(), "left_out": [],
        });
        let mut writer = self.ledger.write(self.thread).unwrap();
        writer.record(By::System, serde_json::from_value::<Gate>(outcome).unwrap(), None).unwrap();
        writer.commit().unwrap();
        id.to_string()
    }
}
