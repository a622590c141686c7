//! The newest handoffs, each with its attempts and what they lacked.

use std::collections::BTreeSet;
use std::time::Duration;

use askama::Template;
use noloss::handoff::Handoff;
use noloss::handoff::wording::size;
use noloss::ledger::{Delivery, Rule, Status};
use noloss::verifier::quote::excerpt;

use super::fate::{Fate, Mix};
use super::{Figure, route};
use crate::commands::audit::sheet::{duration, name};
use crate::output::local_time;

const MAX_ENTRIES: usize = 1000;
const MAX_BYTES: usize = 4 << 20;
/// Of any one list within an entry.
const MAX_LINES: usize = 10;
const MAX_LINE_CHARS: usize = 300;

pub(super) struct Listing {
    /// As HTML, newest first.
    pub(super) entries: Vec<String>,
    pub(super) mix: Mix,
    pub(super) listed: Figure,
    pub(super) older: Figure,
}

#[derive(Template)]
#[template(path = "entry.html", config = "cli/askama.toml")]
struct Entry<'a> {
    handoff: &'a Handoff,
    fate: Fate,
    at: String,
    route: String,
    broken: BTreeSet<Rule>,
    waited: Option<String>,
    seed_size: String,
}

impl Listing {
    pub(super) fn newest(handoffs: &[Handoff]) -> askama::Result<Self> {
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for handoff in handoffs.iter().rev().take(MAX_ENTRIES) {
            let entry = Entry::of(handoff).render()?;
            bytes += entry.len();
            if bytes > MAX_BYTES {
                break;
            }
            entries.push(entry);
        }
        let (older, listed) = handoffs.split_at(handoffs.len() - entries.len());
        let (mix, older) = (Fate::mix(listed), Figure(older.len() as u64));
        Ok(Self { entries, mix, listed: Figure(listed.len() as u64), older })
    }
}

impl<'a> Entry<'a> {
    fn of(handoff: &'a Handoff) -> Self {
        let violations = handoff.attempts.iter().flat_map(|attempt| &attempt.violations);
        Self {
            handoff,
            fate: Fate::of(handoff),
            at: local_time(handoff.at),
            route: route(handoff),
            broken: violations.chain(&handoff.missing).map(|violation| violation.rule).collect(),
            waited: handoff.waited_ms.map(|ms| duration(Duration::from_millis(ms))),
            seed_size: size(handoff.seed_bytes),
        }
    }
}

fn line(text: &str) -> String {
    excerpt(text, MAX_LINE_CHARS)
}
