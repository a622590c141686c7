//! Recording reviews in a ledger.

use noloss_ledger::{AskKind, ItemKind, Opened};
use serde::{Deserialize, Serialize};

use super::review::Review;
use super::{Answered, Checked, Decision};
use crate::error::Result;
use crate::journal::{Heading, Journal, Ruling, Subject, finding};
use crate::{Gatekeeper, Workspace};

/// The gate's name in the audit.
const GATE: &str = "review";
/// What begins the subject of every step.
const KIND: &str = "step";

/// The topics of a step's items: the step itself, and its two kinds of finding.
const WORK: &str = "work";
const PROBLEMS: &str = "problems";
const CHANGES: &str = "changes";

/// The stored detail of an outcome.
#[derive(Serialize, Deserialize)]
#[serde(tag = "is", rename_all = "snake_case")]
enum Entry {
    Checked { checked: Checked, review: Box<Review> },
    Answered { answered: Answered },
}

impl Gatekeeper<'_> {
    /// Checks a review and acts on it. Text that is no review at all gives `changes_required`.
    pub fn review(&self, json: &str, workspace: &dyn Workspace) -> Result<Checked> {
        let (review, mut checked) = Review::check(json, workspace, &self.settings.review);
        let subject =
            Subject::new(self.ledger, KIND, review.step_id.as_deref().unwrap_or_default());
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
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
        let entry = Entry::Checked { checked: checked.clone(), review: Box::new(review.clone()) };
        journal.log(Heading { gate: GATE, outcome, reason, producer }, &entry)?;
        journal.commit()?;
        Ok(checked)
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
        journal.replace(&subject.topic(PROBLEMS), problems, "A later review mended it")?;
        match checked.decision {
            Decision::ChangesRequired => {
                journal
                    .add(&subject.topic(CHANGES), findings("needs changes", &checked.changes))?;
            }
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
            let topic = Subject::new(self.ledger, KIND, next).topic(WORK);
            journal.add(&topic, vec![Opened::new(ItemKind::Work, next).because(why)])?;
        }
        Ok(())
    }

    pub(crate) fn settle_step(&self, ruling: &Ruling<'_>) -> Result<Answered> {
        let subject = ruling.subject();
        let mut journal = Journal::open(self.ledger, self.thread, &subject)?;
        journal.answer(ruling)?;
        let history = subject.history_in(self.ledger, self.thread)?;
        let asked = history.into_iter().find_map(|entry| match entry {
            Entry::Checked { checked, review } if checked.ask == Some(ruling.ask.id) => {
                Some((review.step_id?, review.producer))
            }
            _ => None,
        });
        let (step, producer) = asked.ok_or_else(|| ruling.orphaned())?;
        let (question, who) = (&ruling.ask.question, ruling.who);
        let (outcome, reason) = match ruling.rejection {
            None => {
                let text = format!("On step {step}, {who} said yes to: {question}");
                let mut decision = Opened::new(ItemKind::Decision, text);
                decision.why = ruling.reason.map(str::to_owned);
                journal.add(&subject.topic("answers"), vec![decision])?;
                ("approved", "approved")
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
            approved: ruling.rejection.is_none(),
            reason: ruling.reason.map(str::to_owned),
        };
        let heading =
            Heading { gate: GATE, outcome, reason: Some(reason), producer: producer.as_deref() };
        journal.log(heading, &Entry::Answered { answered: answered.clone() })?;
        journal.commit()?;
        Ok(answered)
    }
}
