//! Reading a review and deciding whether it can stand.

use std::collections::BTreeMap;

use schemars::Schema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{CheckKind, CheckResult, Checked, Decision};
use crate::fields::{Exactly, Fields, one_of};
use crate::workspace::empty_files;
use crate::{ReviewSettings, Share, Workspace};

const TEXTS: &str = "a list of texts";

/// As much of a review as could be read.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Review {
    pub(super) step_id: Option<String>,
    pub(super) producer: Option<String>,
    decision: Option<Decision>,
    next_step_id: Option<String>,
    confidence: Option<Share>,
    criteria_passed: Vec<String>,
    criteria_failed: Vec<String>,
    blocking_issues: Vec<String>,
    pub(super) checks: BTreeMap<CheckKind, CheckResult>,
    pub(super) changed_paths: Vec<String>,
    notes: String,
}

/// The JSON Schema of a review.
pub fn schema() -> Schema {
    let texts = json!({"type": "array", "items": {"type": "string"}});
    let check = json!({"enum": CheckResult::ALL});
    schemars::json_schema!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "Review",
        "type": "object",
        "additionalProperties": false,
        "required": ["step_id", "decision", "confidence", "criteria_passed", "criteria_failed",
                     "blocking_issues", "evidence", "notes"],
        "properties": {
            "step_id": {"type": "string", "minLength": 1},
            "decision": {"enum": Decision::ALL},
            "next_step_id": {"type": ["string", "null"], "description": "Needed by approve_next_step."},
            "confidence": {"type": "number", "minimum": 0, "maximum": 1},
            "criteria_passed": texts,
            "criteria_failed": texts,
            "blocking_issues": texts,
            "evidence": {
                "type": "object",
                "additionalProperties": false,
                "properties": {"tests": check, "lint": check, "typecheck": check, "changed_paths": texts},
            },
            "notes": {"type": "string", "description": "With escalate_human, the question."},
            "producer": {"type": "string", "description": "Whose work it is, for `audit`."},
        },
    })
}

impl Review {
    /// Reads a review, whatever the text, and names what is wrong with its form.
    pub(super) fn parse(json: &str) -> (Self, Vec<String>) {
        match Fields::parse(json) {
            Ok(fields) => Self::read(fields),
            Err(cause) => (Self::default(), vec![format!("the review can't be read: {cause}")]),
        }
    }

    /// Whether the reviewer says that the step is done.
    pub(super) fn completes(&self) -> bool {
        matches!(self.decision, Some(Decision::StepComplete | Decision::ApproveNextStep))
    }

    /// What the review comes to, given the `problems` that have been found already.
    pub(super) fn check(
        &self,
        mut problems: Vec<String>,
        workspace: &dyn Workspace,
        settings: &ReviewSettings,
    ) -> Checked {
        let gone = self.changed_paths.iter().filter(|path| !workspace.exists(path));
        problems
            .extend(gone.map(|path| format!("the changed path `{path}` is not in the project")));
        if self.completes() {
            let empty = empty_files(workspace, &self.changed_paths).into_iter();
            problems.extend(empty.map(|path| format!("the changed file `{path}` is empty")));
        }
        problems.extend(self.contradictions(settings));

        let standing = self.decision.filter(|_| problems.is_empty());
        let decision = standing.unwrap_or(Decision::ChangesRequired);
        Checked {
            decision,
            step_id: self.step_id.clone(),
            next_step_id: self
                .next_step_id
                .clone()
                .filter(|_| decision == Decision::ApproveNextStep),
            problems,
            changes: if decision == Decision::ChangesRequired { self.changes() } else { vec![] },
            ask: None,
        }
    }

    fn read(mut fields: Fields) -> (Self, Vec<String>) {
        let step_id: Option<String> = fields.required("step_id", "text");
        if step_id.as_ref().is_some_and(|id| id.trim().is_empty()) {
            fields.malformed("step_id", "text that is not blank");
        }
        let decision: Option<String> = fields.required("decision", &one_of(Decision::ALL));
        if let Some(word) = decision.as_ref().filter(|word| word.parse::<Decision>().is_err()) {
            fields.malformed("decision", &format!("{}, not `{word}`", one_of(Decision::ALL)));
        }
        let (checks, changed_paths) = fields.within("evidence", evidence).unwrap_or_default();
        let review = Self {
            step_id: step_id.filter(|id| !id.trim().is_empty()),
            producer: fields.text("producer"),
            decision: decision.and_then(|word| word.parse().ok()),
            next_step_id: fields.text("next_step_id"),
            confidence: fields.required("confidence", "a number from 0 to 1"),
            criteria_passed: fields.required("criteria_passed", TEXTS).unwrap_or_default(),
            criteria_failed: fields.required("criteria_failed", TEXTS).unwrap_or_default(),
            blocking_issues: fields.required("blocking_issues", TEXTS).unwrap_or_default(),
            checks,
            changed_paths,
            notes: fields.required("notes", "text").unwrap_or_default(),
        };
        (review, fields.finish().iter().map(ToString::to_string).collect())
    }

