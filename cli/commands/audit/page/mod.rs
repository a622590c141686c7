//! The audit as one page, which runs no script and fetches nothing.

mod breakdown;
mod ending;
mod entry;
mod heat;
mod timeline;
mod trend;

use std::fmt;

use askama::Template;
use jiff::ZonedDateTime;
use noloss::handoff::audit::{Ending, Field, Label, OutcomeCount, Row};
use noloss::handoff::wording::{count, grouped};
use noloss::ledger::{Delivery, Rule};
use noloss::review::Tally;
use noloss::{Audited, Project};

use super::scope_flags;
use super::sheet::{duration, name, percent};
use super::tables::{BY_GATE, headline};
use crate::error::{Failure, Result};
use crate::output::local_time;
use breakdown::Breakdown;
use entry::Listing;
use heat::HeatMap;
use timeline::Timeline;
use trend::Trends;

/// Four engines make this many pairs.
const MAX_ROWS: usize = 16;

#[derive(Template)]
#[template(path = "page.html")]
struct Page {
    project: String,
    /// The thread and the times, if they were given.
    scope: Vec<String>,
    made: String,
    headline: String,
    tiles: Vec<Tile>,
    unit: Field,
    trends: Option<Trends>,
    heat_maps: Vec<HeatMap>,
    timeline: Option<Timeline>,
    breakdowns: [Breakdown; 2],
    decisions: Rows<Decisions>,
    listing: Listing,
    /// What a command needs in order to see the same handoffs.
    flag: String,
}

struct Decisions {
    labels: Vec<Option<String>>,
    tally: Tally,
}

struct Tile {
    label: &'static str,
    value: String,
    note: String,
    is_alarming: bool,
}

/// The first rows of a table, and how many it leaves out.
struct Rows<T> {
    shown: Vec<T>,
    more: Figure,
}

/// A count, with its thousands set apart.
#[derive(Clone, Copy, Default)]
struct Figure(u64);

pub(super) fn render(project: &Project, audit: &Audited<'_>) -> Result<String> {
    let (report, scope) = (audit.report()?, audit.scope());
    let summary = &report.summary;
    let engines =
        |labels: &[Label]| pair(project, labels[0].text().as_deref(), labels[1].text().as_deref());
    let named =
        |labels: &[Label], absent: &str| name(labels[0].text().as_deref().unwrap_or(absent));
    let by_pair = ("Engine pair", "from,to");
    let mut heat_maps = vec![HeatMap::new(by_pair, (summary, 1..3), &report.pairs, engines)];
    if report.phases.iter().any(|(labels, _)| labels[0] != Label::Unknown) {
        let phase = |labels: &[Label]| named(labels, "no phase");
        heat_maps.push(HeatMap::new(("Phase", "phase"), (summary, 3..4), &report.phases, phase));
    }
    let decisions = |(labels, tally): &Row<Tally>| Decisions {
        labels: labels.iter().map(Label::text).collect(),
        tally: tally.clone(),
    };
    let thread = scope.thread.as_ref().map(|thread| format!("thread {thread}"));
    let since = scope.since.map(|since| format!("since {}", local_time(since)));
    let until = scope.until.map(|until| format!("until {}", local_time(until)));
    let page = Page {
        project: name(&project.root().file_name().unwrap_or_default().to_string_lossy()),
        scope: [thread.or(Some("all threads".to_owned())), since, until]
            .into_iter()
            .flatten()
            .collect(),
        made: ZonedDateTime::now().strftime("%Y-%m-%d %H:%M %Z").to_string(),
        headline: headline(project, summary, scope),
        tiles: tiles(&report.all),
        unit: summary.unit,
        trends: Trends::of(summary, engines),
        heat_maps,
        timeline: Timeline::of(&report),
        breakdowns: [
            Breakdown::new(("Writer", "writer"), &summary.writers, |labels| {
                named(labels, "unknown")
            }),
            Breakdown::new(by_pair, &report.pairs, engines),
        ],
        decisions: Rows::first(&audit.decisions(BY_GATE)?, MAX_ROWS, decisions),
        listing: Listing::newest(project, &report).map_err(unrendered)?,
        flag: scope_flags(scope),
    };
    page.render().map_err(unrendered)
}

fn unrendered(error: askama::Error) -> Failure {
    Failure::new("io", format!("the page can't be made ({error}); try --csv or --json"))
}

fn tiles(all: &OutcomeCount) -> Vec<Tile> {
    let Some(mean_attempts) = all.mean_attempts() else { return Vec::new() };
    let seeds = |delivery| all.deliveries.get(&delivery).copied().unwrap_or(0);
    let (cut, pending) = (seeds(Delivery::Partial), grouped(seeds(Delivery::Pending)));
    let parked = all.ended(&[Ending::Parked]);
    let tile = |label, value, note| Tile { label, value, note, is_alarming: false };
    let wait = all.median_wait.map(|wait| format!("median wait {}", duration(wait)));
    let whole = grouped(seeds(Delivery::Delivered));
    vec![
        tile(
            "Handoffs",
            grouped(all.handoffs),
            format!("{} accepted", grouped(all.deliveries.values().sum())),
        ),
        tile(
            "First-attempt pass",
            all.first_attempt_pass_rate().map(percent).unwrap_or_default(),
            format!("{mean_attempts:.2} attempts on average"),
        ),
        Tile {
            is_alarming: parked > 0,
            ..tile("Parked now", grouped(parked), wait.unwrap_or("no wait measured".into()))
        },
        Tile {
            is_alarming: cut > 0,
            ..tile("Arrived cut", grouped(cut), format!("{whole} whole, {pending} pending"))
        },
    ]
}

fn pair(project: &Project, from: Option<&str>, to: Option<&str>) -> String {
    let title = |engine: Option<&str>| {
        let engine = engine.filter(|engine| !engine.is_empty());
        engine.map_or("unknown".to_owned(), |engine| project.engine_title(engine))
    };
    format!("{} → {}", title(from), title(to))
}

impl<T> Rows<T> {
    fn first<U>(all: &[U], most: usize, row: impl FnMut(&U) -> T) -> Self {
        let more = Figure(all.len().saturating_sub(most) as u64);
        Self { shown: all.iter().take(most).map(row).collect(), more }
    }
}

impl Figure {
    /// In four characters, for a narrow cell.
    fn short(self) -> String {
        match self.0 {
            n @ ..1000 => n.to_string(),
            n @ 1000..9950 => format!("{:.1}k", n as f64 / 1e3),
            n @ 9950..999_500 => format!("{:.0}k", n as f64 / 1e3),
            n => format!("{:.1}M", n as f64 / 1e6),
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&grouped(self.0))
    }
}
