//! A thread as plain JSON, chained and digested without noloss's own code.

use std::collections::BTreeSet;

use noloss_ledger::{LeftOut, Mode};
use noloss_verifier::{Rule, Seed, Violation, verify};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::naive;

/// Violations, less their wording.
pub(crate) type Broken = BTreeSet<(Rule, Option<String>)>;

#[derive(Clone, Debug, Default)]
pub(crate) struct Thread {
    pub(crate) events: Vec<Value>,
}

/// The id of the event at `seq`.
pub(crate) fn id(seq: usize) -> String {
    format!("01{seq:024}")
}

impl Thread {
    pub(crate) fn push(&mut self, by: &str, mut event: Value) -> String {
        let id = id(self.events.len() + 1);
        (event["id"], event["by"]) = (json!(id), json!(by));
        self.events.push(event);
        id
    }

    pub(crate) fn open(&mut self, item: &str, text: &str) -> String {
        self.push("agent", json!({"kind": "opened", "item": item, "text": text}))
    }

    pub(crate) fn say(&mut self, by: &str, text: &str) -> String {
        self.push(by, json!({"kind": "message", "text": text}))
    }

    pub(crate) fn lines(&self) -> Vec<String> {
        let mut hash = blake3::Hash::from_bytes([0; 32]);
        let line = |(seq, event): (u64, &Value)| {
            let mut rest = event.as_object().unwrap().clone();
            let [id, by, kind] = ["id", "by", "kind"].map(|field| rest.remove(field).unwrap());
            let mut content = format!(
                r#"{{"seq":{seq},"id":{id},"at":"2026-01-01T00:00:00Z","by":{by},"kind":{kind}"#
            );
            content.extend(rest.iter().map(|(name, value)| format!(r#","{name}":{value}"#)));
            hash = blake3::hash(&[hash.as_bytes(), content.as_bytes()].concat());
            format!("{content},\"hash\":\"{hash}\"}}\n")
        };
        (1..).zip(&self.events).map(line).collect()
    }

    pub(crate) fn export(&self) -> String {
        self.lines().concat()
    }

    /// A brief that lists these ids, and is right about the range and the budget.
    pub(crate) fn brief(&self, ids: impl IntoIterator<Item = String>) -> Value {
        let items: Vec<_> = ids.into_iter().map(|id| json!({"id": id})).collect();
        let (budget, range) = (naive::budget(self), range_of(&self.export()));
        json!({"objective": "Ship it", "items": items, "budget": budget, "range": range})
    }

    pub(crate) fn floor(&self) -> Value {
        self.brief(naive::open(self))
    }

    pub(crate) fn gate(&self, brief: &Value) -> Broken {
        gate(&self.export(), brief)
    }

    pub(crate) fn gate_seed(
        &self,
        brief: &Value,
        seed: &str,
        mode: Mode,
        left_out: &[LeftOut],
    ) -> Broken {
        let (brief, seed) = (brief.to_string().parse().unwrap(), Seed::new(seed, mode, left_out));
        named(verify(self.export().as_bytes(), &brief, Some(seed)))
    }
}

pub(crate) fn range_of(export: &str) -> Value {
    let sha256: String = Sha256::digest(export).iter().map(|byte| format!("{byte:02x}")).collect();
    let count = export.lines().count();
    json!({"from_seq": 1, "to_seq": count, "count": count, "sha256": sha256})
}

pub(crate) fn gate(export: &str, brief: &Value) -> Broken {
    named(verify(export.as_bytes(), &brief.to_string().parse().unwrap(), None))
}

pub(crate) fn named(violations: Vec<Violation>) -> Broken {
    assert!(violations.is_sorted());
    violations.iter().map(|broken| (broken.rule, broken.item.map(|id| id.to_string()))).collect()
}

/// This one violation and no other.
pub(crate) fn only(rule: Rule, item: Option<&str>) -> Broken {
    Broken::from([(rule, item.map(str::to_owned))])
}
