//! When to wind down, and what follows. Pure: the time and all readings are arguments.

use std::time::Duration;

use jiff::Timestamp;

use super::settings::{RunSettings, Share};

/// Why an engine is wound down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    Limit {
        lifts: Option<Timestamp>,
    },
    /// What a limit looks like in an engine that hides it.
    Silence,
    ContextShare,
    BudgetShare,
    /// The whole of a cap is spent.
    Cap,
}

/// Where a running engine stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Gauges {
    /// Its last turn ended at a limit, which lifts then, if it says.
    pub(super) limit: Option<Option<Timestamp>>,
    /// How long the model has been waited for, with no tool running. Only then is it safe to stop.
    pub(super) waited: Option<Duration>,
    pub(super) hides_limits: bool,
    /// The share of the context that is full.
    pub(super) context: f64,
    /// The share of the budget that is spent.
    pub(super) budget: f64,
}

/// What follows a wind-down, once its gate has passed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Then {
    Start,
    Ask(Stop),
}

/// Why a run needs a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    InARow(u32),
    /// No other engine has quota. The first limit lifts then, if its engine said.
    AllLimited(Option<Timestamp>),
    BudgetSpent,
}

/// The engines of a run, by their places in it, and whose turn it is.
pub(super) struct Relay {
    settings: RunSettings,
    /// When each engine's last limit lifts.
    lifts: Vec<Option<Timestamp>>,
    current: usize,
    in_a_row: u32,
    /// The share of the budget that was spent when the current engine started.
    budget_before: f64,
}

impl Relay {
    pub(super) fn new(settings: RunSettings, engines: usize) -> Self {
        Self { settings, lifts: vec![None; engines], current: 0, in_a_row: 0, budget_before: 0.0 }
    }

    pub(super) fn current(&self) -> usize {
        self.current
    }

    /// A share of the budget that was passed before an engine started is no reason to stop it.
    pub(super) fn begin_at(&mut self, budget: f64) {
        self.budget_before = budget;
    }

    /// Why the running engine should be wound down now, if it should.
    pub(super) fn due(&self, gauges: &Gauges) -> Option<Cause> {
        // With nobody to take over, an engine at its limit is best left to wait.
        let has_relief = self.lifts.len() > 1;
        if let Some(lifts) = gauges.limit {
            return has_relief.then_some(Cause::Limit { lifts });
        }
        let waited = gauges.waited?;
        let RunSettings { context_share, budget_share, silence_seconds, .. } = self.settings;
        let crossed = |Share(share)| self.budget_before < share && share <= gauges.budget;
        let is_silent = silence_seconds > 0 && waited.as_secs() >= silence_seconds;
        let causes = [
            (Cause::Cap, crossed(Share(1.0))),
            (Cause::BudgetShare, budget_share.is_some_and(crossed)),
            (
                Cause::ContextShare,
                context_share.is_some_and(|Share(share)| gauges.context >= share),
            ),
            (Cause::Silence, is_silent && gauges.hides_limits && has_relief),
        ];
        causes.into_iter().find_map(|(cause, holds)| holds.then_some(cause))
    }

