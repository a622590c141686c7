//! What the gate found: the violations, and how each rule fared.

use std::collections::BTreeMap;

use noloss_ledger::{Budget, Rule, Violation};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{Brief, Range};

/// The result of the gate.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether no rule is broken.
    pub ok: bool,
    /// Ordered by rule, then by item.
    pub violations: Vec<Violation>,
    /// How each of the ten rules fared.
    pub rules: BTreeMap<Rule, RuleStatus>,
    /// The range that was replayed and its budget, unless it is damaged.
    #[serde(skip)]
    replayed: Option<(Range, Budget)>,
}

/// How one rule fared.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuleStatus {
    /// It was checked, and holds.
    Passed,
    /// It has a violation.
    Failed,
    /// The range has nothing for it to carry, or the full transcript waives it.
    NotApplicable,
    /// The gate lacked what it needs: a sound range, the brief or the seed.
    NotChecked,
}

impl Verdict {
    /// A verdict with no violations yet, on rules that fared as `status` says.
    pub(crate) fn new(
        replayed: Option<(Range, Budget)>,
        status: impl Fn(Rule) -> RuleStatus,
    ) -> Self {
        let rules = Rule::ALL.iter().map(|&rule| (rule, status(rule))).collect();
        Self { ok: true, violations: Vec::new(), rules, replayed }
    }

    /// The verdict on something that could not be read far enough to check any other rule.
    pub fn unreadable(violation: Violation) -> Self {
        let mut verdict = Self::new(None, |_| RuleStatus::NotChecked);
        verdict.add([violation]);
        verdict
    }

    /// Gives a draft the range and the budget that it left to the replay.
    pub fn complete(&self, draft: &mut Brief) {
        if let Some((range, budget)) = &self.replayed {
            draft.range.get_or_insert_with(|| range.clone());
            draft.budget.get_or_insert(*budget);
        }
    }

    /// Adds violations, and marks their rules as failed.
    pub fn add(&mut self, violations: impl IntoIterator<Item = Violation>) {
        for violation in violations {
            self.ok = false;
            self.rules.insert(violation.rule, RuleStatus::Failed);
            self.violations.push(violation);
        }
        self.violations.sort();
        self.violations.dedup();
    }

    /// The rules that fared this way, in order.
    pub fn rules_with(&self, status: RuleStatus) -> impl Iterator<Item = Rule> {
        self.rules.iter().filter(move |(_, fared)| **fared == status).map(|(&rule, _)| rule)
    }
}
