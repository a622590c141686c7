//! Measuring a judge against a gate's reference cases.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::cases::{Case, Labelled};
use super::gates::{Gate, Judging};
use super::verdict::{self, Doubt};
use super::{Gates, Opinion, Verdict};
use crate::error::{Error, Result};
use crate::judge::{NoAnswer, consult};
use crate::{Judge, Share};

/// The tag of a case that has none.
const UNTAGGED: &str = "untagged";

/// How far a judge agrees with the reference cases.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Calibration {
    /// Whether the agreement reaches the bar, at every gate.
    pub ok: bool,
    /// The share of all cases that it got right.
    pub agreement: Share,
    /// The bar.
    pub bar: Share,
    /// How many cases there are.
    pub cases: usize,
    /// The agreement at each gate.
    pub gates: BTreeMap<String, Share>,
    /// The cases that it got wrong.
    pub misses: Vec<Miss>,
    /// Each tag that has a miss.
    pub misses_by_tag: BTreeMap<String, TagMisses>,
}

/// A case that the judge got wrong.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct Miss {
    /// The gate.
    pub gate: String,
    /// The case's name, else its number.
    pub case: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// The right verdict.
    pub expected: Verdict,
    /// What the gate would have done; null if the judge gave no usable verdict.
    pub got: Option<Verdict>,
    /// What the judge said.
    pub detail: String,
}

/// The misses among the cases that have one tag.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, JsonSchema)]
#[non_exhaustive]
pub struct TagMisses {
    /// How many were missed.
    pub misses: usize,
    /// How many have the tag.
    pub cases: usize,
}

impl Gates {
    /// Runs a judge over the cases of one gate, or of all that have any.
    ///
    /// It is asked as at a transition, except that a case is never among its own references.
    pub fn calibrate(
        &self,
        only: Option<&str>,
        judge: &dyn Judge,
        bar: Share,
    ) -> Result<Calibration> {
        let (mut gates, mut misses, mut cases) = (BTreeMap::new(), Vec::new(), 0);
        let mut by_tag: BTreeMap<String, TagMisses> = BTreeMap::new();
        for (gate, judging, labelled) in self.labelled(only)? {
            let requests = labelled.iter().enumerate().map(|(own, case)| {
                let others = judging.cases.iter().enumerate().filter(|(place, _)| *place != own);
                verdict::request(gate, judging, others.map(|(_, case)| case), &case.record)
            });
            let (opinions, _) = consult(judge, requests.collect())?;
            let mut agreed = 0;
            for (number, (case, answered)) in (1..).zip(labelled.iter().zip(&opinions)) {
                let miss = case.miss(number, answered, gate, judging);
                for tag in case.tags() {
                    let tally = by_tag.entry(tag).or_default();
                    tally.cases += 1;
                    tally.misses += usize::from(miss.is_some());
                }
                agreed += usize::from(miss.is_none());
                misses.extend(miss);
            }
            gates.insert(gate.name.clone(), Share::of(agreed, labelled.len()));
            cases += labelled.len();
        }
        by_tag.retain(|_, tally| tally.misses > 0);
        Ok(Calibration {
            ok: gates.values().all(|agreement| *agreement >= bar),
            agreement: Share::of(cases - misses.len(), cases),
            bar,
            cases,
            gates,
            misses,
            misses_by_tag: by_tag,
        })
    }

    /// Every case is read before any judge is paid.
    fn labelled(&self, only: Option<&str>) -> Result<Vec<(&Gate, &Judging, Vec<Labelled>)>> {
        let mut found = Vec::new();
        for gate in self.0.iter().filter(|gate| only.is_none_or(|name| name == gate.name)) {
            if let Some(judging) = gate.judge.as_ref().filter(|it| !it.cases.is_empty()) {
                let cases = judging.cases.iter().map(Case::labelled).collect::<Result<_>>()?;
                found.push((gate, judging, cases));
            }
        }
        if found.is_empty() {
            let named = only.map(|name| format!(" named `{name}`")).unwrap_or_default();
            let remedy = "name a file of them with `cases` under the gate's `judge`";
            return Err(Error::Invalid(format!("no gate{named} has reference cases; {remedy}")));
        }
        Ok(found)
    }
}

impl Labelled {
    fn tags(&self) -> Vec<String> {
        if self.tags.is_empty() { vec![UNTAGGED.to_owned()] } else { self.tags.clone() }
    }

    /// A broken judge escalates everything, which must not count as getting `escalate` right.
    fn miss(
        &self,
        number: usize,
        answered: &Result<Opinion, NoAnswer>,
        gate: &Gate,
        judging: &Judging,
    ) -> Option<Miss> {
        let (got, detail) = match verdict::weigh(answered, &self.record, judging.escalate_below) {
            Ok(opinion) => (Some(opinion.verdict), opinion.grounds()),
            Err((Doubt::LowConfidence | Doubt::JudgeEscalated, why)) => {
                (Some(Verdict::Escalate), why)
            }
            Err((_, why)) => (None, why),
        };
        let name = self.name.as_ref().map(|it| it.as_str().map_or(it.to_string(), str::to_owned));
        (got != Some(self.verdict)).then(|| Miss {
            gate: gate.name.clone(),
            case: name.unwrap_or_else(|| format!("#{number}")),
            tags: self.tags(),
            expected: self.verdict,
            got,
            detail,
        })
    }
}
