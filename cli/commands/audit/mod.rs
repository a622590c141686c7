//! `audit`: what the gates refused, and how handoffs ended.

mod field;
mod figures;
mod page;
mod sheet;

use std::path::{Path, PathBuf};

use clap::Args;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ZonedDateTime, civil};
use noloss::Project;
use noloss::handoff::{Handoff, handoffs};
use noloss::ledger::Ledger;

use crate::error::{Exit, Failure, Result};
use crate::input;
use crate::output::{DIM, HEADING, Output};
use field::{BY_GATE, BY_RULE, BY_WRITER, Field};

/// How many rows of each table the overview shows.
const OVERVIEW_ROWS: usize = 12;

#[derive(Args)]
pub(crate) struct Audit {
    /// Count violations by these fields, or the review gates' decisions by theirs
    #[arg(long, value_delimiter = ',', value_name = "FIELDS")]
    by: Vec<Field>,
    /// Instead: pass rate, attempts, final mode and waiting time, by writer or as --by says
    #[arg(long)]
    outcomes: bool,
    /// Only from this time on: a date, a timestamp, or an age such as 7d or 12h
    #[arg(long, value_name = "WHEN", value_parser = moment)]
    since: Option<Timestamp>,
    /// Print CSV
    #[arg(long)]
    csv: bool,
    /// Also write the whole audit as one self-contained page; - prints only that
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
}

fn moment(text: &str) -> Result<Timestamp, &'static str> {
    let local = || {
        let time = text.parse::<civil::DateTime>().ok()?;
        Some(time.to_zoned_datetime(TimeZone::system()).ok()?.timestamp())
    };
    let ago = || {
        Some(ZonedDateTime::now().checked_sub(text.parse::<Span>().ok()?.abs()).ok()?.timestamp())
    };
    let moment = text.parse().ok().or_else(local).or_else(ago);
    moment.ok_or("expected a date such as 2026-03-01, a timestamp, or an age such as 7d")
}

/// What is audited: every thread, from some time on.
struct Period<'a> {
    ledger: &'a Ledger,
    since: Option<Timestamp>,
    /// Oldest first.
    handoffs: Vec<Handoff>,
}

impl Audit {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        if self.csv {
            out.refuse_json("CSV")?;
        }
        project.read_ledger(|ledger| Ok(self.print(project, out, ledger)))?
    }

    fn print(&self, project: &Project, out: &Output, ledger: &Ledger) -> Result<Exit> {
        let since = self.since;
        let mut period = Period { ledger, since, handoffs: handoffs(ledger)? };
        period.handoffs.retain(|handoff| since.is_none_or(|since| handoff.at >= since));
        match self.html.as_deref() {
            Some(path) if input::is_stdin(path) => return self.print_page(project, out, &period),
            Some(path) => write_page(project, out, &period, path)?,
            None => {}
        }
        let sheet = match (self.outcomes, &field::distinct(&self.by)[..]) {
            (false, []) if !self.csv && !out.is_json() => return overview(out, &period),
            (false, []) => period.violations(BY_RULE)?,
            (false, by) if by.iter().any(|it| it.of_decisions().is_some()) => {
                period.decisions(by)?
            }
            (false, by) => period.violations(by)?,
            (true, []) => period.outcomes(BY_WRITER)?,
            (true, by) => period.outcomes(by)?,
        };
        if self.csv {
            sheet.print_csv(out)
        } else {
            sheet.print(out)
        }
        Ok(Exit::Done)
    }

    fn print_page(&self, project: &Project, out: &Output, period: &Period<'_>) -> Result<Exit> {
        if self.csv || out.is_json() {
            return Err(Failure::invalid(
                "the page and the figures can't both be printed; give --html a file",
            ));
        }
        let _ = out.bytes(&[page::render(period, project.root())?.as_bytes()]);
        Ok(Exit::Done)
    }
}

fn write_page(project: &Project, out: &Output, period: &Period<'_>, path: &Path) -> Result<()> {
    let page = page::render(period, project.root())?;
    project.save_private(path, page.as_bytes())?;
    out.remark(format!("Wrote {}.", out.shown(path)));
    Ok(())
}

/// The top of each table that has any rows.
fn overview(out: &Output, period: &Period<'_>) -> Result<Exit> {
    let sections = [
        ("Violations", "--by rule,from,to,phase", period.violations(BY_RULE)?),
        ("Outcomes by writer", "--outcomes", period.outcomes(BY_WRITER)?),
        ("Review gates", "--by gate,reason,producer", period.decisions(BY_GATE)?),
    ];
    out.say(period.headline());
    for (title, flags, mut sheet) in sections.into_iter().filter(|it| !it.2.rows.is_empty()) {
        let more = sheet.rows.len().saturating_sub(OVERVIEW_ROWS);
        sheet.rows.truncate(OVERVIEW_ROWS);
        out.say(format!("\n{HEADING}{title}{HEADING:#}"));
        sheet.print(out);
        if more > 0 {
            out.say(format!("{DIM}and {more} more: noloss audit {flags}{}{DIM:#}", period.flag()));
        }
    }
    Ok(Exit::Done)
}

impl Period<'_> {
    /// What another command needs in order to see the same period.
    fn flag(&self) -> String {
        self.since.map(|since| format!(" --since {since:.0}")).unwrap_or_default()
    }
}
