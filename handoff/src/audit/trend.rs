//! Whether an engine pair breaks a rule more often than it did, or less.

use std::cmp::Reverse;

use noloss_ledger::Rule;
use noloss_ledger::audit::{Field, Groups, Label};

use super::violations::Violations;
use super::{ViolationCount, share};

/// By how many standard errors two rates must differ. Many rates are compared at once, and with
/// two, chance alone would mark one in twenty.
const STANDARD_ERRORS: f64 = 3.0;
/// With fewer handoffs in either half, that estimate of chance doesn't hold.
const MIN_HANDOFFS: u64 = 5;

/// Which way a rate is going.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// It has fallen by more than chance would explain.
    Better,
    /// It has risen by more than chance would explain.
    Worse,
    /// Neither.
    Unclear,
}

/// How often one engine pair broke one rule, over time.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Trend {
    /// The outgoing engine.
    pub from: Label,
    /// The successor.
    pub to: Label,
    /// The rule.
    pub rule: Rule,
    /// Each period in which the pair had a handoff, oldest first.
    pub periods: Vec<(Label, ViolationCount)>,
    /// The sum over the earlier half of those periods.
    pub earlier: ViolationCount,
    /// The sum over the later half.
    pub later: ViolationCount,
}

impl Trend {
    fn new(from: Label, to: Label, rule: Rule, periods: Vec<(Label, ViolationCount)>) -> Self {
        let sum = |periods: &[(Label, ViolationCount)]| ViolationCount {
            violations: periods.iter().map(|(_, count)| count.violations).sum(),
            handoffs: periods.iter().map(|(_, count)| count.handoffs).sum(),
            total_handoffs: periods.iter().map(|(_, count)| count.total_handoffs).sum(),
        };
        let (earlier, later) = periods.split_at(periods.len() / 2);
        Self { from, to, rule, earlier: sum(earlier), later: sum(later), periods }
    }

    /// Compares the two halves' rates, by a two-proportion z-test.
    pub fn direction(&self) -> Direction {
        match self.z_score() {
            Some(z) if z <= -STANDARD_ERRORS => Direction::Better,
            Some(z) if z >= STANDARD_ERRORS => Direction::Worse,
            _ => Direction::Unclear,
        }
    }

    fn z_score(&self) -> Option<f64> {
        let (first, second) = (self.earlier.total_handoffs, self.later.total_handoffs);
        let pooled = share(self.handoffs(), first + second)?;
        let variance = pooled * (1.0 - pooled) * (share(1, first)? + share(1, second)?);
        let change = self.later.rate()? - self.earlier.rate()?;
        (first.min(second) >= MIN_HANDOFFS).then(|| change / variance.sqrt())
    }

    fn handoffs(&self) -> u64 {
        self.earlier.handoffs + self.later.handoffs
    }
}

impl Violations {
    /// A trend for each engine pair and rule that it broke, the one broken in most handoffs first.
    /// `unit` is a unit of time.
    pub(super) fn trends(&self, unit: Field) -> Vec<Trend> {
        let mut series = Groups::<Vec<_>>::new();
        for (mut labels, count) in self.rows(&[Field::From, Field::To, Field::Rule, unit]) {
            let period = labels.pop();
            series.entry(labels).or_default().extend(period.map(|period| (period, count)));
        }
        let trend = |(labels, periods): (Vec<Label>, _)| match <[Label; 3]>::try_from(labels) {
            Ok([from, to, Label::Rule(rule)]) => Some(Trend::new(from, to, rule, periods)),
            _ => None,
        };
        let mut trends: Vec<_> = series.into_iter().filter_map(trend).collect();
        trends.sort_by_key(|trend| Reverse(trend.handoffs()));
        trends
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_change_beyond_chance_has_a_direction() {
        for (halves, direction) in [
            ([(20, 40), (4, 40)], Direction::Better),
            ([(1, 40), (12, 40)], Direction::Worse),
            ([(12, 40), (8, 40)], Direction::Unclear),
            ([(3, 3), (0, 3)], Direction::Unclear),
            ([(9, 9), (9, 9)], Direction::Unclear),
        ] {
            let period = |(handoffs, total_handoffs)| {
                (Label::Unknown, ViolationCount { violations: handoffs, handoffs, total_handoffs })
            };
            let trend =
                Trend::new(Label::Unknown, Label::Unknown, Rule::R1, halves.map(period).into());
            assert_eq!(trend.direction(), direction, "{halves:?}");
        }
    }
}