    /// Passes the turn to the engine that the work is to be handed to.
    pub(super) fn pass(&mut self, cause: Cause, user_spoke: bool, now: Timestamp) -> Then {
        self.in_a_row = if user_spoke { 1 } else { self.in_a_row.saturating_add(1) };
        let (from, engines) = (self.current, self.lifts.len());
        if let Cause::Limit { lifts } = cause {
            self.lifts[from] = lifts;
        }
        let others = || (1..engines).map(|step| (from + step) % engines);
        let relief = others().find(|&other| self.lifts[other].is_none_or(|lifts| lifts <= now));
        self.current = match (cause, relief) {
            (Cause::Cap, _) => return Then::Ask(Stop::BudgetSpent),
            (Cause::ContextShare, _) | (Cause::BudgetShare, None) => from,
            (_, Some(relief)) => relief,
            (Cause::Limit { .. } | Cause::Silence, None) => {
                let known = others().chain([from]).filter(|&any| self.lifts[any] > Some(now));
                self.current = known.min_by_key(|&any| self.lifts[any]).unwrap_or(from);
                return Then::Ask(Stop::AllLimited(self.lifts[self.current]));
            }
        };
        match self.in_a_row < self.settings.max_wind_downs.get() {
            true => Then::Start,
            false => Then::Ask(Stop::InARow(self.in_a_row)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: Cause = Cause::Limit { lifts: None };

    fn relay(settings: &str, engines: usize) -> Relay {
        Relay::new(toml::from_str(settings).unwrap(), engines)
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn until(second: i64) -> Cause {
        Cause::Limit { lifts: Some(at(second)) }
    }

    fn waiting(seconds: u64) -> Gauges {
        Gauges { waited: Some(Duration::from_secs(seconds)), ..Gauges::default() }
    }

    #[test]
    fn a_limit_winds_down_at_once_if_another_engine_is_named() {
        let limited = Gauges { limit: Some(None), ..Gauges::default() };
        assert_eq!(relay("", 2).due(&limited), Some(LIMIT));
        assert_eq!(relay("", 1).due(&limited), None);
    }

    #[test]
    fn a_share_of_the_context_counts_only_if_it_is_set_and_no_tool_is_running() {
        let (set, full) = (relay("context_share = 0.8", 1), Gauges { context: 0.8, ..waiting(0) });
        assert_eq!(set.due(&full), Some(Cause::ContextShare));
        assert_eq!(set.due(&Gauges { context: 0.79, ..full }), None);
        assert_eq!(set.due(&Gauges { waited: None, ..full }), None);
        assert_eq!(relay("", 1).due(&full), None);
    }

    #[test]
    fn a_share_of_the_budget_and_the_cap_are_each_crossed_once() {
        let mut relay = relay("budget_share = 0.5", 2);
        let mut due = |before, budget| {
            relay.begin_at(before);
            relay.due(&Gauges { budget, ..waiting(0) })
        };
        assert_eq!(due(0.0, 0.49), None);
        assert_eq!(due(0.0, 0.5), Some(Cause::BudgetShare));
        assert_eq!(due(0.5, 0.99), None);
        assert_eq!([due(0.5, 1.0), due(0.0, 1.2)], [Some(Cause::Cap); 2]);
        assert_eq!(due(1.0, 3.0), None);
    }

    #[test]
    fn silence_stands_for_a_limit_only_where_limits_are_hidden() {
        let hidden = |seconds| Gauges { hides_limits: true, ..waiting(seconds) };
        assert_eq!(relay("", 2).due(&hidden(300)), Some(Cause::Silence));
        assert_eq!(relay("", 2).due(&hidden(299)), None);
        assert_eq!(relay("", 2).due(&waiting(300)), None);
        assert_eq!(relay("", 1).due(&hidden(300)), None);
        assert_eq!(relay("silence_seconds = 0", 2).due(&hidden(300)), None);
    }

    #[test]
    fn the_turn_goes_round_past_engines_whose_limits_have_not_lifted() {
        let mut relay = relay("max_wind_downs = 9", 3);
        for (cause, now, next) in
            [(until(100), 0, 1), (LIMIT, 1, 2), (LIMIT, 2, 1), (LIMIT, 3, 2), (LIMIT, 100, 0)]
        {
            assert_eq!((relay.pass(cause, false, at(now)), relay.current()), (Then::Start, next));
        }
    }

    #[test]
    fn with_every_engine_limited_the_work_waits_for_the_first_to_lift() {
        for (second, lifts, first) in [(until(50), 50, 1), (until(200), 100, 0), (LIMIT, 100, 0)] {
            let mut relay = relay("", 2);
            relay.pass(until(100), false, at(0));
            let then = relay.pass(second, false, at(1));
            assert_eq!(
                (then, relay.current()),
                (Then::Ask(Stop::AllLimited(Some(at(lifts)))), first)
            );
        }
        assert_eq!(relay("", 1).pass(LIMIT, true, at(0)), Then::Ask(Stop::AllLimited(None)));
    }

    #[test]
    fn a_full_context_keeps_the_engine_and_the_budget_changes_it() {
        let mut relay = relay("", 2);
        let mut pass = |cause| (relay.pass(cause, true, at(0)), relay.current());
        assert_eq!(pass(Cause::ContextShare), (Then::Start, 0));
        assert_eq!(pass(Cause::BudgetShare), (Then::Start, 1));
        assert_eq!(pass(Cause::Cap), (Then::Ask(Stop::BudgetSpent), 1));
    }

    #[test]
    fn only_a_word_from_the_user_breaks_a_row_of_wind_downs() {
        let mut relay = relay("max_wind_downs = 3", 2);
        for user_spoke in [true, false, true, false] {
            assert_eq!(relay.pass(Cause::ContextShare, user_spoke, at(0)), Then::Start);
        }
        assert_eq!(relay.pass(LIMIT, false, at(0)), Then::Ask(Stop::InARow(3)));
    }
}
