//! The ask with which a run stops, and its answers.

use noloss_handoff::Handoff;
use noloss_handoff::wording::{self, count};
use noloss_ledger::gate::{Answer, Asked, Gate};
use noloss_ledger::{Ask, AskKind, By};

use super::decide::Stop;
use crate::call::Call;
use crate::error::Result;

impl Call<'_> {
    /// Asks whether the successor of an accepted handoff should start.
    pub(super) fn ask_to_go_on(&self, stop: Stop, handoff: &Handoff) -> Result<Ask> {
        let (ledger, to) = (self.ledger()?, self.project.engine_title(&handoff.to));
        let why = match stop {
            Stop::InARow(n) => format!(
                "There {} {} in a row with no word from you; `noloss handoffs` lists them.",
                if n == 1 { "was" } else { "were" },
                count(n.into(), "wind-down")
            ),
            Stop::AllLimited(Some(at)) => {
                let at = at.strftime("%Y-%m-%d %H:%M UTC");
                format!("No engine of the run has quota. {to}'s limit resets at {at}.")
            }
            Stop::AllLimited(None) => "No engine of the run has quota.".to_owned(),
            Stop::BudgetSpent => {
                let budget = wording::budget(&ledger.thread(&handoff.thread)?.budget);
                format!("The budget is spent: {budget}.")
            }
        };
        let asked = Asked {
            about: AskKind::WindDown,
            subject: handoff.id.to_string(),
            question: format!("The run of `{}` has stopped. Should {to} carry on?", handoff.thread),
            diagnosis: format!(
                "{why}\nThe seed has passed the gate. Approve to start {to} on it, or go on under watch: repeat the run with `--carry`, as in `noloss run {} --carry`.",
                handoff.to
            ),
        };
        let mut writer = ledger.write(&handoff.thread)?;
        let id = writer.record(By::System, Gate::Asked(asked), None)?;
        writer.commit()?;
        Ok(ledger.ask(&id.to_string())?)
    }

    /// A new run of the thread settles the asks that earlier ones left.
    pub(super) fn supersede_wind_downs(&self, thread: &str) -> Result<()> {
        let mut asks = self.ledger()?.asks()?;
        asks.retain(|ask| ask.kind == AskKind::WindDown && ask.thread == thread);
        let reason = Some("A new run began");
        asks.iter()
            .try_for_each(|ask| self.record_answer(ask, Answer::Superseded, "noloss", reason))
    }

    /// Settles the ask, and gives the handoff that it is about.
    pub(in crate::operations) fn answer_wind_down(
        &self,
        ask: &Ask,
        approves: bool,
        who: &str,
        reason: Option<&str>,
    ) -> Result<Handoff> {
        let handoff = Handoff::load(self.ledger()?, &ask.subject)?;
        let answer = if approves { Answer::Approve } else { Answer::Reject };
        self.record_answer(ask, answer, who, reason)?;
        if approves {
            self.remark_if_it_may_resume(&handoff.thread)?;
        }
        Ok(handoff)
    }

    fn record_answer(
        &self,
        ask: &Ask,
        answer: Answer,
        who: &str,
        reason: Option<&str>,
    ) -> Result<()> {
        let mut writer = self.ledger()?.write(&ask.thread)?;
        writer.answer(ask.id, answer, who, reason)?;
        Ok(writer.commit().map(drop)?)
    }
}
