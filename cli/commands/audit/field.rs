//! What the audit's figures can be grouped by.

use clap::ValueEnum;
use noloss::handoff::Handoff;
use noloss::ledger::Rule;
use noloss::review::Dimension;

use crate::error::{Failure, Result};

pub(super) const BY_RULE: &[Field] = &[Field::Rule, Field::From, Field::To, Field::Phase];
pub(super) const BY_WRITER: &[Field] = &[Field::Writer];
pub(super) const BY_GATE: &[Field] = &[Field::Gate, Field::Reason, Field::Producer];

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Field {
    Rule,
    From,
    To,
    Phase,
    Writer,
    Thread,
    Gate,
    Reason,
    Producer,
    Outcome,
}

/// A group's value in one field.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Label<'a> {
    Rule(Rule),
    Text(&'a str),
    Unknown,
}

impl Field {
    pub(super) fn name(self) -> String {
        self.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
    }

    pub(super) fn of_violations(self) -> bool {
        self.of_decisions().is_none()
    }

    pub(super) fn of_outcomes(self) -> bool {
        self.of_violations() && self != Self::Rule
    }

    pub(super) fn of_decisions(self) -> Option<Dimension> {
        match self {
            Self::Gate => Some(Dimension::Gate),
            Self::Reason => Some(Dimension::Reason),
            Self::Producer => Some(Dimension::Producer),
            Self::Outcome => Some(Dimension::Outcome),
            _ => None,
        }
    }

    pub(super) fn label<'a>(
        self,
        handoff: &'a Handoff,
        writer: &'a str,
        rule: Option<Rule>,
    ) -> Label<'a> {
        let text = match self {
            Self::Rule => return rule.map_or(Label::Unknown, Label::Rule),
            Self::From => handoff.from.as_deref(),
            Self::To => Some(&*handoff.to),
            Self::Phase => handoff.phase.as_deref(),
            Self::Writer => Some(writer),
            Self::Thread => Some(&*handoff.thread),
            Self::Gate | Self::Reason | Self::Producer | Self::Outcome => None,
        };
        text.filter(|text| !text.is_empty()).map_or(Label::Unknown, Label::Text)
    }
}

pub(super) fn distinct(fields: &[Field]) -> Vec<Field> {
    let first = |(place, field): &(usize, &Field)| !fields[..*place].contains(field);
    fields.iter().enumerate().filter(first).map(|(_, field)| *field).collect()
}

/// The fields' names, if what is `counted` has them all.
pub(super) fn columns(by: &[Field], counted: &str, has: fn(Field) -> bool) -> Result<Vec<String>> {
    let Some(stray) = by.iter().find(|&&field| !has(field)) else {
        return Ok(by.iter().map(|field| field.name()).collect());
    };
    let usable = Field::value_variants().iter().filter(|&&field| has(field));
    let usable = usable.map(|field| field.name()).collect::<Vec<_>>().join(", ");
    let stray = stray.name();
    Err(Failure::invalid(format!("{counted} have no `{stray}`; group them by any of {usable}")))
}
