//! Tests, builds and linters: one that fails is a finding until it passes.
//!
//! The exit status decides. What a check printed is read only where a pipe or a later command
//! hides that status, and it can then open or lapse a finding but never close one.

mod check;
mod checkout;
mod verdict;
mod vocabulary;

use noloss_engines::Outcome;
use noloss_ledger::{Id, ItemKind, Opened};

use super::Capture;
use super::calls::Script;
use super::likeness::Stems;
use super::topic::Source;
use super::tracker::Tracked;
use crate::error::Result;
use check::{Bearing, Check};
use checkout::Change;
pub(super) use checkout::Checkout;
use verdict::{faults, reports_failure, reports_success};

/// A check, and what its line had done to the working copy before it.
type Run = (Check, Vec<Change>);

/// How the checks of one command line ended.
#[derive(Debug, Default)]
pub(super) struct CheckResults {
    passed: Vec<Run>,
    /// Their status was hidden, and nothing in the output speaks against them.
    seemed_to_pass: Vec<Run>,
    /// At least one of these failed.
    failed: Vec<Check>,
    /// The line ends in a filter, as `npm test | grep FAIL` does, so its own status means nothing.
    ends_in_a_filter: bool,
}

impl CheckResults {
    /// A pass matters only if something has failed before, so `wants_passes` spares most parsing.
    pub(super) fn of(
        script: &Script<'_>,
        outcome: Outcome,
        output: &str,
        wants_passes: bool,
    ) -> Self {
        let mut results = Self::default();
        let may_hide_status = outcome == Outcome::Unknown || script.line.contains(['|', ';', '\n']);
        let has_ended = matches!(outcome, Outcome::Succeeded | Outcome::Failed | Outcome::Unknown);
        let may_matter = outcome == Outcome::Failed || wants_passes;
        if !has_ended
            || !(may_matter || may_hide_status)
            || !vocabulary::may_hold_a_check(script.line)
        {
            return results;
        }
        let prints_failure = reports_failure(output);
        if !(may_matter || prints_failure) {
            return results;
        }
        let (mut decisive, mut hidden, mut ends_in_a_check) = (Vec::new(), Vec::new(), false);
        let mut changes = Vec::new();
        for command in script.commands() {
            changes.extend(Change::of(command));
            let checks = Check::all_in(command, script.project);
            ends_in_a_check = !checks.is_empty();
            results.ends_in_a_filter =
                !hidden.is_empty() && ["grep", "rg"].contains(&command.program());
            let counts = command.is_decisive && outcome != Outcome::Unknown;
            let runs = checks.into_iter().map(|check| (check, changes.clone()));
            if counts { &mut decisive } else { &mut hidden }.extend(runs);
        }
        // As `pytest && git push` does when the push is refused.
        let failed_later = || !ends_in_a_check && decisive.len() == 1 && reports_success(output);
        match outcome {
            Outcome::Failed if failed_later() => results.seemed_to_pass = decisive,
            Outcome::Failed => results.failed.extend(decisive.into_iter().map(|run| run.0)),
            _ => results.passed = decisive,
        }
        if prints_failure {
            results.failed.splice(..0, hidden.into_iter().map(|run| run.0));
        } else if outcome != Outcome::Failed
            && (reports_success(output) || faults(output).next().is_none())
        {
            results.seemed_to_pass.extend(hidden);
        }
        results
    }

    fn passes(&self) -> impl Iterator<Item = &Run> {
        self.passed.iter().chain(&self.seemed_to_pass)
    }

    pub(super) fn any_failed(&self) -> bool {
        !self.failed.is_empty()
    }

    /// Whether the line's failure, if it failed, needs no item beyond those of its checks.
    pub(super) fn explain_the_status(&self) -> bool {
        self.any_failed() || self.ends_in_a_filter
    }

