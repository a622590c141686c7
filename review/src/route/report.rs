//! Reading the result that a role reports.

use schemars::Schema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Role, Verdict};
use crate::fields::{Exactly, Fields, Problem, one_of};

/// As much of a result as could be read. Words are kept as they were spelled.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Report {
    pub(super) dispatch: Option<String>,
    pub(super) result_role: Option<Role>,
    pub(super) verdict: Option<String>,
    pub(super) evidence: Option<String>,
    pub(super) blockers: Vec<String>,
    pub(super) evidence_owner: Option<String>,
    pub(super) next_role: Option<String>,
    pub(super) replan_reason: Option<String>,
    pub(super) out_of_scope: bool,
    /// What is wrong with its form, in words that quote none of it.
    pub(super) problems: Vec<String>,
}

/// The JSON Schema of a result to route.
pub fn schema() -> Schema {
    let texts = json!({"type": ["array", "string"], "items": {"type": "string"}});
    schemars::json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Result",
        "type": "object",
        "additionalProperties": false,
        "required": ["dispatch", "result_role", "verdict"],
        "properties": {
            "dispatch": {"type": "string", "description": "The id of the handoff that gave out the work."},
            "result_role": {"enum": Role::ALL},
            "verdict": {"enum": Verdict::ALL},
            "evidence": {"type": "string", "description": "Without it, the route is INCOMPLETE."},
            "blockers": texts,
            "evidence_owner": {"enum": Role::ALL},
            "next_role": {"anyOf": [{"enum": Role::ALL}, {"const": "stop"}]},
            "replan_reason": {"type": "string"},
            "out_of_scope": {"anyOf": [{"type": "boolean"}, texts]},
        },
    })
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Texts {
    One(String),
    Many(Vec<String>),
}

impl Texts {
    fn not_blank(self) -> Vec<String> {
        let mut texts = match self {
            Self::One(text) => vec![text],
            Self::Many(texts) => texts,
        };
        texts.retain(|text| !text.trim().is_empty());
        texts
    }
}

/// Saying what is out of scope says that something is.
#[derive(Deserialize)]
#[serde(untagged)]
enum Scope {
    Flag(bool),
    Named(Texts),
}

impl Report {
    pub(super) fn read(json: &str) -> Self {
        let Ok(mut fields) = Fields::parse(json) else {
            return Self {
                problems: vec!["it is not one JSON object".to_owned()],
                ..Self::default()
            };
        };
        let role = fields.required("result_role", &one_of(Role::ALL));
        let blockers = fields.optional("blockers", "text or a list of texts");
        let report = Self {
            dispatch: fields.required("dispatch", "a handoff's id"),
            result_role: role.map(|Exactly(role)| role),
            verdict: fields.required("verdict", &one_of(Verdict::ALL)),
            evidence: fields.text("evidence"),
            blockers: blockers.map(Texts::not_blank).unwrap_or_default(),
            evidence_owner: fields.text("evidence_owner"),
            next_role: fields.text("next_role"),
            replan_reason: fields.text("replan_reason"),
            out_of_scope: match fields.optional("out_of_scope", "true, false or text") {
                Some(Scope::Flag(flag)) => flag,
                Some(Scope::Named(texts)) => !texts.not_blank().is_empty(),
                None => false,
            },
            problems: Vec::new(),
        };
        let unquoted = |problem: &Problem| match problem {
            Problem::Unknown(_) => {
                "a field is not one that `noloss schema result` lists".to_owned()
            }
            Problem::Repeated(_) => "a field is given twice".to_owned(),
            ours => ours.to_string(),
        };
        let mut problems: Vec<_> = fields.finish().iter().map(unquoted).collect();
        problems.dedup();
        Self { problems, ..report }
    }

    pub(super) fn verdict(&self) -> Option<Verdict> {
        self.verdict.as_ref()?.parse().ok()
    }
}
