//! The whole audit at once: a summary for a terminal, and a report for a page.

use jiff::civil::DateTime;
use noloss_ledger::Rule;
use noloss_ledger::audit::Field::{self, Day, From, Hour, Month, Phase, To, Week, Writer};
use noloss_ledger::audit::Label;

use super::outcomes::covering;
use super::{Audit, OutcomeCount, Row, Trend, ViolationCount};
use crate::error::{Error, Result};
use crate::record::Handoff;

/// How many handoffs a report lists.
const LISTED: u16 = 1000;
/// Their attempts' details may take this much in all.
const LISTED_BYTES: usize = 4 << 20;

/// The rule with most violations.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MostBroken {
    /// The rule.
    pub rule: Rule,
    /// Its violations.
    pub count: ViolationCount,
    /// The outgoing engine, the successor and the phase that have most of them.
    pub route: [Label; 3],
}

/// The audit's main figures.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Summary {
    /// How many handoffs there are.
    pub handoffs: u64,
    /// The rule with most violations, if any was broken.
    pub most_broken: Option<MostBroken>,
    /// The violations, by the fields [`Summary::VIOLATIONS_BY`].
    pub violations: Vec<Row<ViolationCount>>,
    /// The outcomes by writer.
    pub writers: Vec<Row<OutcomeCount>>,
    /// The unit of time that suits the span of the handoffs.
    pub unit: Field,
    /// Every period from the first handoff's to the last one's.
    pub periods: Vec<Label>,
    /// The trends over those periods.
    pub trends: Vec<Trend>,
}

impl Summary {
    /// What violations are grouped by, unless the caller chooses.
    pub const VIOLATIONS_BY: &[Field] = &[Field::Rule, From, To, Phase];
}

/// All that the audit's page shows of handoffs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The main figures.
    pub summary: Summary,
    /// The outcomes of all handoffs.
    pub all: OutcomeCount,
    /// The outcomes by outgoing engine and successor.
    pub pairs: Vec<Row<OutcomeCount>>,
    /// The outcomes by phase, without waits or costs.
    pub phases: Vec<Row<OutcomeCount>>,
    /// The outcomes in each of the summary's periods, without waits or costs.
    pub timeline: Vec<(Label, OutcomeCount)>,
    /// The newest handoffs, newest first: 1,000 at most, and fewer if they have many violations.
    pub newest: Vec<Handoff>,
}

impl Audit<'_> {
    /// The main figures, all from one state of the ledger.
    pub fn summary(self) -> Result<Summary> {
        self.ledger.consistently(|| {
            let writers = self.outcomes(&[Writer])?;
            let handoffs = writers.iter().map(|(_, count)| count.handoffs).sum();
            let span = writers.iter().filter_map(|(_, count)| count.span).reduce(covering);
            let (unit, periods) = span.map_or((Day, Vec::new()), periods);
            let sums = self.sum_violations(&[Summary::VIOLATIONS_BY, &[unit]].concat())?;
            let violations = sums.rows(Summary::VIOLATIONS_BY);
            let trends = if periods.len() > 1 { sums.trends(unit) } else { Vec::new() };
            let most_broken = most_broken(&violations, handoffs);
            Ok::<_, Error>(Summary {
                handoffs,
                most_broken,
                violations,
                writers,
                unit,
                periods,
                trends,
            })
        })
    }

    /// The figures of the page, all from one state of the ledger.
    pub fn report(self) -> Result<Report> {
        self.ledger.consistently(|| {
            let summary = self.summary()?;
            let mut over_time = self.endings(&[summary.unit])?;
            let period = |label: &Label| {
                (label.clone(), over_time.remove(std::slice::from_ref(label)).unwrap_or_default())
            };
            Ok::<_, Error>(Report {
                all: self.outcomes(&[])?.pop().unwrap_or_default().1,
                pairs: self.outcomes(&[From, To])?,
                phases: self.endings(&[Phase])?.into_iter().collect(),
                timeline: summary.periods.iter().map(period).collect(),
                newest: self.newest()?,
                summary,
            })
        })
    }

    fn newest(self) -> Result<Vec<Handoff>> {
        let (mut newest, mut bytes) = (Vec::new(), 0);
        for id in self.sums().newest(LISTED)? {
            let handoff = Handoff::load(self.ledger, id)?;
            let violations = handoff.attempts.iter().flat_map(|attempt| &attempt.violations);
            bytes += violations.map(|violation| violation.detail.len()).sum::<usize>();
            newest.push(handoff);
            if bytes > LISTED_BYTES {
                break;
            }
        }
        Ok(newest)
    }
}

/// The finest unit in which a span of time has few enough periods to plot, and those periods.
fn periods((first, last): (DateTime, DateTime)) -> (Field, Vec<Label>) {
    let unit = match last.duration_since(first).as_hours() / 24 {
        ..2 => Hour,
        2..35 => Day,
        35..420 => Week,
        _ => Month,
    };
    let (Label::Period { start, .. }, Some(length)) = (unit.period_of(first), unit.period()) else {
        return (unit, Vec::new());
    };
    let starts = start.series(length).take_while(|&start| start <= last);
    (unit, starts.map(|start| unit.period_of(start)).collect())
}

/// A handoff has one route and phase, so the rows of one rule add up.
fn most_broken(rows: &[Row<ViolationCount>], total_handoffs: u64) -> Option<MostBroken> {
    let of_rule = |&rule: &Rule| {
        let rows = || rows.iter().filter(|(labels, _)| labels[0] == Label::Rule(rule));
        let violations = rows().map(|(_, count)| count.violations).sum();
        let handoffs = rows().map(|(_, count)| count.handoffs).sum();
        let route = rows().next()?.0[1..].to_vec().try_into().ok()?;
        Some(MostBroken {
            rule,
            count: ViolationCount { violations, handoffs, total_handoffs },
            route,
        })
    };
    Rule::ALL.iter().rev().filter_map(of_rule).max_by_key(|broken| broken.count.violations)
}
