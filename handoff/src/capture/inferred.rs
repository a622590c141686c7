//! When a statement in prose becomes an item, and when it lapses.
//!
//! Prose proves nothing, so no report here closes an item. Only a `closes:` line does.

use noloss_ledger::{Id, ItemKind, Opened, by_suffix};
use noloss_verifier::quote::excerpt;

use super::Capture;
use super::likeness::{Stems, names, swaps_a_name, wording};
use super::prose::{self, Statement};
use super::reply::{only_urges_on, opens_as_answer, opens_with_doubt, picks_an_option};
use super::topic::{Lineage, Source};
use super::tracker::Tracked;
use crate::error::Result;

/// How many inferred items of one kind stay open. The oldest lapse.
const MAX_OF_A_KIND: usize = 12;
/// A question with fewer telling words, such as "Which one?", means nothing once its turn is over.
const MIN_QUESTION_STEMS: usize = 3;
/// So short a reply is an answer, whatever its words.
const SHORT_REPLY_BYTES: usize = 28;
/// How much of the user's reply is compared with what it may answer.
const REPLY_BYTES: usize = 2000;
/// A shorter suffix in a `closes:` line could be an ordinary word.
const MIN_SUFFIX: usize = 6;
/// How much of a sentence a lapse quotes.
const QUOTED_CHARS: usize = 120;

impl Statement {
    /// Decisions and assumptions stand whenever they are said. The rest count only at the end of
    /// a turn, since the assistant mostly deals with them straight away.
    pub(super) fn awaits_end_of_turn(&self) -> bool {
        !matches!(self.kind, ItemKind::Decision | ItemKind::Assumption)
    }

    /// Whether the user's next message may settle it.
    pub(super) fn awaits_reply(&self) -> bool {
        self.kind == ItemKind::Question || self.source == Source::Offered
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

impl Tracked {
    /// Whether it is an inferred decision or assumption, which later words can overturn.
    fn is_a_stance(&self) -> bool {
        self.is_inferred && matches!(self.kind, ItemKind::Decision | ItemKind::Assumption)
    }
}

impl Capture<'_> {
    /// Takes a message of the assistant's, already redacted.
    pub(super) fn read_reply(&mut self, text: &str) -> Result<()> {
        let reading = prose::read(text);
        reading.closes.iter().try_for_each(|line| self.obey_closes(line))?;
        self.lapse_done(&reading.done)?;
        let earlier = self.tracker.ids(Tracked::is_a_stance);
        self.lapse_overturned(&earlier, &reading.reversals, "the assistant")?;
        for statement in reading.statements {
            if statement.awaits_end_of_turn() {
                self.lapse_restated(&statement)?;
                self.memory.hold(statement);
            } else {
                self.lapse_replaced(&statement, &earlier)?;
                self.infer(&statement)?;
            }
        }
        Ok(())
    }

    /// The user has replied, so what the assistant last said was the end of its turn.
    pub(super) fn settle_closing_words(&mut self, reply: &str) -> Result<()> {
        let said = std::mem::take(&mut self.memory.closing_words);
        let stems = Stems::of(opening(reply));
        self.lapse_replaced_lists(&said)?;
        // A "yes" that takes up one of several questions by its words doesn't answer the others.
        let is_aimed = !picks_an_option(reply)
            && said.iter().any(|each| {
                each.kind == ItemKind::Question && Stems::of(&each.text).shared_with(&stems) >= 2
            });
        let may_answer_any = opens_as_answer(reply) && !is_aimed;
        let is_put_off = opens_with_doubt(reply);
        self.settled_by_reply = self.rebuffed(reply, said.iter().any(Statement::awaits_reply));
        for statement in &said {
            let is_question = statement.kind == ItemKind::Question;
            let is_offer = statement.source == Source::Offered;
            // An offer ends with a plain yes or no, which the seed shows beside it.
            if is_offer && (!is_question || (!is_put_off && is_plain_answer(reply))) {
                continue;
            }
            let id = self.infer(statement)?;
            let is_unanswered =
                || !may_answer_any && is_passed_over(&statement.text, reply, &stems);
            if is_question && !is_put_off && (is_offer || !is_unanswered()) {
                self.settled_by_reply.push(id);
            }
        }
        Ok(())
    }

    /// The decisions and assumptions of this turn that the user's reply turns down without naming them.
    fn rebuffed(&self, reply: &str, was_asked: bool) -> Vec<Id> {
        let is_new =
            |item: &Tracked| item.is_a_stance() && self.memory.ages.is_of_this_turn(item.id);
        let reply = opening(reply);
        if !self.tracker.items().any(is_new) || !prose::is_rebuff(reply) {
            return Vec::new();
        }
        let stems = Stems::of(reply);
        let meant = self.tracker.ids(|item| is_new(item) && item.stems.shared_with(&stems) > 0);
        if !meant.is_empty() {
            return meant;
        }
        // After a question, a "no" answers that, unless it goes on to name something.
        let is_answer = was_asked && names(reply).count() == 0;
        self.tracker.ids(|item| is_new(item) && !is_answer)
    }

    /// Lapses what the user's reply has probably answered or turned down. That is done with their
    /// words and not at the end of the turn, so that a rewind undoes it.
    pub(super) fn lapse_settled_by(&mut self, reply: &str) -> Result<()> {
        let settled = std::mem::take(&mut self.settled_by_reply);
        let of = |is_stance| {
            self.tracker.ids(|item| {
                item.is_inferred && item.is_a_stance() == is_stance && settled.contains(&item.id)
            })
        };
        let (questions, stances) = (of(false), of(true));
        // An answer is not quoted, since only its question may show that it is a secret.
        self.tracker.lapse(questions, "the user replied")?;
        self.lapse_quoting(stances, "the user", reply)
    }

    fn lapse_quoting(&mut self, items: Vec<Id>, speaker: &str, words: &str) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        // Redacted before it is cut, since half a secret would not be recognised.
        let quoted = excerpt(&self.tracker.ledger().redact(words), QUOTED_CHARS);
        self.tracker.lapse(items, &format!("{speaker} said: {quoted}"))
    }

