//! What tool calls leave behind: files written, checks that fail, and calls that went wrong.
//!
//! How a call ended decides. What it printed is quoted as the reason, never obeyed, and read only
//! for the verdict of a check whose exit status is hidden.

use std::collections::VecDeque;

use noloss_engines::{Action, Outcome};
use noloss_ledger::{Body, By, Ending, ItemKind, Ledger, Opened, ToolText};
use noloss_verifier::quote::excerpt;
use serde::{Deserialize, Serialize};

use super::Capture;
use super::command::Check;
use super::likeness::Stems;
use super::shell::{may_hide_status, program, simple_commands};
use super::topic::{Lineage, Source};
use super::tracker::Card;
use super::verdict::{reports_failure, reports_success};
use crate::error::Result;
use crate::excerpts::tail;

/// A call that went wrong matters until this many more were made, or this many turns began.
const RECENT_CALLS: u64 = 12;
const RECENT_TURNS: u64 = 3;
/// Past this many calls without a result, the oldest is given up.
const MAX_WAITING: usize = 256;
const COMMAND_CHARS: usize = 200;
const OUTPUT_END_BYTES: usize = 320;
/// These exit with 1 to say no, which is no fault.
const PROBES: &[&str] =
    &["grep", "rg", "test", "[", "diff", "which", "command", "ls", "find", "pgrep"];

