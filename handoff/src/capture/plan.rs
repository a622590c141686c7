//! The assistant's plan, as work items.

use std::collections::HashMap;

use noloss_engines::{Progress, Step};
use noloss_ledger::{Id, ItemKind, Opened};

use super::Capture;
use super::likeness::{Stems, keeps_particulars, swaps_a_name, wording};
use super::topic::{Scope, Source};
use super::tracker::Tracked;
use crate::error::Result;

/// Steps that come after this many turns that changed files, with no step open, may be other work
/// than the approved plan.
const WORKING_TURNS_APART: u32 = 3;

/// How a step reached capture, which decides what items belong to other steps.
#[derive(Clone, Copy)]
enum Arrival<'a> {
    /// In a whole plan, whose other steps have taken these items.
    InPlan(&'a [Id]),
    /// By itself, as a task with an id.
    Alone,
}

impl Capture<'_> {
    /// Takes the whole plan as it now stands.
    pub(super) fn plan(&mut self, steps: &[Step]) -> Result<()> {
        self.lapse_approved_before(steps)?;
        let scope = self.memory.lineage.scope(Source::Plan);
        let listed = self.take_steps(steps, &scope)?;
        let gone = self.tracker.ids(|item| scope.has(&item.topic) && !listed.contains(&item.id));
        self.tracker.lapse(gone, "a later plan reworded or dropped it")?;
        self.set_checklists_aside(&listed)
    }

    /// Takes one step that the engine reports by itself.
    pub(super) fn task(&mut self, step: &Step) -> Result<()> {
        let Some(name) = self.name_of(step) else { return Ok(()) };
        self.lapse_approved_before(std::slice::from_ref(step))?;
        let scope = self.memory.lineage.scope(Source::Plan);
        let id = self.step(step, &scope, &name, Arrival::Alone)?;
        // The assistant still keeps this plan, so none of its steps is forgotten.
        for other in self.tracker.ids(|item| self.is_a_task(item, &scope)) {
            self.memory.ages.restart(other);
        }
        self.lapse_rewordings(id.as_slice(), &scope)?;
        self.set_checklists_aside(id.as_slice())
    }

    /// Opens, starts and closes the steps of one plan, and gives their items.
    pub(super) fn take_steps(&mut self, steps: &[Step], scope: &Scope) -> Result<Vec<Id>> {
        let mut repeats = HashMap::new();
        let mut named = Vec::new();
        for step in steps {
            let Some(name) = self.name_of(step) else { continue };
            let nth = *repeats.entry(name.clone()).and_modify(|nth| *nth += 1).or_insert(1_usize);
            named.push((step, if nth == 1 { name } else { format!("{name}\n{nth}") }));
        }
        // Open steps choose first, so that an ended one can't close its namesake.
        named.sort_by_key(|(step, _)| has_ended(step));
        let mut listed = Vec::new();
        for (step, name) in named {
            let id = self.step(step, scope, &name, Arrival::InPlan(&listed))?;
            listed.extend(id);
        }
        self.lapse_rewordings(&listed, scope)?;
        Ok(listed)
    }

    fn text_of(&self, step: &Step) -> Option<String> {
        let text = step.text.as_deref().map(str::trim).filter(|text| !text.is_empty())?;
        Some(self.tracker.ledger().redact(text).into_owned())
    }

    fn name_of(&self, step: &Step) -> Option<String> {
        step.id.clone().or_else(|| self.text_of(step).as_deref().map(wording))
    }

    /// Takes one step, and gives its item if it has one.
    fn step(
        &mut self,
        step: &Step,
        scope: &Scope,
        name: &str,
        arrival: Arrival<'_>,
    ) -> Result<Option<Id>> {
        self.memory.calls.note_activity();
        let topic = scope.topic(name);
        let known = self.memory.aliases.get(&topic).copied();
        let text = match (self.text_of(step), known) {
            (Some(text), _) => Some(text),
            (None, Some(id)) => self.tracker.item(id)?.map(|item| item.text),
            (None, None) => self.tracker.about(&topic).map(|item| item.text.clone()),
        };
        let Some(text) = text else { return Ok(None) };
        let item = Opened::new(ItemKind::Work, text).about(&topic);
        let is_own = |other: &Tracked| other.topic == topic || Some(other.id) == known;
        let is_free = |other: &&Tracked| match arrival {
            Arrival::InPlan(taken) => !taken.contains(&other.id),
            Arrival::Alone => is_own(other) || !self.is_a_task(other, scope),
        };
        let same = self.tracker.all_repeated_by(&item).filter(is_free);
        let same = same.min_by_key(|other| (!is_own(other), other.is_inferred));
        let old = same.or_else(|| self.tracker.about(&topic).filter(is_free));
        let id = if has_ended(step) {
            let words = wording(&item.text);
            let is_it = |other: &&Tracked| {
                other.has_lapsed
                    && other.kind == ItemKind::Work
                    && (is_own(other) || other.wording == words)
            };
            let ended = old.or_else(|| self.tracker.open_and_lapsed().find(is_it)).map(|it| it.id);
            let how = if step.progress == Progress::Completed { "completed" } else { "cancelled" };
            self.tracker.close(ended, &format!("{how} in the plan"))?;
            ended
        } else {
            // A step outranks a guess at the same work.
            let kept = same.filter(|other| !other.is_inferred).map(|other| other.id);
            let replaced = old.filter(|other| !other.is_users).map(|other| other.id);
            Some(self.keep_open(item, kept, replaced, step.progress)?)
        };
        if let (Some(id), Some(_)) = (id, &step.id) {
            self.memory.aliases.insert(topic, id);
        }
        Ok(id)
    }

    /// Whether the item stands for one of this conversation's tasks.
    fn is_a_task(&self, item: &Tracked, scope: &Scope) -> bool {
        scope.has(&item.topic)
            || self.memory.aliases.iter().any(|(topic, &id)| id == item.id && scope.has(topic))
    }

    fn keep_open(
        &mut self,
        mut item: Opened,
        kept: Option<Id>,
        replaced: Option<Id>,
        progress: Progress,
    ) -> Result<Id> {
        item.supersedes = replaced;
        let id = kept.map_or_else(|| self.tracker.open(item), Ok)?;
        self.memory.ages.restart(id);
        if progress == Progress::InProgress {
            self.tracker.start(id)?;
        }
        Ok(id)
    }

    /// Lapses what these steps say in other words: work named in prose, or in another's plan.
    fn lapse_rewordings(&mut self, listed: &[Id], scope: &Scope) -> Result<()> {
        let steps = Vec::from_iter(self.tracker.items().filter(|item| listed.contains(&item.id)));
        let rewords = |step: &Tracked, old: &Tracked| {
            let has_most = |of: &Stems, within: &Stems| of.are_in(within, 60);
            (has_most(&old.stems, &step.stems) || old.is_inferred)
                && has_most(&step.stems, &old.stems)
                && (old.is_inferred || keeps_particulars(&old.wording, &step.wording))
                && !swaps_a_name(&old.text, &step.text)
        };
        let reworded = self.tracker.ids(|old| {
            let is_step = matches!(old.source, Some(Source::Plan | Source::Checklist));
            let is_guess =
                old.is_inferred && matches!(old.kind, ItemKind::Work | ItemKind::Question);
            (is_guess || (is_step && !self.is_a_task(old, scope)))
                && !listed.contains(&old.id)
                && steps.iter().any(|step| rewords(step, old))
        });
        self.tracker.lapse(reworded, "a step of the plan says it in other words")
    }

    /// Lapses an approved plan that has long had no open step, if most of these new steps are not
    /// in it. They would otherwise keep it open.
    fn lapse_approved_before(&mut self, steps: &[Step]) -> Result<()> {
        let open = steps.iter().filter(|step| !has_ended(step));
        let new = Vec::from_iter(open.filter_map(|step| step.text.as_deref()).map(Stems::of));
        let past = self.tracker.ids(|plan| {
            plan.source == Some(Source::Approved)
                && self.memory.ages.working_turns(plan.id) >= WORKING_TURNS_APART
                && 2 * new.iter().filter(|step| step.are_in(&plan.stems, 80)).count() < new.len()
        });
        self.tracker.lapse(past, "the assistant went on to steps that are not in it")
    }

    /// An approved plan stands until it is carried out or the next is approved.
    pub(super) fn approve(&mut self, plan: &str) -> Result<()> {
        let topic = self.memory.lineage.topic(Source::Approved, "");
        let item = Opened::new(ItemKind::Decision, self.tracker.ledger().redact(plan.trim()))
            .because("The user approved this plan.");
        if !item.text.is_empty() && self.tracker.repeated_by(&item).is_none() {
            let mut item = item.about(&topic);
            item.supersedes = self.tracker.about(&topic).map(|old| old.id);
            self.tracker.open(item)?;
        }
        Ok(())
    }
}

fn has_ended(step: &Step) -> bool {
    matches!(step.progress, Progress::Completed | Progress::Cancelled)
}
