//! What a tool call's result does to the items.
//!
//! How a call ended decides. What it printed is quoted as the reason, and never obeyed.

use std::path::Path;

use noloss_engines::{Action, Change, FileEdit, Outcome};
use noloss_ledger::{Body, By, Ending, ItemKind, Ledger, Opened, ToolText};
use noloss_verifier::quote::excerpt;

use super::calls::{Aftermath, Call, Script, complaint};
use super::checks::CheckResults;
use super::shell::{Command, relative, resolve};
use super::topic::Source;
use super::tracker::Tracked;
use super::{Capture, Memory};
use crate::error::Result;

/// How much of a refused call goes with the user's words: enough to know it again.
const REFUSED_CHARS: usize = 100;

impl Memory {
    /// Follows a result whose events a fork has from its parent.
    pub(super) fn recall_result(
        &mut self,
        ledger: &Ledger,
        id: &str,
        output: &str,
        outcome: Outcome,
    ) {
        let Some(call) = self.calls.take(id) else { return };
        let (script, output) = (call.script(Path::new("")), without_colours(output.to_owned()));
        let checks = script.as_ref().map(|it| CheckResults::of(it, outcome, &output, false));
        let ending = (outcome, &checks.unwrap_or_default());
        self.calls.end((&call, script.as_ref()), ending, || complaint(&ledger.redact(&output)));
        if outcome == Outcome::Succeeded && script.as_ref().is_some_and(commits) {
            self.calls.forget_trouble();
        }
    }
}

