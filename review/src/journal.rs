//! What the gates write to a ledger and read back: outcomes, findings and asks.

use std::collections::HashSet;

use jiff::Timestamp;
use noloss_ledger::gate::{Answer, Asked, Gate, Reviewed};
use noloss_ledger::{Ask, AskKind, By, Draft, Hash, Id, Item, ItemKind, Ledger, Opened, Writer};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::error::{Error, Result};
use crate::judge::clipped;

/// A longer name is known by its digest.
const MAX_NAME_BYTES: usize = 200;

/// What kind of thing is under review. It begins the subject.
#[derive(Clone, Copy, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum SubjectKind {
    Record,
    Job,
    Step,
}

impl SubjectKind {
    /// What a subject is, unless it is a routing's.
    pub(crate) fn of(subject: &str) -> Option<Self> {
        subject.split_once(':')?.0.parse().ok()
    }
}

/// What is under review, as its events and asks name it: `record:r1`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Subject(pub(crate) String);

impl Subject {
    /// A name that can't be stored as it is, or told apart from a topic, goes by its digest.
    pub(crate) fn new(ledger: &Ledger, kind: SubjectKind, name: &str) -> Self {
        let plain = format!("{kind}:{name}");
        let fits = name.len() <= MAX_NAME_BYTES
            && !name.contains(|c: char| c.is_control() || "#~".contains(c))
            && ledger.redact(&plain) == plain;
        Self(if fits { plain } else { format!("{kind}:~{:.24}", Hash::of(name.as_bytes())) })
    }

    /// The topic of one set of items about this subject.
    pub(crate) fn topic(&self, part: &str) -> String {
        format!("{}#{part}", self.0)
    }

    /// Its outcomes in every thread, in order within each.
    pub(crate) fn history<D: DeserializeOwned>(&self, ledger: &Ledger) -> Result<Vec<Past<D>>> {
        let mut history = Vec::new();
        for (thread, event) in ledger.gate_events_about(&self.0)? {
            if let Gate::Reviewed(reviewed) = event.body {
                history.push(Past { thread, at: event.at, detail: detail(reviewed)? });
            }
        }
        Ok(history)
    }

    /// The details of its outcomes in one thread, in order.
    pub(crate) fn history_in<D: DeserializeOwned>(
        &self,
        ledger: &Ledger,
        thread: &str,
    ) -> Result<Vec<D>> {
        let history = self.history(ledger)?.into_iter();
        Ok(history.filter(|past| past.thread == thread).map(|past| past.detail).collect())
    }
}

/// An earlier outcome.
pub(crate) struct Past<D> {
    pub(crate) thread: String,
    pub(crate) at: Timestamp,
    pub(crate) detail: D,
}

pub(crate) fn detail<D: DeserializeOwned>(reviewed: Reviewed) -> Result<D> {
    Ok(serde_json::from_value(reviewed.detail).map_err(noloss_ledger::Error::from)?)
}

/// What `audit` counts an outcome by.
pub(crate) struct AuditLabels<'a> {
    pub(crate) gate: &'a str,
    pub(crate) outcome: &'a str,
    pub(crate) reason: Option<&'a str>,
    pub(crate) producer: Option<&'a str>,
}

/// A person's answer to an ask.
pub(crate) struct PersonsAnswer<'a> {
    pub(crate) ask: &'a Ask,
    pub(crate) who: &'a str,
    /// Why the person said no, if they did.
    pub(crate) rejection: Option<&'a str>,
    /// Why they said either.
    pub(crate) reason: Option<&'a str>,
}

impl PersonsAnswer<'_> {
    pub(crate) fn subject(&self) -> Subject {
        Subject(self.ask.subject.clone())
    }

    /// The error for an ask whose outcome is not in the ledger.
    pub(crate) fn orphaned(&self) -> Error {
        noloss_ledger::Error::Damaged(format!("no gate's outcome holds ask {}", self.ask.id)).into()
    }
}

/// One thread's write lock, held to record a decision on one subject.
pub(crate) struct Journal<'a> {
    writer: Writer<'a>,
    subject: &'a Subject,
}

impl<'a> Journal<'a> {
    pub(crate) fn open(ledger: &'a Ledger, thread: &str, subject: &'a Subject) -> Result<Self> {
        Ok(Self { writer: ledger.write(thread)?, subject })
    }

