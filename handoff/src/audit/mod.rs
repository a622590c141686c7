//! The audit's figures: which rules handoffs break, how they end, and how that changes over time.

mod outcomes;
mod report;
mod trend;
mod violations;

use std::cmp::Reverse;

use noloss_ledger::Ledger;
pub use noloss_ledger::audit::{Field, Label, Scope};
use noloss_ledger::audit::{Groups, Sums};

pub use outcomes::{Ending, OutcomeCount};
pub use report::{MostBroken, Report, Summary};
pub use trend::{Direction, Trend};
pub use violations::ViolationCount;

/// The figures of one group, with its label in each field that was asked for.
pub type Row<T> = (Vec<Label>, T);

/// The audit of a ledger's handoffs. Its memory follows the number of groups, not of handoffs.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    ledger: &'a Ledger,
    scope: &'a Scope,
}

impl<'a> Audit<'a> {
    /// Nothing is read yet.
    pub fn new(ledger: &'a Ledger, scope: &'a Scope) -> Self {
        Self { ledger, scope }
    }

    fn sums(self) -> Sums<'a> {
        Sums::new(self.ledger, self.scope)
    }
}

/// The largest group first, unless time is among the fields.
fn ordered<T>(by: &[Field], groups: Groups<T>, size: impl Fn(&T) -> u64) -> Vec<Row<T>> {
    let mut rows: Vec<_> = groups.into_iter().collect();
    if by.iter().all(|field| field.period().is_none()) {
        rows.sort_by_key(|(_, figures)| Reverse(size(figures)));
    }
    rows
}

fn share(part: u64, whole: u64) -> Option<f64> {
    (whole > 0).then(|| part as f64 / whole as f64)
}