/// The calls that have no result yet, and the last that went wrong.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Calls {
    made: u64,
    turns: u64,
    /// Whether the assistant has done anything in this turn. At a limit, it can't.
    is_active: bool,
    waiting: VecDeque<Call>,
    troubled: Vec<(Call, Trouble)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Call {
    id: String,
    tool: String,
    action: Action,
    number: u64,
    turn: u64,
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Trouble {
    Failed(Option<String>),
    Rejected,
    Stopped,
    Detached,
}

impl Trouble {
    /// What ran in the background gets a second result, which tells how it ended.
    fn may_yet_end(&self) -> bool {
        matches!(self, Self::Detached)
    }
}

impl Calls {
    pub(super) fn begin_turn(&mut self) {
        self.turns += u64::from(std::mem::take(&mut self.is_active));
    }

    pub(super) fn hear_the_assistant(&mut self) {
        self.is_active = true;
    }

    pub(super) fn call(&mut self, id: &str, tool: &str, action: &Action) {
        self.made += 1;
        self.is_active = true;
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        let (id, tool, action) = (id.to_owned(), tool.to_owned(), action.clone());
        self.waiting.push_back(Call { id, tool, action, number: self.made, turn: self.turns });
        self.troubled.retain(|(call, trouble)| {
            let kept = if trouble.may_yet_end() { MAX_WAITING as u64 } else { RECENT_CALLS };
            call.number + kept > self.made
        });
    }

    /// How a call really ended: `pytest | tail` succeeds whatever the tests did.
    pub(super) fn judge(&self, id: &str, output: &str, outcome: Outcome) -> Outcome {
        let mut calls = self.waiting.iter().rev().chain(self.troubled.iter().map(|(call, _)| call));
        let has_failed = outcome == Outcome::Succeeded
            && calls
                .find(|call| call.id == id)
                .is_some_and(|call| call.command().is_some_and(may_hide_status) && call.is_check())
            && reports_failure(output);
        if has_failed { Outcome::Failed } else { outcome }
    }

    /// Pairs a result with its call.
    pub(super) fn end(
        &mut self,
        ledger: &Ledger,
        id: &str,
        output: &str,
        outcome: Outcome,
    ) -> Option<Call> {
        let call = match self.waiting.iter().rposition(|call| call.id == id) {
            Some(place) => self.waiting.remove(place)?,
            None => {
                let is_it =
                    |(call, trouble): &&(Call, Trouble)| call.id == id && trouble.may_yet_end();
                self.troubled.iter().find(is_it)?.0.clone()
            }
        };
        self.troubled.retain(|(old, _)| {
            old.action != call.action && !(outcome == Outcome::Succeeded && call.makes_up_for(old))
                || old.tool != call.tool
        });
        let trouble = match outcome {
            Outcome::Failed
                if call.is_probe() || call.is_check() && !call.failed_after_its_check(output) =>
            {
                None
            }
            Outcome::Failed => Some(Trouble::Failed(complaint(ledger, output))),
            Outcome::Rejected => Some(Trouble::Rejected),
            Outcome::Stopped => Some(Trouble::Stopped),
            Outcome::Detached => Some(Trouble::Detached),
            _ => None,
        };
        self.troubled.extend(trouble.map(|trouble| (call.clone(), trouble)));
        Some(call)
    }

    /// What a successor should know of the last calls, if the conversation ends here.
    pub(super) fn loose_ends(&self, ledger: &Ledger, lineage: &Lineage) -> Vec<Opened> {
        let troubled = self.troubled.iter().map(|(call, trouble)| (call, Some(trouble)));
        let calls = troubled.chain(self.waiting.iter().map(|call| (call, None)));
        let recent = calls.filter(|(call, _)| {
            call.number + RECENT_CALLS > self.made
                && call.turn + RECENT_TURNS > self.turns
                && call.action != Action::Look
                && !call.is_ours()
        });
        let item = |(call, trouble): (&Call, Option<&Trouble>)| {
            let (how, why) = match trouble {
                Some(Trouble::Failed(complaint)) => ("failed", complaint.clone()),
                Some(Trouble::Rejected) => ("was refused by the user", None),
                Some(Trouble::Stopped) => ("was stopped before it ended", None),
                Some(Trouble::Detached) => ("was left running in the background", None),
                None => ("got no result, so it may or may not have taken effect", None),
            };
            let mut item = Opened::new(ItemKind::Finding, format!("{} {how}", call.title(ledger)));
            item.why = why;
            item.about(lineage.topic(Source::Call, &format!("{} {how}", call.id)))
        };
        recent.map(item).collect()
    }
}

impl Call {
    fn command(&self) -> Option<&str> {
        match &self.action {
            Action::Run(line) => Some(line),
            _ => None,
        }
    }

    fn checks(&self, project: &str) -> Vec<Check> {
        self.command().map(|line| Check::all_in(line, project)).unwrap_or_default()
    }

    fn is_check(&self) -> bool {
        !self.checks("").is_empty()
    }

    /// As `pytest && git push` does when the push is refused.
    fn failed_after_its_check(&self, output: &str) -> bool {
        let after = self.command().and_then(|line| line.rsplit_once("&&"));
        after.is_some_and(|(_, last)| Check::all_in(last, "").is_empty())
            && self.checks("").len() == 1
            && reports_success(output)
    }

    /// `npm test | grep FAIL` exits with 1 when nothing has failed.
    fn found_no_failure(&self, output: &str) -> bool {
        let piped = self.command().and_then(|line| {
            let last = simple_commands(line).last()?;
            line.strip_suffix(last)?.ends_with('|').then_some(last)
        });
        piped.is_some_and(|last| ["grep", "rg"].contains(&program(last)))
            && !reports_failure(output)
    }

    fn is_probe(&self) -> bool {
        self.command().is_some_and(|line| PROBES.contains(&program(line)))
    }

    /// The call that is running this very import has no result yet.
    fn is_ours(&self) -> bool {
        self.tool.contains("noloss") || self.command().is_some_and(|line| program(line) == "noloss")
    }

    /// Whether this call's success makes an earlier one's trouble moot.
    fn makes_up_for(&self, earlier: &Self) -> bool {
        match (&self.action, &earlier.action) {
            (Action::Run(now), Action::Run(then)) => {
                now.split_whitespace().take(2).eq(then.split_whitespace().take(2))
                    && program(now) == program(then)
            }
            (Action::Write(now), Action::Write(then)) => then.iter().all(|path| now.contains(path)),
            _ => false,
        }
    }

    fn title(&self, ledger: &Ledger) -> String {
        let short = |text: &str| excerpt(&ledger.redact(text), COMMAND_CHARS);
        match &self.action {
            Action::Run(line) => format!("`{}`", short(line)),
            Action::Write(paths) if !paths.is_empty() => {
                format!("A change to {}", short(&paths.join(", ")))
            }
            Action::Delegate(task) => format!("A sub-agent's task ({})", short(task)),
            _ => format!("A call of {}", short(&self.tool)),
        }
    }
}

/// The two ends of a failed call's output, one of which usually has the cause.
fn complaint(ledger: &Ledger, output: &str) -> Option<String> {
    let output = ledger.redact(output.trim());
    if output.len() <= 2 * OUTPUT_END_BYTES {
        return (!output.is_empty()).then(|| format!("It printed: {output}"));
    }
    let head = output.split_at(output.floor_char_boundary(OUTPUT_END_BYTES)).0;
    Some(format!("It printed: {head}\n…\n{}", tail(&output, OUTPUT_END_BYTES)))
}

impl Capture<'_> {
    pub(super) fn result(&mut self, id: &str, output: String, outcome: Outcome) -> Result<()> {
        let ledger = self.tracker.ledger();
        let outcome = self.memory.calls.judge(id, &output, outcome);
        // Redacted once, so that its secrets are counted once.
        let output =
            if outcome == Outcome::Failed { ledger.redact(&output).into_owned() } else { output };
        let call = self.memory.calls.end(ledger, id, &output, outcome);
        let why = (outcome == Outcome::Failed).then(|| complaint(ledger, &output)).flatten();
        let is_checks_fault = outcome == Outcome::Failed
            && call.as_ref().is_some_and(|call| {
                !call.failed_after_its_check(&output) && !call.found_no_failure(&output)
            });
        let tool = call.as_ref().map_or("", |call| &call.tool);
        let result = ToolText::new(tool, output, ending(outcome));
        self.tracker.append(By::Tool, Body::Result(result))?;
        let Some(call) = call else { return Ok(()) };
        match (&call.action, outcome) {
            (Action::Write(paths), Outcome::Succeeded) => {
                self.memory.has_written = true;
                paths.iter().try_for_each(|path| self.tracker.add_file(path))
            }
            (Action::Run(_), Outcome::Succeeded) => self.passed(&call),
            (Action::Run(_), Outcome::Failed) if is_checks_fault => self.failed(&call, why),
            _ => Ok(()),
        }
    }

    fn passed(&mut self, call: &Call) -> Result<()> {
        let checks = call.checks(&self.folder);
        let is_mended = |card: &Card| checks.iter().any(|check| check.covers(&card.topic));
        let mut mended = self.tracker.ids(is_mended);
        if mended.is_empty() {
            return Ok(());
        }
        // The assistant's own account of the failure ends with it.
        for failure in self.tracker.cards().filter(|card| is_mended(card)) {
            let printed = Stems::of(&format!(
                "{} {}",
                failure.topic,
                failure.why.as_deref().unwrap_or_default()
            ));
            mended.extend(
                self.own(|card| card.kind == ItemKind::Finding && card.stems.are_in(&printed, 40)),
            );
        }
        self.tracker.close(mended, &format!("{} passed", call.title(self.tracker.ledger())))
    }

    /// Of several checks in one command, the last is the one that has yet to pass.
    fn failed(&mut self, call: &Call, why: Option<String>) -> Result<()> {
        let Some(check) = call.checks(&self.folder).pop() else { return Ok(()) };
        let ledger = self.tracker.ledger();
        let topic = ledger.redact(&check.topic()).into_owned();
        let text = format!("{} failed on its last run", call.title(ledger));
        let old = self.tracker.about(&topic).filter(|card| !card.is_users);
        if old.is_some_and(|card| card.text == text && card.why == why) {
            return Ok(());
        }
        let mut item = Opened::new(ItemKind::Finding, text).about(topic);
        (item.why, item.supersedes) = (why, old.map(|card| card.id));
        self.tracker.open(item).map(drop)
    }
}

fn ending(outcome: Outcome) -> Option<Ending> {
    match outcome {
        Outcome::Succeeded => Some(Ending::Succeeded),
        Outcome::Failed => Some(Ending::Failed),
        Outcome::Rejected => Some(Ending::Rejected),
        Outcome::Stopped => Some(Ending::Stopped),
        Outcome::Detached => Some(Ending::Detached),
        _ => None,
    }
}
