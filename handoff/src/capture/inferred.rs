//! When a statement in prose becomes an item, and when it stops being one.
//!
//! Every closure here is a guess, so it reaches only what this same conversation inferred.

use noloss_ledger::{Id, ItemKind, Opened, by_suffix};
use noloss_verifier::quote::excerpt;

use super::Capture;
use super::likeness::{Stems, swaps_a_name, wording};
use super::prose::{self, Statement};
use super::reply::{only_urges_on, opens_as_answer, picks_an_option};
use super::topic::{Lineage, Source};
use super::tracker::Card;
use crate::error::Result;

/// How many inferred items of one kind a conversation keeps open. The oldest lapse.
const MAX_OF_A_KIND: usize = 12;
/// How many turns that change files a proposed next step outlasts.
const PROPOSAL_TURNS: u32 = 3;
/// A question with fewer telling words, such as "Which one?", means nothing once its turn is over.
const MIN_QUESTION_STEMS: usize = 3;
/// So short a reply is an answer, whatever its words.
const SHORT_REPLY_BYTES: usize = 28;
/// A shorter suffix in a `closes:` line could be an ordinary word.
const MIN_SUFFIX: usize = 6;

impl Statement {
    /// Decisions and assumptions stand whenever they are said. The rest count only at the end of
    /// a turn, since the assistant mostly deals with them straight away.
    pub(super) fn awaits_end_of_turn(&self) -> bool {
        !matches!(self.kind, ItemKind::Decision | ItemKind::Assumption)
    }

    pub(super) fn to_item(&self, lineage: &Lineage) -> Opened {
        let topic = lineage.topic(self.source, &format!("{} {}", self.kind, wording(&self.text)));
        let mut item = Opened::new(self.kind, &self.text).about(topic);
        item.inferred = true;
        item.why = (self.source == Source::Offered && self.kind == ItemKind::Work)
            .then(|| "The assistant offered this; the user has not asked for it.".to_owned());
        item
    }
}