    pub(crate) fn commit(self) -> Result<()> {
        Ok(self.writer.commit().map(drop)?)
    }

    pub(crate) fn log(&mut self, labels: AuditLabels<'_>, detail: &impl Serialize) -> Result<()> {
        let reviewed = Reviewed {
            subject: self.subject.0.clone(),
            gate: labels.gate.to_owned(),
            outcome: labels.outcome.to_owned(),
            reason: labels.reason.map(str::to_owned),
            producer: labels.producer.map(str::to_owned),
            detail: serde_json::to_value(detail).map_err(noloss_ledger::Error::from)?,
        };
        Ok(self.writer.record(By::System, Gate::Reviewed(reviewed), None).map(drop)?)
    }

    /// Queues a question for a person, unless the very same one is waiting.
    pub(crate) fn ask(&mut self, about: AskKind, question: &str, diagnosis: &str) -> Result<Id> {
        let (question, diagnosis) = (self.as_stored(question), self.redacted(diagnosis));
        let same = |ask: &Ask| ask.question == question && ask.diagnosis == diagnosis;
        if let Some(ask) = self.waiting()?.into_iter().find(same) {
            return Ok(ask.id);
        }
        let asked = Asked { about, subject: self.subject.0.clone(), question, diagnosis };
        Ok(self.writer.record(By::System, Gate::Asked(asked), None)?)
    }

    /// Takes this thread's asks about the subject off the queue, since later work has replaced them.
    pub(crate) fn supersede_asks(&mut self, except: Option<Id>) -> Result<()> {
        for ask in self.waiting()?.iter().filter(|ask| Some(ask.id) != except) {
            self.writer.answer(ask.id, Answer::Superseded, "noloss", None)?;
        }
        Ok(())
    }

    /// Fails if another answer got there first.
    pub(crate) fn answer(&mut self, given: &PersonsAnswer<'_>) -> Result<()> {
        let answer = if given.rejection.is_some() { Answer::Reject } else { Answer::Approve };
        Ok(self.writer.answer(given.ask.id, answer, given.who, given.reason)?)
    }

    /// Opens each item under the topic, unless one with its text is open there already.
    pub(crate) fn add(&mut self, topic: &str, items: Vec<Opened>) -> Result<()> {
        let mut open: HashSet<_> = self.items(topic)?.into_iter().map(|item| item.text).collect();
        for mut item in items {
            item.text = self.as_stored(&item.text);
            item.why = item.why.as_deref().map(|why| self.as_stored(why));
            if open.insert(item.text.clone()) {
                self.writer.append(Draft::open(By::System, item.about(topic)))?;
            }
        }
        Ok(())
    }

    /// Makes these the topic's only open items. The others are closed with `note`.
    pub(crate) fn replace(&mut self, topic: &str, items: Vec<Opened>, note: &str) -> Result<()> {
        let kept: HashSet<_> = items.iter().map(|item| self.as_stored(&item.text)).collect();
        for item in self.items(topic)?.iter().filter(|item| !kept.contains(&item.text)) {
            self.writer.append(Draft::close(By::System, item.id, Some(note.to_owned())))?;
        }
        self.add(topic, items)
    }

    pub(crate) fn close(&mut self, topic: &str, note: &str) -> Result<()> {
        self.replace(topic, Vec::new(), note)
    }

    /// The open items that a gate opened under this topic.
    pub(crate) fn items(&self, topic: &str) -> Result<Vec<Item>> {
        let topic = Some(self.redacted(topic));
        let mut items = self.writer.ledger().open_items(self.writer.thread())?;
        items.retain(|item| item.topic == topic && item.by == By::System);
        Ok(items)
    }

    /// This thread's unanswered asks about the subject.
    pub(crate) fn waiting(&self) -> Result<Vec<Ask>> {
        let mut asks = self.writer.ledger().asks()?;
        asks.retain(|ask| ask.subject == self.subject.0 && ask.thread == self.writer.thread().name);
        Ok(asks)
    }

    fn redacted(&self, text: &str) -> String {
        self.writer.ledger().redact(text).into_owned()
    }

    /// Redacted before it is clipped, so that the cut can't hide a secret from redaction.
    fn as_stored(&self, text: &str) -> String {
        clipped(&self.redacted(text))
    }
}

pub(crate) fn finding(text: impl Into<String>) -> Opened {
    Opened::new(ItemKind::Finding, text)
}
