//! Questions put through a tool, and their answers.

use noloss_ledger::{Body, By, ItemKind, Message, Opened, Via};
use noloss_verifier::quote::excerpt;

use super::Capture;
use super::topic::Source;
use crate::error::Result;

impl Capture<'_> {
    pub(super) fn ask(&mut self, question: &str, text: &str, options: &[String]) -> Result<()> {
        let topic = self.memory.lineage.topic(Source::Asked, question);
        let text = self.tracker.ledger().redact(text.trim());
        if text.is_empty() {
            return Ok(());
        }
        let mut item = Opened::new(ItemKind::Question, text).about(&topic);
        item.why = (!options.is_empty()).then(|| format!("The choices: {}", options.join("; ")));
        let id = match self.tracker.repeated_by(&item) {
            Some(asked) => asked.id,
            None => self.tracker.open(item)?,
        };
        self.memory.ages.restart(id);
        self.memory.aliases.insert(topic, id);
        Ok(())
    }

    pub(super) fn answer(&mut self, question: &str, text: &str) -> Result<()> {
        if text.trim().is_empty() {
            return Ok(());
        }
        let topic = self.memory.lineage.topic(Source::Asked, question);
        let known = self.memory.aliases.remove(&topic);
        let id = known.or_else(|| self.tracker.about(&topic).map(|item| item.id));
        let mut message = Message::new(self.tracker.ledger().redact(text));
        let note = format!("answered: {}", excerpt(&message.text, 200));
        message.via = Some(Via::Answer);
        if let Some(id) = id {
            message.answers = self.tracker.item(id)?.map(|item| item.text);
        }
        self.tracker.append(By::User, Body::Message(message))?;
        self.tracker.close(id, &note)
    }
}
