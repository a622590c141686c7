//! The assistant's plan, as work items.

use std::collections::HashMap;

use noloss_engines::{Progress, Step};
use noloss_ledger::{Id, ItemKind, Opened};

use super::Capture;
use super::likeness::{Stems, keeps_particulars, wording};
use super::topic::Source;
use super::tracker::Card;
use crate::error::Result;

const DROPPED: &str = "It left the plan unfinished, so it may have been done or given up.";

/// How a step reached capture, which decides what items belong to other steps.
#[derive(Clone, Copy)]
enum HookReply<'a> {
    /// In a whole plan, whose other steps have taken these items.
    InPlan(&'a [Id]),
    /// By itself, as a task with an id.
    Alone,
}

impl Capture<'_> {
    /// Takes the whole plan as it now stands.
    pub(super) fn plan(&mut self, steps: &[Step]) -> Result<()> {
        let mut repeats = HashMap::new();
        let mut named = Vec::new();
        for step in steps {
            let Some(name) = self.name_of(step) else { continue };
            let nth = *repeats.entry(name.clone()).and_modify(|nth| *nth += 1).or_insert(1_usize);
            let name = if nth == 1 { name } else { format!("{name}\n{nth}") };
            named.push((step, self.memory.lineage.topic(Source::Plan, &name)));
        }
        let newcomers = self.newcomers(steps);
        // Open steps choose first, so that an ended one can't close its namesake.
        named.sort_by_key(|(step, _)| {
            matches!(step.progress, Progress::Completed | Progress::Cancelled)
        });
        let mut listed = Vec::new();
        for (step, topic) in named {
            let id = self.step(step, topic, HookReply::InPlan(&listed))?;
            listed.extend(id);
        }
        let lineage = &self.memory.lineage;
        let vanished = self
            .tracker
            .ids(|card| lineage.made(&[Source::Plan], &card.topic) && !listed.contains(&card.id));
        vanished.into_iter().try_for_each(|id| self.vanish(id, &newcomers))
    }

    /// Takes one step that the engine tells of by itself.
    pub(super) fn task(&mut self, step: &Step) -> Result<()> {
        let Some(name) = self.name_of(step) else { return Ok(()) };
        self.step(step, self.memory.lineage.topic(Source::Plan, &name), HookReply::Alone).map(drop)
    }

    fn text_of(&self, step: &Step) -> Option<String> {
        let text = step.text.as_deref().map(str::trim).filter(|text| !text.is_empty())?;
        Some(self.tracker.ledger().redact(text).into_owned())
    }

    fn name_of(&self, step: &Step) -> Option<String> {
        step.id.clone().or_else(|| self.text_of(step).as_deref().map(wording))
    }

    /// Remembers this plan, and gives the texts that the last one didn't have.
    fn newcomers(&mut self, steps: &[Step]) -> Vec<String> {
        let before = std::mem::take(&mut self.memory.planned);
        let mut newcomers = Vec::new();
        for step in steps {
            let Some(text) = self.text_of(step) else { continue };
            let (lineage, words) = (&self.memory.lineage, wording(&text));
            let key = lineage.topic(Source::Plan, &words);
            let is_it =
                |card: &Card| card.wording == words && lineage.made(&[Source::Plan], &card.topic);
            if !before.contains(&key) && !self.tracker.cards().any(is_it) {
                newcomers.push(text);
            }
            self.memory.planned.insert(key);
        }
        newcomers
    }

    /// Takes one step, and gives its item if it has one.
    fn step(&mut self, step: &Step, topic: String, told: HookReply<'_>) -> Result<Option<Id>> {
        let known = self.memory.aliases.get(&topic).copied();
        let text = match (self.text_of(step), known) {
            (Some(text), _) => Some(text),
            (None, Some(id)) => self.tracker.item(id)?.map(|item| item.text),
            (None, None) => self.tracker.about(&topic).map(|card| card.text.clone()),
        };
        let Some(text) = text else { return Ok(None) };
        let item = Opened::new(ItemKind::Work, text).about(&topic);
        let is_own = |card: &Card| card.topic == topic || Some(card.id) == known;
        let is_free = |card: &&Card| match told {
            HookReply::InPlan(taken) => !taken.contains(&card.id),
            HookReply::Alone => is_own(card) || !self.is_a_task(card),
        };
        let same = self.tracker.all_repeated_by(&item).filter(is_free);
        let same = same.min_by_key(|card| (!is_own(card), self.is_guess(card)));
        let kept = same.filter(|card| !self.is_guess(card)).map(|card| card.id);
        let old = same.or_else(|| self.tracker.about(&topic).filter(is_free));
        let replaced = old.filter(|card| !card.is_users).map(|card| card.id);
        let old = old.map(|card| card.id);
        let id = match step.progress {
            Progress::Completed => {
                self.tracker.close(old, "completed in the plan").map(|()| old)?
            }
            Progress::Cancelled => {
                self.tracker.close(old, "cancelled in the plan").map(|()| old)?
            }
            _ => Some(self.keep_open(item, kept, replaced, step.progress)?),
        };
        if let (Some(id), Some(_)) = (id, &step.id) {
            self.memory.aliases.insert(topic, id);
        }
        Ok(id)
    }

    /// Whether the item stands for one of this conversation's tasks.
    fn is_a_task(&self, card: &Card) -> bool {
        let is_step = |topic: &str| self.memory.lineage.made(&[Source::Plan], topic);
        is_step(&card.topic)
            || self.memory.aliases.iter().any(|(topic, &id)| id == card.id && is_step(topic))
    }

    /// A step outranks this conversation's own guess at the same work.
    fn is_guess(&self, card: &Card) -> bool {
        let lineage = &self.memory.lineage;
        lineage.made(&[Source::Dropped], &card.topic) || lineage.made(Source::PROSE, &card.topic)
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
        if progress == Progress::InProgress {
            self.tracker.start(id)?;
            self.memory.ageing.restart(id);
        } else {
            self.memory.ageing.stop(id);
        }
        Ok(id)
    }

    /// A step that is no longer listed stays in sight, unless a new one says all that it said.
    fn vanish(&mut self, id: Id, newcomers: &[String]) -> Result<()> {
        let Some(card) = self.tracker.cards().find(|card| card.id == id) else { return Ok(()) };
        let rewords = |text: &&String| {
            card.stems.are_in(&Stems::of(text), 100)
                && keeps_particulars(&card.wording, &wording(text))
        };
        if let Some(text) = newcomers.iter().find(rewords) {
            return self.tracker.close([id], &format!("reworded in the plan as: {text}"));
        }
        let topic = self.memory.lineage.topic(Source::Dropped, &card.wording);
        let mut dropped = Opened::new(ItemKind::Work, &card.text).because(DROPPED).about(topic);
        (dropped.inferred, dropped.supersedes) = (true, Some(id));
        self.tracker.open(dropped).map(drop)
    }

    /// An approved plan stands until the next is approved.
    pub(super) fn approve(&mut self, plan: &str) -> Result<()> {
        let topic = self.memory.lineage.topic(Source::Approved, "");
        let mut item = Opened::new(ItemKind::Decision, self.tracker.ledger().redact(plan.trim()))
            .because("The user approved this plan.");
        if !item.text.is_empty() && self.tracker.repeated_by(&item).is_none() {
            item.supersedes = self.tracker.about(&topic).map(|card| card.id);
            self.tracker.open(item.about(topic))?;
        }
        Ok(())
    }
}
