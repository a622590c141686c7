//! The audit's sums, which the database computes over its `audit_` views.
//!
//! Only the groups are held in memory. The database knows no time zone, so it groups by the minute,
//! and the minutes are added up here into local days or weeks.

use std::collections::BTreeMap;
use std::ops::ControlFlow::Continue;
use std::time::Duration;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Span, Timestamp, ToSpan};
use serde::Serialize;

use crate::error::{Error, Result};
use crate::names::words;
use crate::store::{Row, params};
use crate::{Delivery, Id, Ledger, Mode, Rule, Status};

/// Keeps the rows of `h` that are in the scope.
const IN_SCOPE: &str =
    "h.project = ?1 AND (?2 = '' OR h.thread = ?2) AND h.sort_time >= ?3 AND h.sort_time < ?4";

words! {
    /// What figures can be grouped by.
    Field {
        /// The rule that was broken.
        Rule = "rule",
        /// The outgoing engine.
        From = "from",
        /// The successor.
        To = "to",
        /// The phase of the work.
        Phase = "phase",
        /// Who wrote the brief. What a seed lost on its way counts under `delivery`.
        Writer = "writer",
        /// The thread.
        Thread = "thread",
        /// The local hour.
        Hour = "hour",
        /// The local date.
        Day = "day",
        /// The week, by the date of its Monday.
        Week = "week",
        /// The month.
        Month = "month",
        /// A declared gate's name, or `score`, `review` or `route`.
        Gate = "gate",
        /// A reason code, or why work was stopped or went to a person.
        Reason = "reason",
        /// Whose work a review gate decided on.
        Producer = "producer",
        /// A review gate's own word for what it decided.
        Outcome = "outcome",
    }
}

impl Field {
    /// How long its periods are, if it is a unit of time.
    pub fn period(self) -> Option<Span> {
        match self {
            Self::Hour => Some(1.hour()),
            Self::Day => Some(1.day()),
            Self::Week => Some(1.week()),
            Self::Month => Some(1.month()),
            _ => None,
        }
    }

    /// Whether only the review gates' decisions have it.
    pub fn is_about_reviews(self) -> bool {
        matches!(self, Self::Gate | Self::Reason | Self::Producer | Self::Outcome)
    }

    /// The label of the period that holds this local time.
    pub fn period_of(self, time: DateTime) -> Label {
        let day = time.start_of_day();
        let days_into_week = i64::from(time.weekday().to_monday_zero_offset());
        let start = match self {
            Self::Hour => time.date().at(time.hour(), 0, 0, 0),
            Self::Week => day.saturating_sub(days_into_week.days()),
            Self::Month => day.first_of_month(),
            _ => day,
        };
        Label::Period { start, unit: self }
    }

    fn column(self, table: Table) -> Option<&'static str> {
        Some(match (self, table) {
            (Self::Hour | Self::Day | Self::Week | Self::Month, _) => "substr(h.sort_time, 1, 16)",
            (Self::Thread, _) => "h.thread",
            (Self::Gate, Table::Reviews) => "h.gate",
            (Self::Reason, Table::Reviews) => "h.reason",
            (Self::Producer, Table::Reviews) => "h.producer",
            (Self::Outcome, Table::Reviews) => "h.outcome",
            (_, Table::Reviews) => return None,
            (Self::From, _) => "h.from_engine",
            (Self::To, _) => "h.to_engine",
            (Self::Phase, _) => "h.phase",
            (Self::Rule, Table::Violations) => "e.rule",
            (Self::Writer, Table::Violations) => "coalesce(e.writer, 'delivery')",
            (Self::Writer, Table::Events) => "e.writer",
            (Self::Writer, Table::Handoffs) => "h.writer",
            _ => return None,
        })
    }
}

/// A group's value in one field.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Label {
    /// A rule.
    Rule(Rule),
    /// An hour, a day, a week or a month.
    Period {
        /// When it begins, in local time.
        start: DateTime,
        /// Which of those it is.
        unit: Field,
    },
    /// A name.
    Text(String),
    /// The rows of this group have no value.
    Unknown,
}