    /// Lapses the open questions that the user's prompt takes up.
    pub(super) fn lapse_taken_up(&mut self, prompt: &str) -> Result<()> {
        let stems = Stems::of(opening(prompt));
        let answered = self.tracker.ids(|item| {
            item.kind == ItemKind::Question
                && item.source.is_some()
                && item.stems.are_in(&stems, 50)
        });
        self.tracker.lapse(answered, "the user came back to it")
    }

    /// Lapses the decisions and assumptions that the user's words turn down.
    pub(super) fn lapse_objected_to(&mut self, words: &str) -> Result<()> {
        let mut stances = self.tracker.ids(Tracked::is_a_stance);
        if stances.is_empty() {
            return Ok(());
        }
        let objections = prose::objections(opening(words));
        self.lapse_overturned(&stances, &objections.reversals, "the user")?;
        // Later on, "Redis isn't running" is a complaint and no objection to Redis.
        stances.retain(|&id| self.memory.ages.is_of_the_last_turn(id));
        self.lapse_overturned(&stances, &objections.denials, "the user")
    }

    /// Lapses those of the items whose subject, or a name in it, one of the sentences takes up.
    fn lapse_overturned(
        &mut self,
        items: &[Id],
        sentences: &[String],
        speaker: &str,
    ) -> Result<()> {
        if items.is_empty() {
            return Ok(());
        }
        for sentence in sentences {
            let (stems, words) = (Stems::of(sentence), wording(sentence));
            let overturned = self.tracker.ids(|item| {
                items.contains(&item.id)
                    && item.wording != words
                    && (names(&item.text).shared_with(&stems) > 0
                        || prose::subject(&item.text).are_in(&stems, 40))
            });
            self.lapse_quoting(overturned, speaker, sentence)?;
        }
        Ok(())
    }

    /// A decision or assumption replaces one on the same subject from an earlier message.
    fn lapse_replaced(&mut self, statement: &Statement, earlier: &[Id]) -> Result<()> {
        let (subject, words) = (prose::subject(&statement.text), wording(&statement.text));
        let replaced = self.tracker.ids(|item| {
            earlier.contains(&item.id) && item.kind == statement.kind && item.wording != words && {
                let old = prose::subject(&item.text);
                old.are_in(&subject, 50) || subject.are_in(&old, 50)
            }
        });
        let reason = format!("the assistant said: {}", excerpt(&statement.text, QUOTED_CHARS));
        self.tracker.lapse(replaced, &reason)
    }

