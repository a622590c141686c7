//! Writing records through their gates, into a ledger.

use std::collections::BTreeSet;

use jiff::Timestamp;
use noloss_ledger::Id;

use super::change::Change;
use super::decide::{self, Basis, Decision, Opinions, Proposal, Reviewer};
use super::gates::Gate;
use super::history::{self, Held, History};
use super::sampling::TrackRecord;
use super::{Gates, Outcome, Patch, Record, Standing, Write};
use crate::error::{Error, Result};
use crate::gatekeeper::stated;
use crate::journal::{Journal, PersonsAnswer, Subject, SubjectKind};
use crate::judge::{NoAnswer, consult_once};
use crate::{Gatekeeper, Judge};

/// How often a gate judges a record anew because another writer changed it meanwhile.
const MAX_JUDGEMENTS: usize = 3;

const NO_JUDGE: &str = "none was given, and the settings name none under [judges]";

impl Gatekeeper<'_> {
    /// Applies a patch to a record, unless a gate returns it or holds it for a person.
    pub fn record(
        &self,
        name: &str,
        patch: &Patch,
        gates: &Gates,
        judge: Option<&dyn Judge>,
        now: Timestamp,
    ) -> Result<Write> {
        let (subject, patch) = (&self.record_subject(name)?, &patch.redacted(self.ledger));
        let mut answered = Opinions::new();
        while answered.len() <= MAX_JUDGEMENTS * gates.0.len() {
            let written = self.locked(subject, |history| {
                let (before, settings) = (&history.record(), &self.settings.gates);
                let after = &patch.applied_to(before)?;
                gates.check_spelling(before, after)?;
                let passed =
                    |gate: &Gate| history.last_pass(Some(&gate.name)).map(|(_, record)| record);
                let fired =
                    gates.0.iter().filter(|gate| gates.fires(gate, before, after, passed(gate)));
                let fired = fired.map(|gate| Ok((gate, self.track_record(gate, history)?)));
                let fired = fired.collect::<Result<Vec<_>>>()?;
                let proposal =
                    Proposal { name, history, before, after, now, settings, answered: &answered };
                let decisions = match proposal.decide(&fired) {
                    Ok(decisions) => decisions,
                    Err(request) => return Ok(Err(request)),
                };
                let accepted = decide::outcome(&decisions) == Outcome::Accepted;
                let record = if accepted { after } else { before }.clone();
                let proposed = Some((patch, after));
                let alters_risk = gates.differ_in_risk(before, &record);
                let change =
                    Change { name, subject, history, record, decisions, proposed, alters_risk };
                self.apply(&change).map(Ok)
            })?;
            let request = match written {
                Ok(write) => return Ok(write),
                Err(request) => request,
            };
            let prompt = request.prompt().to_owned();
            let answer = match judge.map(|judge| consult_once(judge, request)).transpose()? {
                Some((opinion, call)) => (opinion, Some(call)),
                None => (Err(NoAnswer::Failed(NO_JUDGE.to_owned())), None),
            };
            answered.insert(prompt, answer);
        }
        Err(Error::Contended(name.to_owned()))
    }

    /// The recipient's refusal of a record that passed: the transition is undone, and the record
    /// is returned as if by the judge. `reason` may begin with a reason code and a colon.
    pub fn refuse(&self, name: &str, gate: Option<&str>, reason: &str) -> Result<Write> {
        let (subject, reason) = (&self.record_subject(name)?, stated(reason)?);
        self.locked(subject, |history| {
            history.last().ok_or_else(|| Error::UnknownRecord(name.to_owned()))?;
            let (transition, _) = history.last_pass(gate).ok_or_else(|| {
                let gate = gate.map_or("a gate".to_owned(), |gate| format!("the gate `{gate}`"));
                Error::Invalid(format!(
                    "the record `{name}` is in no state that {gate} passed, so there is nothing \
                     to refuse"
                ))
            })?;
            let record = transition.field.reset(history.record(), &transition.from);
            let decisions = vec![transition.decided(Basis::faulted(Reviewer::Recipient, reason))];
            self.apply(&Change::reviewed(name, subject, history, record, decisions))
        })
    }

    /// A record of the project's, and where it stands.
    pub fn standing(&self, name: &str) -> Result<Standing> {
        let history = History::read(self.ledger, &self.record_subject(name)?)?;
        history.standing(&self.waiting()?).ok_or_else(|| Error::UnknownRecord(name.to_owned()))
    }

    /// The records that this thread has written to, or else all of the project's.
    pub fn standings(&self, thread: Option<&str>) -> Result<Vec<Standing>> {
        let (mut subjects, waiting) = (BTreeSet::new(), self.waiting()?);
        history::outcomes(self.ledger, |_, reviewed| subjects.extend([reviewed.subject]))?;
        let standing = |subject| {
            let history = History::read(self.ledger, &Subject(subject))?;
            Ok(history
                .standing(&waiting)
                .filter(|_| thread.is_none_or(|it| history.was_written_in(it))))
        };
        subjects.into_iter().map(standing).filter_map(Result::transpose).collect()
    }

    /// An approved patch goes onto the record as it now is, which must still meet the requirements.
    pub(crate) fn settle_record(&self, given: &PersonsAnswer<'_>, now: Timestamp) -> Result<Write> {
        let subject = &given.subject();
        self.locked(subject, |history| {
            let mut journal = Journal::open(self.ledger, self.thread, subject)?;
            journal.answer(given)?;
            journal.commit()?;
            let held = history.held().filter(|held| held.ask == given.ask.id);
            let (last, held) = history.last().zip(held).ok_or_else(|| given.orphaned())?;
            let after = held.patch.applied_to(&last.record)?;
            let decisions = held.answered(given, &after, now);
            let accepted = decide::outcome(&decisions) == Outcome::Accepted;
            let (name, record) = (&last.name, if accepted { after } else { history.record() });
            self.apply(&Change::reviewed(name, subject, history, record, decisions))
        })
    }

    fn record_subject(&self, name: &str) -> Result<Subject> {
        if name.trim().is_empty() || name.contains(char::is_control) {
            let cause = "a record's name is blank or holds a control character; give plain text";
            return Err(Error::Invalid(cause.to_owned()));
        }
        Ok(Subject::new(self.ledger, SubjectKind::Record, name))
    }

    fn waiting(&self) -> Result<BTreeSet<Id>> {
        Ok(self.ledger.asks()?.iter().map(|ask| ask.id).collect())
    }

    fn track_record(&self, gate: &Gate, history: &History) -> Result<TrackRecord> {
        let streak = match gate.judge.is_some() && self.settings.gates.halve_after.is_some() {
            true => history::streak(self.ledger, &gate.name, &gate.producer)?,
            false => 0,
        };
        Ok(TrackRecord { streak, doubted: history.doubted(&gate.name) })
    }

    /// Runs `change` in one transaction, in which nobody else can write the record.
    fn locked<T>(
        &self,
        subject: &Subject,
        change: impl FnOnce(&History) -> Result<T>,
    ) -> Result<T> {
        let transaction = self.ledger.transaction()?;
        self.ledger.lock_subject(&subject.0)?;
        let changed = change(&History::read(self.ledger, subject)?)?;
        transaction.commit()?;
        Ok(changed)
    }

    /// Threads are locked in the order of their names, so that two writers can't deadlock.
    fn apply(&self, change: &Change<'_>) -> Result<Write> {
        let unchanged = change.history.last().is_some_and(|last| last.record == change.record);
        if unchanged && change.decisions.is_empty() {
            return Ok(change.report(None));
        }
        let (mut threads, mut ask) = (change.history.threads(), None);
        threads.insert(self.thread);
        for thread in threads {
            let mut journal = Journal::open(self.ledger, thread, change.subject)?;
            if thread == self.thread {
                ask = change.log(&mut journal)?;
                change.open_findings(&mut journal)?;
            }
            change.keep_criteria(&mut journal, thread == self.thread)?;
            change.close_outdated(&mut journal, ask)?;
            journal.commit()?;
        }
        Ok(change.report(ask))
    }
}

impl Held {
    /// The decisions that a person's answer amounts to.
    fn answered(&self, given: &PersonsAnswer<'_>, after: &Record, now: Timestamp) -> Vec<Decision> {
        let doubted = |decision: &&Decision| decision.basis.outcome() == Outcome::Escalated;
        if let Some(reason) = given.rejection {
            let fault =
                |it: &Decision| it.transition.decided(Basis::faulted(Reviewer::Person, reason));
            return self.decisions.iter().filter(doubted).map(fault).collect();
        }
        let unmet = self.decisions.iter().filter_map(|it| it.transition.unmet(after, now));
        let unmet: Vec<_> = unmet.collect();
        let approve = |decision: &Decision| match doubted(&decision) {
            true => decision.transition.decided(Basis::Approved { who: given.who.to_owned() }),
            false => decision.clone(),
        };
        if unmet.is_empty() { self.decisions.iter().map(approve).collect() } else { unmet }
    }
}