    /// Where the decision goes against the rest of the review, or against the settings.
    fn contradictions(&self, settings: &ReviewSettings) -> Vec<String> {
        let mut found = Vec::new();
        match self.decision {
            Some(Decision::ApproveNextStep) if self.next_step_id.is_none() => {
                found.push("approve_next_step needs `next_step_id`".to_owned());
            }
            Some(Decision::ApproveNextStep) if self.next_step_id == self.step_id => {
                found.push("`next_step_id` is the step under review".to_owned());
            }
            Some(Decision::EscalateHuman) if self.question().is_none() => {
                found.push("escalate_human needs its question in `notes`".to_owned());
            }
            _ => {}
        }
        let Some(claim @ (Decision::StepComplete | Decision::ApproveNextStep)) = self.decision
        else {
            return found;
        };
        let lists = [
            ("criteria_failed", &self.criteria_failed),
            ("blocking_issues", &self.blocking_issues),
        ];
        for (name, listed) in lists.iter().filter(|(_, listed)| !listed.is_empty()) {
            found.push(format!("{claim} can't go with `{name}`: {}", listed.join("; ")));
        }
        let least = settings.min_confidence;
        if let Some(confidence) = self.confidence.filter(|&confidence| confidence < least) {
            found.push(format!("{claim} needs a `confidence` of {least}, and has {confidence}"));
        }
        let own = self.step_id.as_ref().and_then(|step| settings.steps.get(step));
        for kind in CheckKind::ALL {
            match self.checks.get(kind).unwrap_or(&CheckResult::NotRun) {
                CheckResult::Failed => found.push(format!("{claim} can't go with failed `{kind}`")),
                CheckResult::NotRun if own.unwrap_or(&settings.checks).contains(kind) => {
                    found.push(format!(
                        "this step needs `{kind}` to have passed, and it is not_run"
                    ));
                }
                _ => {}
            }
        }
        found
    }

    /// All that the reviewer found wrong with the work.
    fn changes(&self) -> Vec<String> {
        let mut changes = self.objections();
        if self.decision == Some(Decision::ChangesRequired) {
            match self.notes.trim() {
                "" if changes.is_empty() => changes.push("The reviewer gave no reason.".to_owned()),
                "" => {}
                notes => changes.push(notes.to_owned()),
            }
        }
        changes
    }

    pub(super) fn objections(&self) -> Vec<String> {
        let failed = self.criteria_failed.iter().map(|criterion| format!("Not met: {criterion}"));
        failed
            .chain(self.blocking_issues.iter().map(|issue| format!("Blocking: {issue}")))
            .collect()
    }

    /// The notes, or failing those the blocking issues.
    pub(super) fn question(&self) -> Option<String> {
        let candidates = [self.notes.clone(), self.blocking_issues.join("\n")];
        candidates.iter().map(|text| text.trim()).find(|text| !text.is_empty()).map(str::to_owned)
    }

    /// What a person needs to know besides the question.
    pub(super) fn diagnosis(&self, step: &str) -> String {
        let mut lines = vec![format!("The reviewer of step {step} asks this.")];
        lines.extend(self.objections());
        lines.extend(self.checks.iter().map(|(kind, result)| format!("{kind}: {result}")));
        lines.push("An answer is recorded for the next review. It runs nothing.".to_owned());
        lines.join("\n")
    }
}

fn evidence(fields: &mut Fields) -> (BTreeMap<CheckKind, CheckResult>, Vec<String>) {
    let form = one_of(CheckResult::ALL);
    let checks = CheckKind::ALL.iter().filter_map(|&kind| {
        fields.optional(kind.name(), &form).map(|Exactly(result)| (kind, result))
    });
    (checks.collect(), fields.optional("changed_paths", TEXTS).unwrap_or_default())
}