impl Label {
    /// The value as text. A period is in ISO 8601.
    pub fn text(&self) -> Option<String> {
        Some(match self {
            Self::Rule(rule) => rule.to_string(),
            Self::Period { start, unit: Field::Hour } => start.strftime("%FT%R").to_string(),
            Self::Period { start, unit: Field::Month } => start.strftime("%Y-%m").to_string(),
            Self::Period { start, .. } => start.date().to_string(),
            Self::Text(text) => text.clone(),
            Self::Unknown => return None,
        })
    }
}

impl Serialize for Label {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.text().serialize(serializer)
    }
}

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

#[derive(Clone, Copy)]
enum Table {
    Handoffs,
    Events,
    Violations,
    Reviews,
}

impl Table {
    fn sql(self) -> &'static str {
        match self {
            Self::Handoffs => "audit_handoffs h",
            Self::Events => {
                "audit_handoffs h JOIN handoff_events e USING (project, thread, handoff)"
            }
            Self::Violations => {
                "audit_handoffs h JOIN audit_violations e USING (project, thread, handoff)"
            }
            Self::Reviews => "audit_reviews h",
        }
    }

    fn lacks(self, field: Field) -> Error {
        let counted = match self {
            Self::Handoffs | Self::Events => "outcomes",
            Self::Violations => "violations",
            Self::Reviews => "the review gates' decisions",
        };
        let usable = Field::ALL.iter().filter(|field| field.column(self).is_some());
        let usable = usable.map(|field| field.name()).collect::<Vec<_>>().join(", ");
        Error::Invalid(format!("{counted} have no `{field}`; group them by any of {usable}"))
    }
}

/// A query whose result has the `keys` and `sums`, and after them a column for each field.
struct Query<'a> {
    table: Table,
    /// Columns that are grouped by as well as the fields. The first sets the order.
    keys: &'a [&'a str],
    sums: &'a [&'a str],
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
        let sums = &["count(*)", "count(DISTINCT h.handoff)"];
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
        let sums = &["count(DISTINCT h.handoff)", yields, "sum(e.unreadable)", "sum(e.tokens)"];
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
        let sums = &["count(*)", "sum(h.attempts)", "count(h.wait)"];
        self.group(Query { table: Table::Handoffs, keys, sums }, by, |group, row| {
            let (status, mode) = (row.parsed(0)?, row.parsed(1).ok());
            let (passed_first, delivery) = (row.number(2)? > 0, row.parsed(3)?);
            let (handoffs, attempts, waits) = (row.number(4)?, row.number(5)?, row.number(6)?);
            let standing = Standing { status, mode, passed_first, delivery };
            each(group, standing, HandoffSums { handoffs, attempts, waits });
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
        self.group(Query { table: Table::Handoffs, keys, sums: &["count(*)"] }, by, |group, row| {
            if let Some(millis) = row.try_int(0) {
                each(group, Duration::from_millis(millis.try_into().unwrap_or(0)), row.number(1)?);
            }
            Ok(())
        })
    }

    /// How often the review gates gave each outcome in each group.
    pub fn reviews(self, by: &[Field], mut each: impl FnMut(Vec<Label>, &str, u64)) -> Result<()> {
        let query = Query { table: Table::Reviews, keys: &["h.outcome"], sums: &["count(*)"] };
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

    /// When the oldest handoff began whose seed has not been seen to arrive.
    pub fn oldest_pending(self) -> Result<Option<Timestamp>> {
        let mut oldest = None;
        let rest =
            "AND h.status = 'accepted' AND h.delivery = 'pending' ORDER BY h.sort_time LIMIT 1";
        self.select("h.at", Table::Handoffs, rest, |row| {
            oldest = Some(row.parsed(0)?);
            Ok(())
        })?;
        Ok(oldest)
    }

    fn group(
        self,
        Query { table, keys, sums }: Query<'_>,
        by: &[Field],
        mut each: impl FnMut(Vec<Label>, &dyn Row) -> Result<()>,
    ) -> Result<()> {
        let column = |&field: &Field| field.column(table).ok_or_else(|| table.lacks(field));
        let fields = by.iter().map(column).collect::<Result<Vec<_>>>()?;
        let sums: Vec<_> =
            sums.iter().map(|sum| format!("CAST(coalesce({sum}, 0) AS BIGINT)")).collect();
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
