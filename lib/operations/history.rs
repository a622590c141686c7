//! Going through what a thread's events say: the log, search and the export.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Break, Continue};

use jiff::Timestamp;
use noloss_handoff::wording::describe;
use noloss_ledger::{Body, By, Event, EventKind, Id, Line, Order};
use noloss_verifier::quote::excerpt;
use regex::{Regex, RegexBuilder};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::project::Project;
use crate::threads::View;

/// Events are fetched in batches, since the ledger can't be asked for a long text during a scan.
const BATCH: usize = 500;
/// How much is shown on each side of a match.
const AROUND_BYTES: usize = 60;

/// Which events [`Project::log`] gives. An empty list allows all.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct LogFilter {
    /// Only events by these.
    pub by: Vec<By>,
    /// Only events of these kinds.
    pub kinds: Vec<EventKind>,
    /// Only events after this `seq`.
    pub after: u64,
    /// Also fetch each event's whole text.
    pub full: bool,
}

/// An event, as it is shown.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Logged {
    /// The event.
    #[serde(flatten)]
    pub event: Event,
    /// Its whole text, if that was asked for and the event holds only the ends.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub whole_text: Option<String>,
    /// Whether the user took it back. Unmarked, a withdrawn order would read as one that stands.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rewound: bool,
    /// If the whole text was asked for, all that the event says, with its reason or what it points at.
    #[serde(skip)]
    pub full_text: Option<String>,
}

impl Logged {
    /// What kind of event it is, and whether it was taken back.
    pub fn description(&self) -> String {
        describe(&self.event) + if self.rewound { " (rewound)" } else { "" }
    }
}

/// Where [`Project::search`] looks.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Within {
    /// The current thread, after importing what is new.
    #[default]
    Thread,
    /// Every thread.
    AllThreads,
}

/// An event that holds what was searched for.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Match {
    /// The event's place in its thread.
    pub seq: u64,
    /// Its id.
    pub id: Id,
    /// Whose words it holds.
    pub by: By,
    /// What kind of event it is.
    pub what: String,
    /// The text around the first match.
    pub text: String,
    /// The thread.
    pub thread: String,
    /// The engine at work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// When it happened.
    pub at: Timestamp,
    /// Whether the user has taken it back.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub rewound: bool,
    /// The tool, if it is a call or a result.
    #[serde(skip)]
    pub tool: Option<String>,
}

impl Project {
    /// Gives `each` the current thread's events, oldest first, until it breaks. It first imports what is new.
    pub fn log(
        &self,
        filter: &LogFilter,
        mut each: impl FnMut(Logged) -> ControlFlow<()>,
    ) -> Result<()> {
        let LogFilter { by, kinds, after, full } = filter;
        let is_wanted = |line: &Line<'_>| {
            (by.is_empty() || by.iter().any(|&by| line.is_by(by)))
                && (kinds.is_empty() || line.kind().is_some_and(|kind| kinds.contains(&kind)))
        };
        self.call(|call| {
            let view = call.fresh_view()?;
            let rewound = view.rewound_after(*after)?;
            view.each_event(*after, is_wanted, |event| {
                Ok(each(view.logged(event, &rewound, *full)?))
            })
        })
    }

    /// The events that hold `text`, literally and in either case, long outputs included.
    pub fn search(&self, text: &str, within: Within) -> Result<Vec<Match>> {
        let pattern = RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| Error::SearchTooLong)?;
        self.call(|call| {
            let current = call.fresh_view()?;
            if within == Within::Thread {
                return current.search(&pattern);
            }
            let (ledger, mut matches) = (call.ledger_if_any()?, Vec::new());
            for thread in ledger.threads()? {
                matches.extend(View { ledger, thread }.search(&pattern)?);
            }
            Ok(matches)
        })
    }

    /// Gives `each` the current thread's lines, byte for byte as they are hashed, until it breaks.
    pub fn export(&self, mut each: impl FnMut(&[u8]) -> ControlFlow<()>) -> Result<()> {
        self.call(|call| {
            let View { ledger, thread } = call.view()?;
            ledger.lines(&thread, Order::After(0), |line| Ok(each(line)))
        })
    }
}

