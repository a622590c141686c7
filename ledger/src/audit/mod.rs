//! The audit's sums, which the database computes over its `audit_` views.
//!
//! Only the groups are held in memory. The database knows no time zone, so it groups by the minute,
//! and the minutes are added up here into local days or weeks.

mod field;

use std::collections::BTreeMap;
use std::ops::ControlFlow::Continue;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::error::Result;
use crate::store::{Row, params};
use crate::{Delivery, Id, Ledger, Mode, Status};
use field::Table;
pub use field::{Field, Label};

/// Keeps the rows of `h` that are in the scope.
const IN_SCOPE: &str =
    "h.project = ?1 AND (?2 = '' OR h.thread = ?2) AND h.sort_time >= ?3 AND h.sort_time < ?4";
/// When a group's first handoff began, and its last.
const EARLIEST: &str = "min(h.sort_time) || 'Z'";
const LATEST: &str = "max(h.sort_time) || 'Z'";

/// Figures for each group. A group has one label for each field that was asked for.
pub type Groups<T> = BTreeMap<Vec<Label>, T>;

/// Which handoffs and decisions are counted. A handoff's time is when it began.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Scope {
    /// Only this thread's.
    pub thread: Option<String>,
    /// Only from this time on.
    pub since: Option<Timestamp>,
    /// Only up to and including this time.
    pub until: Option<Timestamp>,
    /// Where days and weeks begin.
    pub time_zone: TimeZone,
}

impl Scope {
    /// Everything in the project.
    pub fn all(time_zone: TimeZone) -> Self {
        Self { thread: None, since: None, until: None, time_zone }
    }
}

/// How some handoffs stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub struct Standing {
    /// Whether they were accepted.
    pub status: Status,
    /// In which mode, if so.
    pub mode: Option<Mode>,
    /// Whether the first brief passed, with no help from a person.
    pub passed_first: bool,
    /// Whether the seed arrived.
    pub delivery: Delivery,
}

/// Sums over the handoffs that have one [`Standing`].
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct HandoffSums {
    /// How many there are.
    pub handoffs: u64,
    /// Their attempts, less those made only because the thread had grown.
    pub attempts: u64,
    /// How many waited for a person, and have been answered.
    pub waits: u64,
    /// When the first of them began, and the last, in local time.
    pub span: (DateTime, DateTime),
}

/// Sums over the attempts, yields, outcomes and receipts of some handoffs.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct EventSums {
    /// How many handoffs they belong to.
    pub handoffs: u64,
    /// How often a writer gave no reply.
    pub yields: u64,
    /// How often a writer's reply could not be read.
    pub unreadable: u64,
    /// The tokens that writers reported.
    pub tokens: u64,
}

/// Sums over some violations.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct ViolationSums {
    /// How many there are.
    pub violations: u64,
    /// In how many handoffs.
    pub handoffs: u64,
}

/// A query whose result has the `keys` and `sums`, and after them a column for each field.
struct Query<'a> {
    table: Table,
    /// Columns that are grouped by as well as the fields. The first sets the order.
    keys: &'a [&'a str],
    sums: &'a [String],
}

/// A sum as a whole number, which both stores give in one form.
fn whole(sum: &str) -> String {
    format!("CAST(coalesce({sum}, 0) AS BIGINT)")
}

/// Queries over one scope of a ledger. A callback may get one group several times, in parts that
/// add up, and must not use the ledger.
#[derive(Clone, Copy)]
pub struct Sums<'a> {
    ledger: &'a Ledger,
    scope: &'a Scope,
}

impl<'a> Sums<'a> {
    /// Nothing is read yet.
    pub fn new(ledger: &'a Ledger, scope: &'a Scope) -> Self {
        Self { ledger, scope }
    }

    /// The violations of each group, over all attempts and partial receipts.
    pub fn violations(self, by: &[Field]) -> Result<Groups<ViolationSums>> {
        let sums = &["count(*)", "count(DISTINCT h.handoff)"].map(whole);
        let mut groups = Groups::<ViolationSums>::new();
        self.group(Query { table: Table::Violations, keys: &[], sums }, by, |group, row| {
            let sums = groups.entry(group).or_default();
            sums.violations += row.number(0)?;
            sums.handoffs += row.number(1)?;
            Ok(())
        })?;
        Ok(groups)
    }

    /// The events of each group. Each counts for its own writer.
    pub fn events(self, by: &[Field]) -> Result<Groups<EventSums>> {
        let yields = "count(*) FILTER (WHERE e.kind = 'yielded')";
        let sums =
            &["count(DISTINCT h.handoff)", yields, "sum(e.unreadable)", "sum(e.tokens)"].map(whole);
        let mut groups = Groups::<EventSums>::new();
        self.group(Query { table: Table::Events, keys: &[], sums }, by, |group, row| {
            let sums = groups.entry(group).or_default();
            sums.handoffs += row.number(0)?;
            sums.yields += row.number(1)?;
            sums.unreadable += row.number(2)?;
            sums.tokens += row.number(3)?;
            Ok(())
        })?;
        Ok(groups)
    }

