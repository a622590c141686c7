//! `audit`.

use clap::{Args, ValueEnum};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use noloss_handoff::{Dimension, Handoff, count_violations, handoffs, writer_figures};
use noloss_ledger::Mode;

use crate::context::Context;
use crate::error::{Exit, Result};
use crate::sheet::{Cell, Sheet};

#[derive(Args)]
pub(crate) struct Audit {
    /// What to group violations by [default: rule,from,to,phase]
    #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
    by: Vec<Field>,
    /// Instead, each writer's pass rate, attempts, final modes and waiting time
    #[arg(long, conflicts_with = "by")]
    writers: bool,
    /// Only from this time on: a date, a timestamp, or an age such as 7d or 12h
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Print CSV
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Field {
    Rule,
    From,
    To,
    Phase,
    Writer,
    Thread,
}

impl Field {
    fn column(self) -> (&'static str, Dimension) {
        match self {
            Self::Rule => ("rule", Dimension::Rule),
            Self::From => ("from", Dimension::From),
            Self::To => ("to", Dimension::To),
            Self::Phase => ("phase", Dimension::Phase),
            Self::Writer => ("writer", Dimension::Writer),
            Self::Thread => ("thread", Dimension::Thread),
        }
    }
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let local = || {
        Some(
            text.parse::<civil::DateTime>()
                .ok()?
                .to_zoned_datetime(TimeZone::system())
                .ok()?
                .timestamp(),
        )
    };
    let ago = || {
        Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())
    };
    text.parse()
        .ok()
        .or_else(local)
        .or_else(ago)
        .ok_or("expected a date such as 2026-03-01, a timestamp, or an age such as 7d")
}

impl Audit {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let mut all = handoffs(context.ledger_if_any()?)?;
        all.retain(|handoff| self.since.is_none_or(|since| handoff.at >= since));
        let sheet = if self.writers { writers(&all) } else { violations(&all, &self.by) };
        if self.csv {
            sheet.print_csv(context.out);
        } else if self.writers && context.out.is_json() {
            context.out.json(&writer_figures(&all));
        } else {
            sheet.print(context.out);
        }
        let is_overview =
            !(self.csv || self.writers || context.out.is_json()) && self.by.is_empty();
        if is_overview && !all.is_empty() {
            context.out.say("");
            writers(&all).print(context.out);
        }
        Ok(Exit::Done)
    }
}

fn violations(all: &[Handoff], by: &[Field]) -> Sheet {
    let fields =
        if by.is_empty() { &[Field::Rule, Field::From, Field::To, Field::Phase] } else { by };
    let once = fields.iter().enumerate().filter(|(n, field)| !fields[..*n].contains(field));
    let (names, dimensions): (Vec<_>, Vec<_>) = once.map(|(_, field)| field.column()).unzip();
    let rows = count_violations(all, &dimensions).into_iter().map(|count| {
        count
            .group
            .into_iter()
            .map(Cell::Text)
            .chain([count.violations, count.handoffs].map(Cell::Count))
            .collect()
    });
    Sheet {
        columns: [names, vec!["violations", "handoffs"]].concat(),
        rows: rows.collect(),
        when_empty: "No rule has been broken.",
    }
}

fn writers(all: &[Handoff]) -> Sheet {
    let figures = writer_figures(all);
    let rows = figures.into_iter().map(|figures| {
        let modes = Mode::ALL.iter().map(|mode| figures.modes.get(mode).copied().unwrap_or(0));
        let counts = [figures.attempts]
            .into_iter()
            .chain(modes)
            .chain([figures.waited_ms / 1000, figures.yields]);
        let first = [
            Cell::Text(Some(figures.writer.clone())),
            Cell::Count(figures.handoffs),
            Cell::Share(figures.first_attempt_pass_rate),
        ];
        first.into_iter().chain(counts.map(Cell::Count)).collect()
    });
    let modes = Mode::ALL.iter().map(|mode| mode.name());
    let columns = ["writer", "handoffs", "first_pass", "attempts"]
        .into_iter()
        .chain(modes)
        .chain(["waited_s", "yields"]);
    Sheet { columns: columns.collect(), rows: rows.collect(), when_empty: "No handoff yet." }
}
