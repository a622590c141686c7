//! When to wind down, and what follows. Pure: the time and all readings are arguments.

use std::time::Duration;

use jiff::Timestamp;

use crate::frontend::WindDown;
use crate::settings::{RunSettings, Share};

/// Where a running engine stands.
#[derive(Clone, Copy, Default)]
pub(super) struct Readings {
    /// Its last turn ended at a limit, which resets then, if it says.
    pub(super) limit: Option<Option<Timestamp>>,
    /// How long the model has been waited for, with no tool running. Only then is it safe to stop.
    pub(super) waited: Option<Duration>,
    /// When the user began a turn in which the model has yet to do anything.
    pub(super) turn_began: Option<Timestamp>,
    pub(super) hides_limits: bool,
    /// The share of the context that is full.
    pub(super) context: f64,
    /// The share of the budget that is spent.
    pub(super) budget: f64,
}

/// What follows a wind-down, once its gate has passed.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Next {
    Start,
    Ask(Stop),
}

/// Why a run needs a person.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Stop {
    InARow(u32),
    /// No other engine has quota. The first limit resets then, if its engine said.
    AllLimited(Option<Timestamp>),
    BudgetSpent,
}

/// The engines of a run, by their places in it, and whose turn it is.
pub(super) struct Rotation {
    settings: RunSettings,
    /// When each engine's last limit resets.
    resets: Vec<Option<Timestamp>>,
    current: usize,
    in_a_row: u32,
    /// The share of the budget that was spent when the current engine started.
    budget_before: f64,
}

impl Rotation {
    pub(super) fn new(settings: RunSettings, engines: usize) -> Self {
        Self { settings, resets: vec![None; engines], current: 0, in_a_row: 0, budget_before: 0.0 }
    }

    pub(super) fn current(&self) -> usize {
        self.current
    }

    /// Whether the engine whose turn comes after this wind-down takes up its earlier conversation.
    pub(super) fn resumes_after(&self, cause: WindDown) -> bool {
        self.settings.back
            && matches!(cause, WindDown::Reset | WindDown::Limit { .. } | WindDown::Silence)
    }

    /// A share of the budget that was passed before an engine started is no reason to stop it.
    pub(super) fn begin_at(&mut self, budget: f64) {
        self.budget_before = budget;
    }

    /// Why the running engine should be wound down now, if it should.
    pub(super) fn due(&self, readings: &Readings) -> Option<WindDown> {
        // With nobody to take over, an engine at its limit is best left to wait.
        let has_other = self.resets.len() > 1;
        if let Some(resets_at) = readings.limit {
            return has_other.then_some(WindDown::Limit { resets_at });
        }
        let waited = readings.waited?;
        let RunSettings { context_share, budget_share, silence_seconds, .. } = self.settings;
        let crossed = |Share(share)| self.budget_before < share && share <= readings.budget;
        let is_silent = silence_seconds > 0 && waited.as_secs() >= silence_seconds;
        let has_reset = self.resets[0].zip(readings.turn_began).is_some_and(|(at, now)| at <= now);
        let causes = [
            (WindDown::Cap, crossed(Share(1.0))),
            (WindDown::Reset, self.settings.back && self.current != 0 && has_reset),
            (WindDown::BudgetShare, budget_share.is_some_and(crossed)),
            (
                WindDown::ContextShare,
                context_share.is_some_and(|Share(share)| readings.context >= share),
            ),
            (WindDown::Silence, is_silent && readings.hides_limits && has_other),
        ];
        causes.into_iter().find_map(|(cause, holds)| holds.then_some(cause))
    }

