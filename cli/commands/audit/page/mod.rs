//! The audit as one page, which runs no script and fetches nothing.

mod breakdown;
mod entry;
mod fate;
mod heat;
mod timeline;

use std::fmt;
use std::path::Path;

use askama::Template;
use jiff::ZonedDateTime;
use noloss::handoff::wording::{count, grouped};
use noloss::handoff::{Handoff, count_outcomes};
use noloss::ledger::{Delivery, Rule, Status};
use noloss::review::Tally;

use super::Period;
use super::field::BY_GATE;
use super::sheet::{duration, name, percent};
use crate::error::{Failure, Result};
use crate::output::local_time;
use crate::summary::title as engine_title;
use breakdown::Breakdown;
use entry::Listing;
use heat::HeatMap;
use timeline::Timeline;

/// Four engines make this many pairs.
const MAX_ROWS: usize = 16;

#[derive(Template)]
#[template(path = "page.html", config = "cli/askama.toml")]
struct Page {
    project: String,
    span: Option<String>,
    made: String,
    headline: String,
    tiles: Vec<Tile>,
    heat_maps: Vec<HeatMap>,
    timeline: Option<Timeline>,
    breakdowns: [Breakdown; 2],
    decisions: Rows<Tally>,
    listing: Listing,
    /// What a command needs in order to see the same period.
    flag: String,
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

pub(super) fn render(period: &Period<'_>, project: &Path) -> Result<String> {
    let handoffs = &period.handoffs[..];
    let start = period.since.or(handoffs.first().map(|first| first.at));
    let phase = |handoff: &Handoff| handoff.phase.as_deref().map_or("no phase".to_owned(), name);
    let mut heat_maps =
        vec![HeatMap::new(handoffs, ("Engine pair", "from,to"), |it| (&it.from, &it.to), route)];
    if handoffs.iter().any(|handoff| handoff.phase.is_some()) {
        heat_maps.push(HeatMap::new(handoffs, ("Phase", "phase"), |it| &it.phase, phase));
    }
    let page = Page {
        project: name(&project.file_name().unwrap_or_default().to_string_lossy()),
        span: start.map(|start| format!("since {}", local_time(start))),
        made: ZonedDateTime::now().strftime("%Y-%m-%d %H:%M %Z").to_string(),
        headline: period.headline(),
        tiles: tiles(handoffs),
        heat_maps,
        timeline: Timeline::of(handoffs),
        breakdowns: [Breakdown::by_writer(handoffs), Breakdown::by_pair(handoffs)],
        decisions: Rows::first(period.tallies(BY_GATE)?, |tally| tally),
        listing: Listing::newest(handoffs).map_err(unrendered)?,
        flag: period.flag(),
    };
    page.render().map_err(unrendered)
}

fn unrendered(error: askama::Error) -> Failure {
    Failure::new("io", format!("the page can't be made ({error}); try --csv or --json"))
}

fn tiles(handoffs: &[Handoff]) -> Vec<Tile> {
    let Some(all) = count_outcomes(handoffs, |_, _| ()).remove(&()) else { return Vec::new() };
    let accepted = handoffs.iter().filter(|handoff| handoff.status == Status::Accepted);
    let seeds = |delivery| accepted.clone().filter(|it| it.delivery == delivery).count() as u64;
    let (cut, pending) = (seeds(Delivery::Partial), grouped(seeds(Delivery::Pending)));
    let parked = all.not_accepted.get(&Status::Parked).copied().unwrap_or(0);
    let tile = |label, value, note| Tile { label, value, note, is_alarming: false };
    let wait = all.median_wait().map(|wait| format!("median wait {}", duration(wait)));
    let whole = grouped(seeds(Delivery::Delivered));
    vec![
        tile(
            "Handoffs",
            grouped(all.handoffs),
            format!("{} accepted", grouped(all.accepted.values().sum())),
        ),
        tile(
            "First-attempt pass",
            all.first_attempt_pass_rate().map(percent).unwrap_or_default(),
            format!("{:.2} attempts on average", all.attempts as f64 / all.handoffs as f64),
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

fn route(handoff: &Handoff) -> String {
    pair(&handoff.from, &handoff.to)
}

fn pair(from: &Option<String>, to: &str) -> String {
    let title = |engine: Option<&str>| engine.map_or("unknown".to_owned(), engine_title);
    format!("{} → {}", title(from.as_deref()), title(Some(to).filter(|to| !to.is_empty())))
}

impl<T> Rows<T> {
    fn first<U>(all: Vec<U>, row: impl FnMut(U) -> T) -> Self {
        let more = Figure(all.len().saturating_sub(MAX_ROWS) as u64);
        Self { shown: all.into_iter().take(MAX_ROWS).map(row).collect(), more }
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
