//! Reading what a thread's events say, for the commands and tools that show them.

use std::collections::HashSet;
use std::ops::ControlFlow::{self, Break, Continue};

use noloss_handoff::wording::describe;
use noloss_ledger::{Body, By, Event, Id, Line, Order};
use noloss_verifier::quote::excerpt;
use serde::Serialize;

use crate::error::{Failure, Result};
use crate::threads::View;

/// Events are fetched in runs of this many, since the ledger can't be asked for a long text during a scan.
const RUN: usize = 500;
/// How much is shown on each side of a match.
const AROUND_BYTES: usize = 60;

/// An event that holds what was searched for.
#[derive(Serialize)]
pub(crate) struct Match {
    pub(crate) seq: u64,
    pub(crate) id: Id,
    pub(crate) by: By,
    pub(crate) what: String,
    /// The text around the first match.
    pub(crate) text: String,
}

/// The events that the user took back. Unmarked, a withdrawn order would read as one that stands.
pub(crate) struct Rewound(HashSet<Id>);

impl Rewound {
    pub(crate) fn holds(&self, event: &Event) -> bool {
        self.0.contains(&event.id)
    }

    /// What the event is, and whether it was taken back.
    pub(crate) fn describe(&self, event: &Event) -> String {
        describe(event) + if self.holds(event) { " (rewound)" } else { "" }
    }
}

impl View<'_> {
    /// What was taken back by the events after `seq`.
    pub(crate) fn rewound_after(&self, seq: u64) -> Result<Rewound> {
        let mut ids = HashSet::new();
        let is_retraction = |line: &Line<'_>| line.kind() == "retracted";
        self.each_event(seq, is_retraction, |event| {
            if let Body::Retracted { retracts } = &event.body {
                ids.extend(retracts);
            }
            Ok(Continue(()))
        })?;
        Ok(Rewound(ids))
    }

    /// The events that hold `text`, oldest first.
    pub(crate) fn search(&self, text: &str) -> Result<Vec<Match>> {
        let pattern = regex::RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let pattern = pattern.map_err(|_| {
            Failure::invalid("that text is too long to search for; give a part of it")
        })?;
        let (mut matches, rewound) = (Vec::new(), self.rewound_after(0)?);
        self.each_event(
            0,
            |_| true,
            |event| {
                if event.body.text().is_none() {
                    return Ok(Continue(()));
                }
                let whole = self.full_text(event)?;
                if let Some(found) = pattern.find(&whole) {
                    let from =
                        whole.floor_char_boundary(found.start().saturating_sub(AROUND_BYTES));
                    let around = whole
                        .get(from..whole.ceil_char_boundary(found.end() + AROUND_BYTES))
                        .unwrap_or_default();
                    matches.push(Match {
                        seq: event.seq,
                        id: event.id,
                        by: event.by,
                        what: rewound.describe(event),
                        text: excerpt(around, usize::MAX),
                    });
                }
                Ok(Continue(()))
            },
        )?;
        Ok(matches)
    }

    /// All that an event says. One that only points at others says what they did.
    pub(crate) fn full_text(&self, event: &Event) -> Result<String> {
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

    pub(super) fn each_event(
        &self,
        mut after: u64,
        wanted: impl Fn(&Line<'_>) -> bool,
        mut each: impl FnMut(&Event) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        loop {
            let mut run = Vec::<Event>::new();
            self.ledger.lines(&self.thread, Order::After(after), |bytes| {
                if Line::read(bytes).is_none_or(|line| wanted(&line)) {
                    run.push(serde_json::from_slice(bytes)?);
                }
                Ok::<_, noloss_ledger::Error>(if run.len() == RUN {
                    Break(())
                } else {
                    Continue(())
                })
            })?;
            for event in &run {
                if each(event)?.is_break() {
                    return Ok(());
                }
            }
            match run.get(RUN - 1) {
                Some(last) if last.seq > after => after = last.seq,
                _ => return Ok(()),
            }
        }
    }
}