    /// A new list of what is left replaces the last.
    fn lapse_replaced_lists(&mut self, said: &[Statement]) -> Result<()> {
        let lists =
            |source| said.iter().any(|each| each.source == source && each.kind == ItemKind::Work);
        let (sources, reason): (&[Source], _) = if lists(Source::Listed) {
            (&[Source::Listed, Source::Proposed], "a later list of what is left doesn't have it")
        } else if lists(Source::Proposed) || lists(Source::Offered) {
            (&[Source::Proposed], "a later list of next steps doesn't have it")
        } else {
            return Ok(());
        };
        let again = said
            .iter()
            .filter_map(|each| self.tracker.repeated_by(&each.to_item(&self.memory.lineage)));
        let again = Vec::from_iter(again.map(|item| item.id));
        let past = self.tracker.ids(|item| {
            item.source.is_some_and(|source| sources.contains(&source)) && !again.contains(&item.id)
        });
        self.tracker.lapse(past, reason)
    }

    fn infer(&mut self, statement: &Statement) -> Result<Id> {
        let item = statement.to_item(&self.memory.lineage);
        let id = match self.tracker.repeated_by(&item) {
            Some(old) => old.id,
            None => self.tracker.open(item)?,
        };
        self.memory.ages.restart(id);
        let mut of_kind = self.tracker.ids(|item| item.is_inferred && item.kind == statement.kind);
        of_kind.truncate(of_kind.len().saturating_sub(MAX_OF_A_KIND));
        self.tracker.lapse(of_kind, "many later statements have followed it")?;
        Ok(id)
    }

    /// A list that is still the last word replaces no other yet, but must not repeat one.
    fn lapse_restated(&mut self, statement: &Statement) -> Result<()> {
        if statement.kind != ItemKind::Work
            || self.tracker.repeated_by(&statement.to_item(&self.memory.lineage)).is_some()
        {
            return Ok(());
        }
        let stems = Stems::of(&statement.text);
        let restated = self
            .tracker
            .ids(|item| item.source == Some(Source::Proposed) && item.stems.are_in(&stems, 50));
        self.tracker.lapse(restated, "it was said again in other words")
    }

    fn lapse_done(&mut self, reports: &[String]) -> Result<()> {
        let is_to_do = |item: &Tracked| {
            item.is_inferred && matches!(item.kind, ItemKind::Work | ItemKind::Finding)
        };
        if !self.tracker.items().any(is_to_do) {
            return Ok(());
        }
        for report in reports {
            let stems = Stems::of(report);
            let done = self.tracker.ids(|item| {
                is_to_do(item) && item.stems.are_in(&stems, 60) && !swaps_a_name(&item.text, report)
            });
            self.tracker
                .lapse(done, &format!("reported as done: {}", excerpt(report, QUOTED_CHARS)))?;
        }
        Ok(())
    }

    /// Closes what a line `closes: ID[, ID…] [note]` names, given what follows the colon.
    fn obey_closes(&mut self, mut rest: &str) -> Result<()> {
        let mut ids = Vec::new();
        loop {
            let from_word = rest.trim_start_matches([' ', ',', '`', '*']);
            let after = from_word.trim_start_matches(|c: char| c.is_ascii_alphanumeric());
            let word = from_word.split_at(from_word.len() - after.len()).0;
            let by_its_end = || by_suffix(self.tracker.closable_ids(), word).ok().flatten();
            match word.parse().ok().or_else(by_its_end).filter(|_| word.len() >= MIN_SUFFIX) {
                Some(id) => ids.push(id),
                None => break,
            }
            rest = after;
        }
        let note = rest.trim_start_matches([' ', '`', '*', ':', '-', '—', '–', ',', '.']);
        self.tracker.close(ids, note.trim_end())
    }
}

fn opening(reply: &str) -> &str {
    reply.split_at(reply.floor_char_boundary(REPLY_BYTES)).0
}

fn is_plain_answer(reply: &str) -> bool {
    opens_as_answer(reply)
        || only_urges_on(reply)
        || reply.split_whitespace().nth(1).is_none() && reply.len() <= SHORT_REPLY_BYTES
}

/// Whether the user's reply is plainly about something else. It is empty if it was just a seed.
fn is_passed_over(question: &str, reply: &str, reply_stems: &Stems) -> bool {
    let asked = Stems::of(question);
    asked.count() >= MIN_QUESTION_STEMS
        && prose::inquires(question)
        && (reply.is_empty() || only_urges_on(reply) || reply.len() > SHORT_REPLY_BYTES)
        && asked.shared_with(reply_stems) == 0
}