    /// What these results say of an earlier failure.
    fn bearing_on(&self, failure: &Tracked, checkout: Checkout) -> Bearing {
        let faults = Vec::from_iter(faults(failure.why.as_deref().unwrap_or_default())).join("\n");
        let each = Check::of_topic(&failure.topic).into_iter().map(|failed| {
            let bearing = |(check, changes): &Run| {
                check.bearing_on(&failed, &faults).min(checkout.after(changes).most_bearing())
            };
            let best = |runs: &[Run]| runs.iter().map(bearing).max();
            let hinted = best(&self.seemed_to_pass).min(Some(Bearing::Suggests));
            best(&self.passed).max(hinted).unwrap_or(Bearing::Nothing)
        });
        // It isn't known which check of the line failed, so proof needs them all.
        match Vec::from_iter(each).as_slice() {
            [] | [.., Bearing::Nothing] => Bearing::Nothing,
            all if all.iter().all(|&it| it == Bearing::Proves) => Bearing::Proves,
            _ => Bearing::Suggests,
        }
    }
}

impl Capture<'_> {
    /// The failures, open or lapsed, that a pass could end.
    pub(super) fn failures(&self) -> impl Iterator<Item = &Tracked> {
        self.tracker.open_and_lapsed().filter(|item| item.source == Some(Source::Check))
    }

    fn checkout_since(&self, failure: Id) -> Checkout {
        self.memory.checkouts.get(&failure).copied().unwrap_or_default()
    }

    /// Notes that a command line has stashed the code that failed, brought it back or left its branch.
    pub(super) fn follow_checkout(&mut self, script: &Script<'_>) {
        let commands = script.commands_if_it_holds(checkout::WORDS);
        let changes = Vec::from_iter(commands.iter().filter_map(Change::of));
        if !changes.is_empty() {
            let now = |item: &Tracked| (item.id, self.checkout_since(item.id).after(&changes));
            self.memory.checkouts = self.failures().map(now).collect();
        }
    }

    /// Ends the failures that the command line `title` has proved, or suggests, to be fixed.
    pub(super) fn record_passes(
        &mut self,
        results: &CheckResults,
        title: impl Fn() -> String,
    ) -> Result<()> {
        if results.passes().next().is_none() {
            return Ok(());
        }
        // With this pass, a commit is reason enough to think that they were dealt with.
        for id in self.tracker.ids(|item| item.source == Some(Source::Check)) {
            if results
                .passes()
                .any(|(_, changes)| !self.checkout_since(id).after(changes).is_stashed())
            {
                self.memory.ages.note_work(id);
            }
        }
        let (mut proved, mut suggested) = (Vec::new(), Vec::new());
        for failure in self.failures() {
            match results.bearing_on(failure, self.checkout_since(failure.id)) {
                Bearing::Proves => proved.push(failure.id),
                Bearing::Suggests if !failure.has_lapsed => suggested.push(failure.id),
                _ => continue,
            }
            suggested.extend(self.accounts_of(failure));
        }
        if proved.is_empty() && suggested.is_empty() {
            return Ok(());
        }
        let title = title();
        let how = match results.passed.is_empty() {
            true => "showed no failure, though its exit status was hidden",
            false => "passed, but perhaps as another check or on other code",
        };
        self.tracker.close(proved, &format!("{title} passed"))?;
        self.tracker.lapse(suggested, &format!("{title} {how}"))
    }

    /// The assistant's own statements about a failure.
    fn accounts_of(&self, failure: &Tracked) -> Vec<Id> {
        let printed = format!("{} {}", failure.topic, failure.why.as_deref().unwrap_or_default());
        let printed = Stems::of(&printed);
        self.tracker.ids(|item| {
            item.is_inferred && item.kind == ItemKind::Finding && item.stems.are_in(&printed, 40)
        })
    }

    /// Opens a finding, which replaces that of the same checks' last failure.
    pub(super) fn record_failure(
        &mut self,
        results: &CheckResults,
        title: &str,
        why: Option<String>,
    ) -> Result<()> {
        let topic = self.tracker.ledger().redact(&Check::topic(&results.failed)).into_owned();
        let text = format!("{title} failed on its last run");
        let last = self.tracker.about(&topic);
        if let Some(same) = last.filter(|last| last.text == text && last.why == why) {
            self.memory.ages.restart(same.id);
            self.memory.checkouts.remove(&same.id);
            return Ok(());
        }
        let mut item = Opened::new(ItemKind::Finding, text).about(topic);
        (item.why, item.supersedes) = (why, last.map(|last| last.id));
        self.tracker.open(item).map(drop)
    }
}
