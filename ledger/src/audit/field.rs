//! What the audit's figures can be grouped by, and where the database has each field.

use jiff::civil::DateTime;
use jiff::{Span, ToSpan};
use serde::Serialize;

use crate::Rule;
use crate::error::Error;
use crate::names::words;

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

    pub(super) fn column(self, table: Table) -> Option<&'static str> {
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

#[derive(Clone, Copy)]
pub(super) enum Table {
    Handoffs,
    Events,
    Violations,
    Reviews,
}

impl Table {
    pub(super) fn sql(self) -> &'static str {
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

    pub(super) fn lacks(self, field: Field) -> Error {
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
