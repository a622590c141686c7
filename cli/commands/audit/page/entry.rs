//! The newest handoffs, each with its attempts and what they lacked.

use std::collections::BTreeSet;
use std::time::Duration;

use askama::Template;
use noloss::handoff::audit::{Ending, Report};
use noloss::handoff::wording::size;
use noloss::ledger::{Delivery, Rule, Status};
use noloss::verifier::quote::excerpt;
use noloss::{Handoff, Project};

use super::ending::{Key, Mix};
use super::{Figure, pair};
use crate::commands::audit::sheet::{duration, name};
use crate::output::local_time;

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
#[template(path = "entry.html")]
struct Entry<'a> {
    handoff: &'a Handoff,
    ending: Key,
    at: String,
    route: String,
    broken: BTreeSet<Rule>,
    waited: Option<String>,
    seed_size: String,
}

impl Listing {
    pub(super) fn newest(project: &Project, report: &Report) -> askama::Result<Self> {
        let (mut entries, mut mix, mut bytes) = (Vec::new(), Mix::new(), 0);
        for handoff in &report.newest {
            let entry = Entry::of(project, handoff);
            let html = entry.render()?;
            bytes += html.len();
            if bytes > MAX_BYTES {
                break;
            }
            mix.entry(entry.ending).or_default().0 += 1;
            entries.push(html);
        }
        let listed = entries.len() as u64;
        Ok(Self {
            entries,
            mix,
            listed: Figure(listed),
            older: Figure(report.all.handoffs - listed),
        })
    }
}

impl<'a> Entry<'a> {
    fn of(project: &Project, handoff: &'a Handoff) -> Self {
        let violations = handoff.attempts.iter().flat_map(|attempt| &attempt.violations);
        Self {
            handoff,
            ending: Key(Ending::of(handoff)),
            at: local_time(handoff.at),
            route: pair(project, handoff.from.as_deref(), Some(&handoff.to)),
            broken: violations.chain(&handoff.missing).map(|violation| violation.rule).collect(),
            waited: handoff.waited_ms.map(|ms| duration(Duration::from_millis(ms))),
            seed_size: size(handoff.seed_bytes),
        }
    }
}

fn line(text: &str) -> String {
    excerpt(text, MAX_LINE_CHARS)
}