    /// Passes the turn to the engine that the work is to be handed to.
    pub(super) fn pass(&mut self, cause: WindDown, user_spoke: bool, now: Timestamp) -> Next {
        self.in_a_row = if user_spoke { 1 } else { self.in_a_row.saturating_add(1) };
        let (from, engines) = (self.current, self.resets.len());
        if let WindDown::Limit { resets_at } = cause {
            self.resets[from] = resets_at;
        }
        let others = || (1..engines).map(|step| (from + step) % engines);
        let free = others().find(|&other| self.resets[other].is_none_or(|at| at <= now));
        self.current = match (cause, free) {
            (WindDown::Cap, _) => return Next::Ask(Stop::BudgetSpent),
            (WindDown::Reset, _) => 0,
            (WindDown::ContextShare, _) | (WindDown::BudgetShare, None) => from,
            (_, Some(free)) => free,
            (WindDown::Limit { .. } | WindDown::Silence, None) => {
                let known = others().chain([from]).filter(|&any| self.resets[any] > Some(now));
                self.current = known.min_by_key(|&any| self.resets[any]).unwrap_or(from);
                return Next::Ask(Stop::AllLimited(self.resets[self.current]));
            }
        };
        self.resets[self.current].take_if(|at| *at <= now);
        match self.in_a_row < self.settings.max_wind_downs.get() {
            true => Next::Start,
            false => Next::Ask(Stop::InARow(self.in_a_row)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIMIT: WindDown = WindDown::Limit { resets_at: None };

    fn rotation(settings: &str, engines: usize) -> Rotation {
        Rotation::new(toml::from_str(settings).unwrap(), engines)
    }

    fn at(second: i64) -> Timestamp {
        Timestamp::from_second(second).unwrap()
    }

    fn until(second: i64) -> WindDown {
        WindDown::Limit { resets_at: Some(at(second)) }
    }

    fn waiting(seconds: u64) -> Readings {
        Readings { waited: Some(Duration::from_secs(seconds)), ..Readings::default() }
    }

    #[test]
    fn a_limit_winds_down_at_once_if_another_engine_is_named() {
        let limited = Readings { limit: Some(None), ..Readings::default() };
        assert_eq!(rotation("", 2).due(&limited), Some(LIMIT));
        assert_eq!(rotation("", 1).due(&limited), None);
    }

    #[test]
    fn a_share_of_the_context_counts_only_if_it_is_set_and_no_tool_is_running() {
        let (set, full) =
            (rotation("context_share = 0.8", 1), Readings { context: 0.8, ..waiting(0) });
        assert_eq!(set.due(&full), Some(WindDown::ContextShare));
        assert_eq!(set.due(&Readings { context: 0.79, ..full }), None);
        assert_eq!(set.due(&Readings { waited: None, ..full }), None);
        assert_eq!(rotation("", 1).due(&full), None);
    }

    #[test]
    fn a_share_of_the_budget_and_the_cap_are_each_crossed_once() {
        let mut rotation = rotation("budget_share = 0.5", 2);
        let mut due = |before, budget| {
            rotation.begin_at(before);
            rotation.due(&Readings { budget, ..waiting(0) })
        };
        assert_eq!(due(0.0, 0.49), None);
        assert_eq!(due(0.0, 0.5), Some(WindDown::BudgetShare));
        assert_eq!(due(0.5, 0.99), None);
        assert_eq!([due(0.5, 1.0), due(0.0, 1.2)], [Some(WindDown::Cap); 2]);
        assert_eq!(due(1.0, 3.0), None);
    }

    #[test]
    fn silence_stands_for_a_limit_only_where_limits_are_hidden() {
        let hidden = |seconds| Readings { hides_limits: true, ..waiting(seconds) };
        assert_eq!(rotation("", 2).due(&hidden(300)), Some(WindDown::Silence));
        assert_eq!(rotation("", 2).due(&hidden(299)), None);
        assert_eq!(rotation("", 2).due(&waiting(300)), None);
        assert_eq!(rotation("", 1).due(&hidden(300)), None);
        assert_eq!(rotation("silence_seconds = 0", 2).due(&hidden(300)), None);
    }

    #[test]
    fn the_turn_goes_round_past_engines_whose_limits_have_not_lifted() {
        let mut rotation = rotation("max_wind_downs = 9", 3);
        for (cause, now, next) in
            [(until(100), 0, 1), (LIMIT, 1, 2), (LIMIT, 2, 1), (LIMIT, 3, 2), (LIMIT, 100, 0)]
        {
            assert_eq!(
                (rotation.pass(cause, false, at(now)), rotation.current()),
                (Next::Start, next)
            );
        }
    }

    #[test]
    fn with_every_engine_limited_the_work_waits_for_the_first_to_lift() {
        for (second, lifts, first) in [(until(50), 50, 1), (until(200), 100, 0), (LIMIT, 100, 0)] {
            let mut rotation = rotation("", 2);
            rotation.pass(until(100), false, at(0));
            let then = rotation.pass(second, false, at(1));
            assert_eq!(
                (then, rotation.current()),
                (Next::Ask(Stop::AllLimited(Some(at(lifts)))), first)
            );
        }
        assert_eq!(rotation("", 1).pass(LIMIT, true, at(0)), Next::Ask(Stop::AllLimited(None)));
    }

    #[test]
    fn if_asked_the_first_turn_after_the_reset_goes_back_and_only_once() {
        let turn = |second| Readings { turn_began: Some(at(second)), ..waiting(0) };
        let [mut asked, mut not_asked] = ["back = true", ""].map(|settings| rotation(settings, 3));
        asked.pass(until(100), true, at(0));
        not_asked.pass(until(100), true, at(0));
        assert_eq!(
            [asked.due(&turn(99)), asked.due(&waiting(0)), not_asked.due(&turn(100))],
            [None; 3]
        );
        assert_eq!(asked.due(&turn(100)), Some(WindDown::Reset));
        assert_eq!((asked.pass(WindDown::Reset, true, at(100)), asked.current()), (Next::Start, 0));
        asked.pass(WindDown::BudgetShare, true, at(101));
        assert_eq!(asked.due(&turn(102)), None);
    }

    #[test]
    fn a_full_context_keeps_the_engine_and_the_budget_changes_it() {
        let mut rotation = rotation("", 2);
        let mut pass = |cause| (rotation.pass(cause, true, at(0)), rotation.current());
        assert_eq!(pass(WindDown::ContextShare), (Next::Start, 0));
        assert_eq!(pass(WindDown::BudgetShare), (Next::Start, 1));
        assert_eq!(pass(WindDown::Cap), (Next::Ask(Stop::BudgetSpent), 1));
    }

    #[test]
    fn only_a_word_from_the_user_breaks_a_row_of_wind_downs() {
        let mut rotation = rotation("max_wind_downs = 3", 2);
        for user_spoke in [true, false, true, false] {
            assert_eq!(rotation.pass(WindDown::ContextShare, user_spoke, at(0)), Next::Start);
        }
        assert_eq!(rotation.pass(LIMIT, false, at(0)), Next::Ask(Stop::InARow(3)));
    }
}