impl Capture<'_> {
    pub(super) fn result(&mut self, id: &str, output: String, outcome: Outcome) -> Result<()> {
        let (ledger, mut output) = (self.tracker.ledger(), without_colours(output));
        let call = self.memory.calls.take(id);
        let refused = call.as_ref().filter(|_| outcome == Outcome::Rejected);
        self.memory.refused = refused.map(|call| excerpt(&call.title(ledger), REFUSED_CHARS));
        let Some(call) = call else {
            self.record(By::Tool, Body::Result(ToolText::new("", output, ending(outcome))))?;
            return self.follow_background(id, None, outcome);
        };
        let project = self.folder.clone();
        let script = call.script(&project);
        let wants_passes = self.failures().next().is_some();
        let checks = script.as_ref().map(|it| CheckResults::of(it, outcome, &output, wants_passes));
        let checks = checks.unwrap_or_default();
        // `pytest | tail` succeeds whatever the tests did.
        let real_outcome = if checks.any_failed() { Outcome::Failed } else { outcome };
        let mut why = None;
        if real_outcome == Outcome::Failed {
            // Redacted here and not again, so that its secrets are counted once.
            output = ledger.redact(&output).into_owned();
            why = complaint(&output);
        }
        self.record(
            By::Tool,
            Body::Result(ToolText::new(&call.tool, output, ending(real_outcome))),
        )?;

        let aftermath =
            self.memory
                .calls
                .end((&call, script.as_ref()), (real_outcome, &checks), || why.clone());
        self.follow_background(id, Some(&call), outcome)?;
        self.record_aftermath(&call, aftermath)?;
        self.record_passes(&checks, || call.title(ledger))?;
        if let Some(script) =
            script.as_ref().filter(|_| wants_passes && outcome != Outcome::Rejected)
        {
            self.follow_checkout(script);
        }
        match (&call.action, outcome, &script) {
            // Some transcripts have no results, and most edits succeed.
            (Action::Write(paths), Outcome::Succeeded | Outcome::Unknown, _) => {
                self.record_writes(paths, &call.edits)?
            }
            (_, Outcome::Succeeded, Some(script)) => self.record_effects(script)?,
            _ => {}
        }
        match checks.any_failed() {
            true => self.record_failure(&checks, &call.title(ledger), why),
            false => Ok(()),
        }
    }

    fn record_aftermath(&mut self, call: &Call, aftermath: Aftermath) -> Result<()> {
        let lineage = self.memory.lineage.clone();
        if !self.tracker.provisional.is_empty() {
            self.tracker
                .close(self.tracker.all_about(&call.waiting_topic(&lineage)), "its result came")?;
        }
        for earlier in aftermath.repeated {
            self.tracker.close(
                self.tracker.all_about(&earlier.topic(&lineage)),
                "the same call was made again",
            )?;
        }
        self.lapse_calls(&aftermath.resembled, "a similar call succeeded since")?;
        if let Some(trouble) = aftermath.trouble.filter(|trouble| call.is_lasting(trouble)) {
            self.tracker.open(call.finding(&trouble, self.tracker.ledger(), &lineage))?;
        }
        Ok(())
    }

    pub(super) fn lapse_calls(&mut self, calls: &[Call], reason: &str) -> Result<()> {
        calls.iter().try_for_each(|call| {
            self.tracker.lapse(self.tracker.all_about(&call.topic(&self.memory.lineage)), reason)
        })
    }

    /// Work in the background is open from its first result until its second.
    fn follow_background(&mut self, id: &str, call: Option<&Call>, outcome: Outcome) -> Result<()> {
        let is_background = |item: &Tracked| item.source == Some(Source::Background);
        let has_begun = outcome == Outcome::Detached;
        if !has_begun && !self.tracker.open_and_lapsed().any(is_background) {
            return Ok(());
        }
        let topic = self.memory.lineage.topic(Source::Background, id);
        let known = self.tracker.all_about(&topic);
        if !known.is_empty() {
            return if has_begun { Ok(()) } else { self.tracker.close(known, "it has ended") };
        }
        let can_run_on = |call: &&Call| {
            matches!(call.action, Action::Run(_) | Action::Delegate(_)) && !call.is_ours()
        };
        let Some(call) = call.filter(can_run_on) else { return Ok(()) };
        let text =
            format!("{} was left running in the background", call.title(self.tracker.ledger()));
        // Sub-agents that work side by side may share a description.
        if matches!(call.action, Action::Run(_)) {
            let earlier = self.tracker.ids(|item| is_background(item) && item.text == text);
            self.tracker.lapse(earlier, "it was run again")?;
        }
        if has_begun {
            self.tracker.open(Opened::new(ItemKind::Finding, text).about(topic))?;
        }
        Ok(())
    }

    fn record_writes(&mut self, paths: &[String], edits: &[FileEdit]) -> Result<()> {
        self.age_after_write()?;
        paths.iter().try_for_each(|path| self.tracker.add_file(path))?;
        self.edit_checklists(edits)
    }

    /// What a command line that succeeded did: a commit, removing files, or writing a checklist.
    fn record_effects(&mut self, script: &Script<'_>) -> Result<()> {
        let path_of =
            |command: &Command, path| relative(&resolve(&command.folder, path), script.project);
        for command in script.commands_if_it_holds(&["rm"]).iter().filter(|it| it.is_decisive) {
            for path in
                removed(command).map(|path| path_of(command, path)).filter(|path| !path.is_empty())
            {
                self.tracker.close(self.tracker.files_under(&path), "it was removed")?;
                self.edit_checklists(&[FileEdit { path, change: Change::Deleted }])?;
            }
        }
        if script.line.contains("<<") && super::checklist::has_a_box(script.line) {
            for command in script.commands().iter().filter(|it| it.program() == "cat") {
                let (Some(text), Some(file)) = (command.here_document.clone(), &command.output)
                else {
                    continue;
                };
                let change = match file.appends {
                    true => Change::Replace { old: String::new(), new: text },
                    false => Change::Whole(text),
                };
                self.edit_checklists(&[FileEdit { path: path_of(command, &file.path), change }])?;
            }
        }
        let may_matter = self.memory.calls.has_trouble()
            || self.tracker.items().any(|item| item.source.is_some());
        if may_matter && commits(script) {
            self.memory.calls.forget_trouble();
            self.age_after_commit()?;
        }
        Ok(())
    }
}

/// A commit only ever lapses items, so it counts even where a later command hides its status.
fn commits(script: &Script<'_>) -> bool {
    script.commands_if_it_holds(&["commit"]).iter().any(|command| {
        ["git", "jj", "hg"].contains(&command.program())
            && command.subcommand().next() == Some("commit")
            && !command.words.iter().any(|word| word == "--dry-run")
    })
}

/// The paths that `rm` or `git rm` deletes.
fn removed(command: &Command) -> impl Iterator<Item = &str> {
    let mut operands = command.operands();
    let removes = match command.program() {
        "rm" => true,
        "git" => {
            operands.next() == Some("rm")
                && !command
                    .words
                    .iter()
                    .any(|word| ["--cached", "-n", "--dry-run"].contains(&word.as_str()))
        }
        _ => false,
    };
    operands.filter(move |_| removes)
}

/// Line by line, so that a sequence which never ends can't swallow the rest of the output.
pub(crate) fn without_colours(output: String) -> String {
    if memchr::memchr(0x1b, output.as_bytes()).is_none() {
        return output;
    }
    let lines = output.split('\n').map(|line| anstream::adapter::strip_str(line).to_string());
    Vec::from_iter(lines).join("\n")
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
