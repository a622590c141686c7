//! `audit`: what the gates refused, how handoffs ended, and whether that is getting better.

mod page;
mod sheet;
mod tables;

use std::path::{Path, PathBuf};

use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use noloss::handoff::audit::{Field, Scope, Summary};
use noloss::{Audited, Project};

use crate::args::one_of;
use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{DIM, HEADING, Output};
use tables::{BY_GATE, BY_WRITER};

/// How many rows of each table the overview shows.
const OVERVIEW_ROWS: usize = 12;

#[derive(Args)]
pub(crate) struct Audit {
    /// Count violations by these fields, or the review gates' decisions by theirs
    #[arg(long, value_delimiter = ',', value_name = "FIELDS", value_parser = one_of(Field::ALL))]
    by: Vec<Field>,
    /// Instead: pass rate, attempts, final mode and waiting time, by writer or as --by says
    #[arg(long)]
    outcomes: bool,
    /// Only from this time on: a date, a timestamp, or an age such as 7d or 12h
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| moment(text, civil::Time::MIN))]
    since: Option<Timestamp>,
    /// Only up to this time, or to the end of this date
    #[arg(long, value_name = "WHEN", value_parser = |text: &str| moment(text, civil::Time::MAX))]
    until: Option<Timestamp>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    /// Also write the whole audit as one self-contained page; - prints only that
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

/// A date alone stands for `time_of_day` on that date.
fn moment(text: &str, time_of_day: civil::Time) -> Result<Timestamp, &'static str> {
    let local = || {
        let time = text.parse::<civil::DateTime>().ok()?;
        let is_date = !text.contains(['T', 't', ' ']);
        let time = if is_date { time.date().to_datetime(time_of_day) } else { time };
        Some(time.to_zoned_datetime(TimeZone::system()).ok()?.timestamp())
    };
    let ago = || {
        Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())
    };
    let moment = text.parse().ok().or_else(local).or_else(ago);
    moment.ok_or("expected a date such as 2026-03-01, a timestamp, or an age such as 7d")
}

impl Audit {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if self.csv {
            out.refuse_json("CSV")?;
        }
        if self.since.zip(self.until).is_some_and(|(since, until)| since > until) {
            return Err(Failure::invalid("--since is later than --until; swap them"));
        }
        let mut scope = Scope::all(TimeZone::system());
        (scope.since, scope.until) = (self.since, self.until);
        let audit = &project.audit(scope)?;
        match self.html.as_deref() {
            Some(path) if input::is_stdin(path) => return self.print_page(project, out, audit),
            Some(path) => write_page(project, out, audit, path)?,
            None => {}
        }
        let by = &self.fields();
        let sheet = if self.outcomes {
            tables::outcomes(by, &audit.outcomes(by)?)
        } else if by.iter().any(|field| field.is_about_reviews()) {
            tables::decisions(by, &audit.decisions(by)?)
        } else if !self.by.is_empty() || self.csv || out.is_json() {
            tables::violations(by, &audit.violations(by)?)
        } else {
            return overview(project, out, audit);
        };
        if self.csv {
            sheet.print_csv(out)
        } else {
            sheet.print(out)
        }
        Ok(Exit::Done)
    }

    /// Each field that was asked for, once, or else the table's default ones.
    fn fields(&self) -> Vec<Field> {
        if self.by.is_empty() {
            return if self.outcomes { BY_WRITER } else { Summary::VIOLATIONS_BY }.to_vec();
        }
        let is_first = |(place, field): &(usize, &Field)| !self.by[..*place].contains(field);
        self.by.iter().enumerate().filter(is_first).map(|(_, field)| *field).collect()
    }

    fn print_page(&self, project: &Project, out: &Output, audit: &Audited<'_>) -> Result<Exit> {
        if self.csv || out.is_json() {
            return Err(Failure::invalid(
                "the page and the figures can't both be printed; give --html a file",
            ));
        }
        let _ = out.bytes(&[page::render(project, audit)?.as_bytes()]);
        Ok(Exit::Done)
    }
}

/// The page quotes items' text, so it is as private as the ledger.
fn write_page(project: &Project, out: &Output, audit: &Audited<'_>, path: &Path) -> Result<()> {
    let page = page::render(project, audit)?;
    project.save_private(path, page.as_bytes())?;
    out.remark(format!("Wrote {}.", out.shown(path)));
    Ok(())
}

/// The top of each table that has any rows.
fn overview(project: &Project, out: &Output, audit: &Audited<'_>) -> Result<Exit> {
    let summary = audit.summary()?;
    let over_time = format!("--by rule,from,to,{}", summary.unit);
    let sections = [
        (
            "Violations",
            "--by rule,from,to,phase",
            tables::violations(Summary::VIOLATIONS_BY, &summary.violations),
        ),
        (
            "Share of handoffs that broke the rule",
            over_time.as_str(),
            tables::trends(&summary.trends),
        ),
        ("Outcomes by writer", "--outcomes", tables::outcomes(BY_WRITER, &summary.writers)),
        (
            "Review gates",
            "--by gate,reason,producer",
            tables::decisions(BY_GATE, &audit.decisions(BY_GATE)?),
        ),
    ];
    out.say(tables::headline(project, &summary, audit.scope()));
    for (title, flags, mut sheet) in sections.into_iter().filter(|it| !it.2.rows.is_empty()) {
        let more = sheet.rows.len().saturating_sub(OVERVIEW_ROWS);
        sheet.rows.truncate(OVERVIEW_ROWS);
        out.say(format!("\n{HEADING}{title}{HEADING:#}"));
        sheet.print(out);
        if more > 0 {
            let (noloss, scope) = (out.program(), scope_flags(audit.scope()));
            out.say(format!("{DIM}and {more} more: {noloss} audit {flags}{scope}{DIM:#}"));
        }
    }
    Ok(Exit::Done)
}

/// What another command needs in order to see the same handoffs.
fn scope_flags(Scope { thread, since, until, .. }: &Scope) -> String {
    let thread = thread.iter().map(|thread| format!(" --thread {thread}"));
    let since = since.iter().map(|since| format!(" --since {since:.0}"));
    thread.chain(since).chain(until.iter().map(|until| format!(" --until {until:.0}"))).collect()
}
