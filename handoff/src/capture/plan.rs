//! The assistant's plan, as work items.

use noloss_engines::{Progress, Step};
use noloss_ledger::{Id, ItemKind, Opened};

use super::Capture;
use super::likeness::{Stems, plain};
use super::topic::Source;
use crate::error::Result;

const DROPPED: &str = "It left the plan unfinished, so it may have been done or given up.";

impl Capture<'_> {
    /// Takes the whole plan as it now stands.
    pub(super) fn plan(&mut self, steps: &[Step]) -> Result<()> {
        let mut listed = Vec::new();
        for step in steps {
            listed.extend(self.step(step)?);
        }
        let lineage = &self.memory.lineage;
        let vanished = self
            .board
            .ids(|card| lineage.made(&[Source::Plan], &card.topic) && !listed.contains(&card.id));
        vanished.into_iter().try_for_each(|id| self.vanish(id, steps))
    }

    /// Takes one step, and gives its item if it is open.
    pub(super) fn step(&mut self, step: &Step) -> Result<Option<Id>> {
        let text = step.text.as_deref().map(|text| self.board.ledger().redact(text.trim()));
        let text = text.as_deref().filter(|text| !text.is_empty());
        let Some(name) = step.id.clone().or_else(|| text.map(plain)) else { return Ok(None) };
        let topic = self.memory.lineage.topic(Source::Plan, &name);
        let known = self.memory.aliases.get(&topic).copied();
        let text = match (text, known) {
            (Some(text), _) => Some(text.to_owned()),
            (None, Some(id)) => self.board.item(id)?.map(|item| item.text),
            (None, None) => self.board.about(&topic).map(|card| card.text.clone()),
        };
        let Some(text) = text else { return Ok(None) };
        let item = Opened::new(ItemKind::Work, text).about(&topic);
        let id = match step.progress {
            Progress::Completed => self.end_step(&item, &topic, "completed in the plan")?,
            Progress::Cancelled => self.end_step(&item, &topic, "cancelled in the plan")?,
            _ => Some(self.keep_open(item, &topic, step.progress)?),
        };
        if let (Some(id), Some(_)) = (id, &step.id) {
            self.memory.aliases.insert(topic, id);
        }
        Ok(id)
    }

    fn end_step(&mut self, item: &Opened, topic: &str, note: &str) -> Result<Option<Id>> {
        let card = self.board.repeated_by(item).or_else(|| self.board.about(topic));
        let id = card.map(|card| card.id);
        self.board.close(id, note)?;
        Ok(id)
    }

    fn keep_open(&mut self, mut item: Opened, topic: &str, progress: Progress) -> Result<Id> {
        let lineage = &self.memory.lineage;
        let same = self.board.repeated_by(&item);
        // A step outranks this conversation's own guess at the same work.
        let guess = same.filter(|card| {
            lineage.made(&[Source::Dropped], &card.topic)
                || lineage.made(Source::PROSE, &card.topic)
        });
        let id = match (same, guess) {
            (Some(card), None) => card.id,
            _ => {
                let old = guess.or_else(|| self.board.about(topic));
                item.supersedes = old.filter(|card| !card.is_users).map(|card| card.id);
                self.board.open(item)?
            }
        };
        if progress == Progress::InProgress {
            self.board.start(id)?;
            self.memory.ageing.restart(id);
        } else {
            self.memory.ageing.stop(id);
        }
        Ok(id)
    }

    /// A step that is no longer listed was reworded, or else stays in sight.
    fn vanish(&mut self, id: Id, steps: &[Step]) -> Result<()> {
        let Some(card) = self.board.cards().find(|card| card.id == id) else { return Ok(()) };
        let mut texts = steps.iter().filter_map(|step| step.text.as_deref());
        if let Some(text) = texts.find(|text| card.stems.are_in(&Stems::of(text), 60)) {
            return self.board.close([id], &format!("reworded in the plan as: {text}"));
        }
        let topic = self.memory.lineage.topic(Source::Dropped, &card.plain);
        let mut dropped = Opened::new(ItemKind::Work, &card.text).because(DROPPED).about(topic);
        (dropped.inferred, dropped.supersedes) = (true, Some(id));
        self.board.open(dropped).map(drop)
    }

    /// An approved plan stands until the next is approved.
    pub(super) fn approve(&mut self, plan: &str) -> Result<()> {
        let topic = self.memory.lineage.topic(Source::Approved, "");
        let mut item = Opened::new(ItemKind::Decision, self.board.ledger().redact(plan.trim()))
            .because("The user approved this plan.");
        if !item.text.is_empty() && self.board.repeated_by(&item).is_none() {
            item.supersedes = self.board.about(&topic).map(|card| card.id);
            self.board.open(item.about(topic))?;
        }
        Ok(())
    }
}