impl View<'_> {
    /// The events that were taken back by those after `seq`.
    pub(super) fn rewound_after(&self, seq: u64) -> Result<HashSet<Id>> {
        let (mut ids, is_retraction) =
            (HashSet::new(), |line: &Line<'_>| line.kind() == Some(EventKind::Retracted));
        self.each_event(seq, is_retraction, |event| {
            if let Body::Retracted { retracts } = event.body {
                ids.extend(retracts);
            }
            Ok(Continue(()))
        })?;
        Ok(ids)
    }

    pub(super) fn logged(&self, event: Event, rewound: &HashSet<Id>, full: bool) -> Result<Logged> {
        let full_text = full.then(|| self.full_text(&event)).transpose()?;
        let whole_text = event.body.blob().and_then(|_| full_text.clone());
        Ok(Logged { rewound: rewound.contains(&event.id), whole_text, full_text, event })
    }

    fn search(&self, pattern: &Regex) -> Result<Vec<Match>> {
        let (mut matches, rewound) = (Vec::new(), self.rewound_after(0)?);
        let look = |event: Event| {
            let whole = event.body.text().map(|_| self.full_text(&event)).transpose()?;
            if let Some(text) = whole.and_then(|whole| around_match(&whole, pattern)) {
                let logged = self.logged(event, &rewound, false)?;
                let (what, Event { seq, id, by, at, tags, body, .. }) =
                    (logged.description(), logged.event);
                let tool = match body {
                    Body::Call(tool) | Body::Result(tool) => Some(tool.tool),
                    _ => None,
                };
                let (thread, engine) = (self.thread.name.clone(), tags.engine);
                let rewound = logged.rewound;
                matches.push(Match { seq, id, by, what, text, thread, engine, at, rewound, tool });
            }
            Ok(Continue(()))
        };
        self.each_event(0, |_| true, look)?;
        Ok(matches)
    }

    /// All that an event says. One that only points at others says what they did.
    fn full_text(&self, event: &Event) -> Result<String> {
        let text_of =
            |event: &Event| Ok(self.ledger.whole_text(&self.thread, event)?.unwrap_or_default());
        let pointed_at = |ids: &[Id]| {
            let texts = ids.iter().map(|&id| text_of(&self.ledger.event(&self.thread, id)?));
            Ok(texts.collect::<Result<Vec<_>>>()?.join("\n\n"))
        };
        match &event.body {
            Body::Retired { retires } => pointed_at(&[*retires]),
            Body::Retracted { retracts } => pointed_at(retracts),
            Body::Opened(opened) if let Some(why) = &opened.why => {
                Ok(format!("{}\n\nWhy: {why}", opened.text))
            }
            Body::Message(message) if let Some(question) = &message.answers => {
                Ok(format!("{}\n\nIn answer to: {question}", message.text))
            }
            _ => text_of(event),
        }
    }

    fn each_event(
        &self,
        mut after: u64,
        is_wanted: impl Fn(&Line<'_>) -> bool,
        mut each: impl FnMut(Event) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        loop {
            let mut batch = Vec::<Event>::new();
            self.ledger.lines(&self.thread, Order::After(after), |bytes| {
                if Line::read(bytes).is_none_or(|line| is_wanted(&line)) {
                    batch.push(serde_json::from_slice(bytes)?);
                }
                let is_full = batch.len() == BATCH;
                Ok::<_, noloss_ledger::Error>(if is_full { Break(()) } else { Continue(()) })
            })?;
            let next = batch.get(BATCH - 1).map(|last| last.seq).filter(|&last| last > after);
            for event in batch {
                if each(event)?.is_break() {
                    return Ok(());
                }
            }
            let Some(next) = next else { return Ok(()) };
            after = next;
        }
    }
}

fn around_match(text: &str, pattern: &Regex) -> Option<String> {
    let found = pattern.find(text)?;
    let from = text.floor_char_boundary(found.start().saturating_sub(AROUND_BYTES));
    let around = text.get(from..text.ceil_char_boundary(found.end() + AROUND_BYTES))?;
    Some(excerpt(around, usize::MAX))
}
