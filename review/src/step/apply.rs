//! Recording reviews in a ledger.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use noloss_ledger::{AskKind, ItemKind, Opened};
use serde::{Deserialize, Serialize};

use super::review::Review;
use super::{Answered, CheckResult, Checked, Decision};
use crate::audit::APPROVED;
use crate::error::Result;
use crate::fingerprint::{Files, normalised_text};
use crate::journal::{AuditLabels, Journal, Past, PersonsAnswer, Subject, SubjectKind, finding};
use crate::judge::clipped;
use crate::{Gatekeeper, Workspace};

/// The gate's name in the audit.
const GATE: &str = "review";

/// The topics of a step's items: the step itself, and its two kinds of finding.
const WORK: &str = "work";
const PROBLEMS: &str = "problems";
const CHANGES: &str = "changes";

/// The stored detail of an outcome.
#[derive(Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Entry {
    Checked {
        checked: Checked,
        review: Box<Review>,
        #[serde(default)]
        files: Files,
    },
    Answered {
        answered: Answered,
    },
}

impl Gatekeeper<'_> {
    /// Checks a review and acts on it. Text that is no review at all gives `changes_required`.
    pub fn review(&self, json: &str, workspace: &dyn Workspace) -> Result<Checked> {
        let (review, mut problems) = Review::parse(json);
        let files = Files::of(workspace, &review.changed_paths)?;
        let subject = Subject::new(
            self.ledger,
            SubjectKind::Step,
            review.step_id.as_deref().unwrap_or_default(),
        );
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        if review.completes() {
            problems.extend(self.earlier_objections(&subject, &review, &files, workspace)?);
        }
        let mut checked = review.check(problems, workspace, &self.settings.review);
        // A step isn't complete while a question about it waits for a person.
        if review.completes()
            && checked.problems.is_empty()
            && let Some(ask) = journal.waiting()?.first()
        {
            (checked.decision, checked.next_step_id) = (Decision::EscalateHuman, None);
            checked.ask = Some(ask.id);
        }
        // With no step, no later pass could close a finding.
        if let Some(step) = &review.step_id {
            self.act(&mut journal, (step, &subject), &review, &mut checked)?;
        }
        let reason = match checked.decision {
            Decision::ChangesRequired if !checked.problems.is_empty() => Some("invalid-review"),
            Decision::ChangesRequired => Some("changes-asked"),
            Decision::EscalateHuman => Some("question"),
            Decision::StepComplete | Decision::ApproveNextStep => None,
        };
        let (outcome, producer) = (checked.decision.name(), review.producer.as_deref());
        let entry =
            Entry::Checked { checked: checked.clone(), review: Box::new(review.clone()), files };
        journal.log(AuditLabels { gate: GATE, outcome, reason, producer }, &entry)?;
        journal.commit()?;
        Ok(checked)
    }

    /// What earlier reviews of the step hold against completing it: a check that failed and has
    /// not passed since, and a person's no to files that have not been edited since.
    fn earlier_objections(
        &self,
        subject: &Subject,
        review: &Review,
        files: &Files,
        workspace: &dyn Workspace,
    ) -> Result<Vec<String>> {
        let (name, mut spellings) = (normalised_text(&subject.0), BTreeSet::new());
        self.ledger.each_review(|_, _, reviewed| {
            spellings.extend(Some(reviewed.subject).filter(|it| normalised_text(it) == name));
        })?;
        let mut history = Vec::new();
        for spelling in spellings {
            history.extend(Subject(spelling).history::<Entry>(self.ledger)?);
        }
        history.sort_by_key(|past| past.at);
        let (mut failed, mut asked, mut refused) =
            (BTreeSet::new(), HashMap::new(), BTreeMap::new());
        for Past { thread, detail, .. } in history {
            match detail {
                // Another thread may use the same id for another step, so there only the files tell.
                Entry::Checked { checked, review, files: earlier } => {
                    let is_unedited = files.are_unedited_since(&earlier);
                    let is_same_work = is_unedited && !earlier.is_empty() && !files.is_empty();
                    if thread != self.thread && !is_same_work {
                        continue;
                    }
                    for (kind, result) in &review.checks {
                        match result {
                            CheckResult::Failed => failed.insert(*kind),
                            CheckResult::Passed => failed.remove(kind),
                            CheckResult::NotRun => false,
                        };
                    }
                    if let Some(question) = review.question().filter(|_| checked.ask.is_some()) {
                        let is_unedited = is_unedited
                            || earlier.are_still_at(workspace, &review.changed_paths)?;
                        asked.insert(clipped(&question), is_unedited);
                    }
                }
                Entry::Answered { answered } if answered.approved => {
                    _ = refused.remove(&answered.question)
                }
                Entry::Answered { answered: Answered { question, reason, .. } } => {
                    if asked.get(&question) == Some(&true) {
                        refused.insert(question, reason.unwrap_or_default());
                    }
                }
            }
        }
        failed.retain(|kind| review.checks.get(kind).is_none_or(|&it| it == CheckResult::NotRun));
        let failed = failed
            .iter()
            .map(|kind| format!("`{kind}` failed in an earlier review, and has not passed since"));
        let refused = refused.iter().map(|(question, why)| {
            format!("a person said no ({why}), and none of those files has been edited since; edit one, or ask again: {question}")
        });
        Ok(failed.chain(refused).collect())
    }

    fn act(
        &self,
        journal: &mut Journal<'_>,
        (step, subject): (&str, &Subject),
        review: &Review,
        checked: &mut Checked,
    ) -> Result<()> {
        let findings = |lead: &str, texts: &[String]| {
            texts.iter().map(|text| finding(format!("Step {step} {lead}: {text}"))).collect()
        };
        let problems = findings("has a review that can't stand", &checked.problems);
        journal.replace(&subject.topic(PROBLEMS), problems, "A later review corrected it")?;
        if checked.decision == Decision::EscalateHuman {
            journal
                .add(&subject.topic(CHANGES), findings("needs changes", &review.objections()))?;
        }
        match checked.decision {
            Decision::ChangesRequired => {
                journal
                    .add(&subject.topic(CHANGES), findings("needs changes", &checked.changes))?;
            }
            Decision::EscalateHuman if checked.ask.is_some() => {}
            Decision::EscalateHuman => {
                let question = review.question().unwrap_or_default();
                checked.ask =
                    Some(journal.ask(AskKind::Review, &question, &review.diagnosis(step))?);
            }
            Decision::StepComplete | Decision::ApproveNextStep => {
                let note = format!("Step {step} passed its review");
                journal.close(&subject.topic(CHANGES), &note)?;
                journal.close(&subject.topic(WORK), &note)?;
            }
        }
        if let Some(next) = &checked.next_step_id {
            let why = format!("The review of step {step} approved it as the next step");
            let topic = Subject::new(self.ledger, SubjectKind::Step, next).topic(WORK);
            journal.add(&topic, vec![Opened::new(ItemKind::Work, next).because(why)])?;
        }
        Ok(())
    }

    pub(crate) fn settle_step(&self, given: &PersonsAnswer<'_>) -> Result<Answered> {
        let subject = given.subject();
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        journal.answer(given)?;
        let history = subject.history_in(self.ledger, self.thread)?;
        let asked = history.into_iter().find_map(|entry| match entry {
            Entry::Checked { checked, review, .. } if checked.ask == Some(given.ask.id) => {
                Some((review.step_id?, review.producer))
            }
            _ => None,
        });
        let (step, producer) = asked.ok_or_else(|| given.orphaned())?;
        let (question, who) = (&given.ask.question, given.who);
        let (outcome, reason) = match given.rejection {
            None => {
                let text = format!("On step {step}, {who} said yes to: {question}");
                let mut decision = Opened::new(ItemKind::Decision, text);
                decision.why = given.reason.map(str::to_owned);
                journal.add(&subject.topic("answers"), vec![decision])?;
                (APPROVED, "approved")
            }
            Some(why) => {
                let text =
                    format!("Step {step} needs changes: {why} ({who} said no to: {question})");
                journal.add(&subject.topic(CHANGES), vec![finding(text)])?;
                (Decision::ChangesRequired.name(), "rejected")
            }
        };
        let answered = Answered {
            step_id: step,
            question: question.clone(),
            approved: given.rejection.is_none(),
            reason: given.reason.map(str::to_owned),
        };
        let labels = AuditLabels {
            gate: GATE,
            outcome,
            reason: Some(reason),
            producer: producer.as_deref(),
        };
        journal.log(labels, &Entry::Answered { answered: answered.clone() })?;
        journal.commit()?;
        Ok(answered)
    }
}