impl Capture<'_> {
    /// Takes a message of the assistant's, already redacted.
    pub(super) fn heed(&mut self, text: &str) -> Result<()> {
        self.obey_closes(text)?;
        let reading = prose::read(text);
        self.close_done(&reading.done)?;
        for statement in reading.statements {
            if statement.awaits_end_of_turn() {
                self.close_restated(&statement)?;
                self.memory.hold(statement);
            } else {
                self.infer(&statement)?;
            }
        }
        Ok(())
    }

    /// The user has replied, so what the assistant last said was the end of its turn.
    pub(super) fn end_turn(&mut self, reply: &str) -> Result<()> {
        let said = std::mem::take(&mut self.memory.closing_words);
        let stems = Stems::of(reply.split_at(reply.floor_char_boundary(2000)).0);
        let answered = self.tracker.ids(|card| {
            card.kind == ItemKind::Question
                && self.memory.lineage.made(&[Source::Said, Source::Asked], &card.topic)
                && card.stems.are_in(&stems, 50)
        });
        self.tracker.close(answered, "the user came back to it")?;
        if std::mem::take(&mut self.memory.has_written) {
            self.memory.working_turns += 1;
            self.age()?;
        }
        self.replace_lists(&said)?;
        // A "yes" that takes up one of several questions by its words doesn't answer the others.
        let is_aimed = !picks_an_option(reply)
            && said.iter().any(|each| {
                each.kind == ItemKind::Question && Stems::of(&each.text).shared_with(&stems) >= 2
            });
        let may_answer_any = opens_as_answer(reply) && !is_aimed;
        let stays = |statement: &&Statement| {
            statement.source != Source::Offered
                && (statement.kind != ItemKind::Question
                    || (!may_answer_any && is_passed_over(&statement.text, reply, &stems)))
        };
        said.iter().filter(stays).try_for_each(|statement| self.infer(statement))
    }

    /// A new list of what is left replaces the last, and next steps date as the work goes on.
    fn replace_lists(&mut self, said: &[Statement]) -> Result<()> {
        let lineage = &self.memory.lineage;
        let lists =
            |source| said.iter().any(|each| each.source == source && each.kind == ItemKind::Work);
        let proposes = lists(Source::Proposed) || lists(Source::Offered);
        let (sources, note): (&[Source], _) = if lists(Source::Listed) {
            (&[Source::Listed, Source::Proposed], "a later list of what is left doesn't have it")
        } else if proposes {
            (&[Source::Proposed], "a later list of next steps doesn't have it")
        } else if self.memory.working_turns >= PROPOSAL_TURNS {
            (&[Source::Proposed], "lapsed: the work has gone on without a word of it")
        } else {
            return Ok(());
        };
        self.memory.working_turns = 0;
        let again = said.iter().filter_map(|each| self.tracker.repeated_by(&each.to_item(lineage)));
        let again: Vec<Id> = again.map(|card| card.id).collect();
        let past = self
            .tracker
            .ids(|card| lineage.made(sources, &card.topic) && !again.contains(&card.id));
        self.tracker.close(past, note)
    }

    fn infer(&mut self, statement: &Statement) -> Result<()> {
        let item = statement.to_item(&self.memory.lineage);
        let id = match self.tracker.repeated_by(&item) {
            Some(card) => card.id,
            None => self.tracker.open(item)?,
        };
        let mut of_kind = self.own(|card| card.kind == statement.kind);
        if matches!(statement.kind, ItemKind::Question | ItemKind::Finding) && of_kind.contains(&id)
        {
            self.memory.ageing.restart(id);
        }
        of_kind.truncate(of_kind.len().saturating_sub(MAX_OF_A_KIND));
        self.tracker.close(of_kind, "lapsed: many later statements have followed it")
    }

    /// A list that is still the last word replaces no other yet, but must not repeat one.
    fn close_restated(&mut self, statement: &Statement) -> Result<()> {
        let lineage = &self.memory.lineage;
        if statement.kind != ItemKind::Work
            || self.tracker.repeated_by(&statement.to_item(lineage)).is_some()
        {
            return Ok(());
        }
        let stems = Stems::of(&statement.text);
        let restated = self.tracker.ids(|card| {
            lineage.made(&[Source::Proposed], &card.topic) && card.stems.are_in(&stems, 50)
        });
        self.tracker.close(restated, "said again in other words")
    }

    fn close_done(&mut self, reports: &[&str]) -> Result<()> {
        let lineage = &self.memory.lineage;
        let is_to_do = |card: &Card| {
            matches!(card.kind, ItemKind::Work | ItemKind::Finding)
                && (lineage.made(Source::PROSE, &card.topic)
                    || lineage.made(&[Source::Dropped], &card.topic))
        };
        if reports.is_empty() || !self.tracker.cards().any(is_to_do) {
            return Ok(());
        }
        for report in reports {
            let stems = Stems::of(report);
            let done = self.tracker.ids(|card| {
                is_to_do(card) && card.stems.are_in(&stems, 60) && !swaps_a_name(&card.text, report)
            });
            if !done.is_empty() {
                self.tracker.close(done, &format!("reported as done: {}", excerpt(report, 200)))?;
            }
        }
        Ok(())
    }

    /// This conversation's inferred items that match, oldest first.
    pub(super) fn own(&self, matches: impl Fn(&Card) -> bool) -> Vec<Id> {
        self.tracker
            .ids(|card| matches(card) && self.memory.lineage.made(Source::PROSE, &card.topic))
    }

    /// Closes what the lines `closes: ID[, ID…] [note]` name.
    fn obey_closes(&mut self, text: &str) -> Result<()> {
        for mut rest in prose::outside_code(text).filter_map(after_closes) {
            let mut ids = Vec::new();
            loop {
                let from_word = rest.trim_start_matches([' ', ',', '`', '*']);
                let after = from_word.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
                let word = from_word.split_at(from_word.len() - after.len()).0;
                let id = by_suffix(self.tracker.open_ids(), word).ok().flatten();
                match id.filter(|_| word.len() >= MIN_SUFFIX) {
                    Some(id) => ids.push(id),
                    None if word.parse::<Id>().is_ok() => {}
                    None => break,
                }
                rest = after;
            }
            let note = rest.trim_start_matches([' ', '`', '*', ':', '-', '—', '–', ',', '.']);
            self.tracker.close(ids, note.trim_end())?;
        }
        Ok(())
    }
}

fn after_closes(line: &str) -> Option<&str> {
    let (word, rest) = line.trim_start_matches([' ', '\t', '-', '*', '`']).split_at_checked(6)?;
    rest.trim_start_matches('*').strip_prefix(':').filter(|_| word.eq_ignore_ascii_case("closes"))
}

/// Whether the user's reply is plainly about something else. It is empty if it was just a seed.
fn is_passed_over(question: &str, reply: &str, reply_stems: &Stems) -> bool {
    let asked = Stems::of(question);
    asked.count() >= MIN_QUESTION_STEMS
        && prose::inquires(question)
        && (reply.is_empty() || only_urges_on(reply) || reply.len() > SHORT_REPLY_BYTES)
        && asked.shared_with(reply_stems) == 0
}