    /// The handoffs of each group and standing. Each counts for the writer of its first attempt.
    pub fn handoffs(
        self,
        by: &[Field],
        mut each: impl FnMut(Vec<Label>, Standing, HandoffSums),
    ) -> Result<()> {
        let keys = &["h.status", "h.mode", "h.first_pass", "h.delivery"];
        let counts = ["count(*)", "sum(h.attempts)", "count(h.wait)"].map(whole);
        let sums = &[&counts[..], &[EARLIEST, LATEST].map(String::from)].concat();
        self.group(Query { table: Table::Handoffs, keys, sums }, by, |group, row| {
            let (status, mode) = (row.parsed(0)?, row.parsed(1).ok());
            let (passed_first, delivery) = (row.number(2)? > 0, row.parsed(3)?);
            let (handoffs, attempts, waits) = (row.number(4)?, row.number(5)?, row.number(6)?);
            let standing = Standing { status, mode, passed_first, delivery };
            let local = |column| row.parsed(column).map(|at| self.scope.time_zone.to_datetime(at));
            let span = (local(7)?, local(8)?);
            each(group, standing, HandoffSums { handoffs, attempts, waits, span });
            Ok(())
        })
    }

    /// Each time that handoffs waited for a person, shortest first, and how many waited so long.
    pub fn waits(
        self,
        by: &[Field],
        mut each: impl FnMut(Vec<Label>, Duration, u64),
    ) -> Result<()> {
        let keys = &["CAST(round(h.wait * 1000) AS BIGINT)"];
        self.group(
            Query { table: Table::Handoffs, keys, sums: &[whole("count(*)")] },
            by,
            |group, row| {
                if let Some(millis) = row.try_int(0) {
                    each(
                        group,
                        Duration::from_millis(millis.try_into().unwrap_or(0)),
                        row.number(1)?,
                    );
                }
                Ok(())
            },
        )
    }

    /// How often the review gates gave each outcome in each group.
    pub fn reviews(self, by: &[Field], mut each: impl FnMut(Vec<Label>, &str, u64)) -> Result<()> {
        let query =
            Query { table: Table::Reviews, keys: &["h.outcome"], sums: &[whole("count(*)")] };
        self.group(query, by, |group, row| {
            each(group, &row.parsed::<String>(0)?, row.number(1)?);
            Ok(())
        })
    }

    /// The newest handoffs, newest first.
    pub fn newest(self, limit: u16) -> Result<Vec<Id>> {
        let mut ids = Vec::new();
        let order = format!("ORDER BY h.sort_time DESC, h.handoff DESC LIMIT {limit}");
        self.select("h.handoff", Table::Handoffs, &order, |row| {
            ids.push(row.parsed(0)?);
            Ok(())
        })?;
        Ok(ids)
    }

    /// Each thread with a handoff whose seed has not been seen to arrive, and when the oldest began.
    pub fn pending(self) -> Result<BTreeMap<String, Timestamp>> {
        let mut threads = BTreeMap::new();
        let rest = "AND h.status = 'accepted' AND h.delivery = 'pending' GROUP BY h.thread";
        self.select(&format!("h.thread, {EARLIEST}"), Table::Handoffs, rest, |row| {
            threads.insert(row.parsed(0)?, row.parsed(1)?);
            Ok(())
        })?;
        Ok(threads)
    }

    fn group(
        self,
        Query { table, keys, sums }: Query<'_>,
        by: &[Field],
        mut each: impl FnMut(Vec<Label>, &dyn Row) -> Result<()>,
    ) -> Result<()> {
        let column = |&field: &Field| field.column(table).ok_or_else(|| table.lacks(field));
        let fields = by.iter().map(column).collect::<Result<Vec<_>>>()?;
        let sums: Vec<_> = sums.iter().map(String::as_str).collect();
        let grouping = [keys, &fields, &["h.project"]].concat().join(", ");
        let columns = [keys, &sums, &fields].concat().join(", ");
        self.select(&columns, table, &format!("GROUP BY {grouping} ORDER BY 1"), |row| {
            let places = keys.len() + sums.len()..;
            each(
                by.iter()
                    .zip(places)
                    .map(|(&field, at)| self.label(field, row, at))
                    .collect::<Result<_>>()?,
                row,
            )
        })
    }

    fn select(
        self,
        columns: &str,
        table: Table,
        rest: &str,
        mut each: impl FnMut(&dyn Row) -> Result<()>,
    ) -> Result<()> {
        let Scope { thread, since, until, .. } = self.scope;
        let sortable = |time: Timestamp| time.to_string().trim_end_matches('Z').to_owned();
        let end = until.and_then(|until| until.checked_add(SignedDuration::from_nanos(1)).ok());
        let (since, end) =
            (since.map(sortable).unwrap_or_default(), sortable(end.unwrap_or(Timestamp::MAX)));
        let sql = format!("SELECT {columns} FROM {} WHERE {IN_SCOPE} {rest}", table.sql());
        let params =
            params![&self.ledger.project, thread.as_deref().unwrap_or_default(), &since, &end];
        self.ledger.store.query(&sql, params, &mut |row| each(row).map(Continue))
    }

    fn label(self, field: Field, row: &dyn Row, column: usize) -> Result<Label> {
        Ok(match field {
            _ if row.bytes(column).is_empty() => Label::Unknown,
            Field::Rule => Label::Rule(row.parsed(column)?),
            _ if field.period().is_some() => {
                let time = TimeZone::UTC.to_timestamp(row.parsed(column)?);
                time.map_or(Label::Unknown, |time| {
                    field.period_of(self.scope.time_zone.to_datetime(time))
                })
            }
            _ => Label::Text(row.parsed(column)?),
        })
    }
}
