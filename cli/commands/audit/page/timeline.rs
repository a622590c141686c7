//! Outcomes over time, in the user's time zone.

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, ToSpan};
use noloss::handoff::Handoff;

use super::Figure;
use super::fate::{Fate, Mix};

const MAX_COLUMNS: usize = 64;
/// As many as a phone has room for.
const MAX_TICKS: usize = 5;

pub(super) struct Timeline {
    pub(super) unit: &'static str,
    pub(super) columns: Vec<Column>,
    /// The height of the chart, which is even, so that its middle is a whole number too.
    pub(super) top: Figure,
    pub(super) legend: Mix,
}

pub(super) struct Column {
    pub(super) start: String,
    pub(super) is_tick: bool,
    pub(super) total: Figure,
    pub(super) mix: Mix,
}

/// What one column covers.
struct Unit {
    name: &'static str,
    length: Span,
    /// Where the first column begins, for a first handoff at this time.
    floor: fn(DateTime) -> DateTime,
    format: &'static str,
}

fn units() -> [Unit; 7] {
    let unit = |name, length, floor, format| Unit { name, length, floor, format };
    let hour: fn(DateTime) -> DateTime = |at| at.date().at(at.hour(), 0, 0, 0);
    let monday = |at: DateTime| {
        at.start_of_day().saturating_sub(i64::from(at.weekday().to_monday_zero_offset()).days())
    };
    [
        unit("5 minutes", 5.minutes(), hour, "%H:%M"),
        unit("hour", 1.hour(), hour, "%a %H:%M"),
        unit("6 hours", 6.hours(), |at| at.start_of_day(), "%-d %b %Hh"),
        unit("day", 1.day(), |at| at.start_of_day(), "%-d %b"),
        unit("week", 1.week(), monday, "%-d %b"),
        unit("month", 1.month(), |at| at.first_of_month().start_of_day(), "%b %Y"),
        unit("year", 1.year(), |at| at.first_of_year().start_of_day(), "%Y"),
    ]
}

impl Timeline {
    pub(super) fn of(handoffs: &[Handoff]) -> Option<Self> {
        let zone = TimeZone::system();
        let local = |handoff: &Handoff| zone.to_datetime(handoff.at);
        let (first, last) = (handoffs.iter().map(local).min()?, handoffs.iter().map(local).max()?);
        let starts =
            |unit: &Unit| (unit.floor)(first).series(unit.length).take_while(|&at| at <= last);
        let [finer @ .., coarsest] = units();
        let unit = finer.into_iter().find(|unit| starts(unit).nth(MAX_COLUMNS).is_none());
        let unit = unit.unwrap_or(coarsest);
        let starts: Vec<_> = starts(&unit).collect();
        let mut bins = vec![Vec::new(); starts.len()];
        for handoff in handoffs {
            let at = local(handoff);
            bins[starts.partition_point(|&start| start <= at) - 1].push(handoff);
        }
        let tallest = bins.iter().map(Vec::len).max()? as u64;
        let gap = starts.len().div_ceil(MAX_TICKS);
        let column = |(place, (start, bin)): (usize, (&DateTime, Vec<&Handoff>))| Column {
            start: start.strftime(unit.format).to_string(),
            is_tick: place % gap == gap / 2,
            total: Figure(bin.len() as u64),
            mix: Fate::mix(bin),
        };
        Some(Self {
            unit: unit.name,
            columns: starts.iter().zip(bins).enumerate().map(column).collect(),
            top: Figure(tallest.next_multiple_of(2 * 10_u64.pow((tallest / 4).max(1).ilog10()))),
            legend: Fate::mix(handoffs),
        })
    }

    pub(super) fn middle(&self) -> Figure {
        Figure(self.top.0 / 2)
    }

    /// As a percentage of the chart's.
    pub(super) fn height(&self, column: &Column) -> String {
        format!("{:.2}", 100.0 * column.total.0 as f64 / self.top.0 as f64)
    }
}
