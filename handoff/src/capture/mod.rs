//! Turns what happened in a conversation into events and items.
//!
//! Capture is a fold over the entries. All that it carries from one to the next is the thread's
//! open and lapsed items and a [`Memory`], so a transcript read in several goes ends as one read does.
//!
//! An item is closed only on evidence. Every guess lapses it instead, with the reason.

mod calls;
mod checklist;
mod checks;
mod inferred;
mod instructions;
mod lapse;
pub(crate) mod likeness;
mod plan;
pub(crate) mod prose;
mod questions;
pub(crate) mod reply;
mod results;
mod shell;
mod topic;
mod tracker;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use noloss_engines::{EntryKind, Omission};
use noloss_ledger::{Body, By, Id, Ledger, Message, Noted, Notice, Opened, Spend, ToolText, Via};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use calls::Calls;
use checklist::Checklists;
use checks::Checkout;
use lapse::Ages;
use prose::Statement;
pub(crate) use results::without_colours;
pub(crate) use topic::{Lineage, Source};
use tracker::Provisional;
pub(crate) use tracker::Tracker;

/// How many statements of one turn's closing messages are kept.
const MAX_CLOSING_WORDS: usize = 40;

/// What capture remembers of a conversation between entries, and between imports.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Memory {
    pub(crate) lineage: Lineage,
    calls: Calls,
    /// What the assistant has said since its last call.
    closing_words: Vec<Statement>,
    /// Whether the assistant has spoken since its last call.
    has_replied: bool,
    /// Whether this turn has changed a file.
    has_written: bool,
    ages: Ages,
    has_plan_tool: bool,
    checklists: Checklists,
    /// The item behind each of the engine's task and question ids. It may be another conversation's.
    aliases: BTreeMap<String, Id>,
    provisional: Vec<Provisional>,
    /// How the working copy has changed since each failure of a check, if it has.
    checkouts: BTreeMap<Id, Checkout>,
    /// The call that the user has just refused, for the words that may follow.
    refused: Option<String>,
}

impl Memory {
    pub(crate) fn new(lineage: Lineage) -> Self {
        Self { lineage, ..Self::default() }
    }

    /// Follows an entry whose events a fork has from its parent.
    pub(crate) fn recall(&mut self, ledger: &Ledger, what: &EntryKind) {
        match what {
            EntryKind::User { via, .. } if begins_turn(*via) => {
                self.closing_words.clear();
                self.calls.begin_turn();
            }
            EntryKind::Assistant { text, .. } => {
                self.calls.note_activity();
                let statements = prose::read(&ledger.redact(text)).statements.into_iter();
                statements.filter(Statement::awaits_end_of_turn).for_each(|each| self.hold(each));
            }
            EntryKind::Call { call, tool, input, action, folder, .. } => {
                self.closing_words.clear();
                self.calls.begin(call, tool, input, action.clone()).folder.clone_from(folder);
                self.calls.expire();
            }
            EntryKind::Result { call, output, outcome, .. } => {
                self.recall_result(ledger, call, output, *outcome);
            }
            EntryKind::Rewound { .. } => self.forget_turn(),
            _ => {}
        }
    }

    fn hold(&mut self, statement: Statement) {
        if self.closing_words.len() < MAX_CLOSING_WORDS && !self.closing_words.contains(&statement)
        {
            self.closing_words.push(statement);
        }
    }

    fn forget_turn(&mut self) {
        self.calls = Calls::default();
        self.has_replied = false;
        self.closing_words.clear();
    }

    /// What is open only if the conversation ends here.
    fn loose_ends(&self, ledger: &Ledger) -> Vec<Opened> {
        let said = self.closing_words.iter().map(|statement| statement.to_item(&self.lineage));
        self.calls.loose_ends(ledger, &self.lineage).into_iter().chain(said).collect()
    }
}

/// The fold over one conversation's new entries.
pub(crate) struct Capture<'a> {
    pub(crate) tracker: Tracker<'a>,
    memory: Memory,
    /// The folder that the conversation was held in, if known.
    folder: PathBuf,
    /// The count and size of what is noted but not kept.
    omitted: BTreeMap<Omission, (u64, u64)>,
    /// What the message that has ended the turn is about to lapse.
    settled_by_reply: Vec<Id>,
}

impl<'a> Capture<'a> {
    pub(crate) fn resume(mut tracker: Tracker<'a>, mut memory: Memory) -> Result<Self> {
        tracker.provisional = std::mem::take(&mut memory.provisional);
        tracker.load()?;
        let (folder, omitted, settled_by_reply) = Default::default();
        Ok(Self { tracker, memory, folder, omitted, settled_by_reply })
    }

    /// Takes over the loose ends that a fork has copied from its parent.
    pub(crate) fn inherit(&mut self) {
        self.tracker.make_provisional(&self.memory.loose_ends(self.tracker.ledger()));
    }

    pub(crate) fn set_folder(&mut self, folder: Option<&Path>) {
        self.folder = folder.map(Path::to_owned).unwrap_or_default();
    }

    pub(crate) fn lineage(&self) -> &Lineage {
        &self.memory.lineage
    }

    /// Ends the assistant's turn, if these words of the user's begin the next.
    pub(crate) fn end_turn_at(&mut self, text: &str, via: noloss_engines::Via) -> Result<()> {
        if !begins_turn(via) {
            return Ok(());
        }
        self.settle_closing_words(text)?;
        let was_answered = std::mem::take(&mut self.memory.has_replied);
        // A turn in which the assistant could do nothing, as at a usage limit, ages nothing.
        match self.memory.calls.begin_turn() {
            true => self.age_after_turn(was_answered),
            false => Ok(()),
        }
    }

    /// Records the user's words.
    pub(crate) fn record_words(&mut self, text: String, via: noloss_engines::Via) -> Result<()> {
        if begins_turn(via) {
            self.lapse_taken_up(&text)?;
        }
        self.lapse_objected_to(&text)?;
        self.lapse_settled_by(&text)?;
        let refused = self.memory.refused.take().filter(|_| via == noloss_engines::Via::Rejection);
        let mut message = Message::new(text);
        (message.via, message.answers) = (channel(via), refused);
        self.say(By::User, message)
    }

    /// Records any entry that can't hold a seed or cause a rewind.
    pub(crate) fn take(&mut self, what: EntryKind) -> Result<()> {
        match what {
            EntryKind::Assistant { text, .. } => {
                let text = self.tracker.ledger().redact(&text).into_owned();
                self.say(By::Agent, Message::new(text.clone()))?;
                self.memory.calls.note_activity();
                (self.memory.has_replied, self.memory.refused) = (true, None);
                self.read_reply(&text)
            }
            EntryKind::Instructions { text, is_prompt } => {
                self.record_instructions(&text, is_prompt)
            }
            EntryKind::Report { text, .. } => {
                let mut report = Message::new(text);
                report.via = Some(Via::Report);
                self.say(By::Tool, report)
            }
            EntryKind::Call { call, tool, input, action, folder, mut edits, .. } => {
                self.memory.closing_words.clear();
                (self.memory.has_replied, self.memory.refused) = (false, None);
                edits.retain(|edit| self.memory.checklists.may_concern(edit));
                let begun = self.memory.calls.begin(&call, &tool, &input, action);
                (begun.folder, begun.edits) = (folder, edits);
                self.record(By::Agent, Body::Call(ToolText::new(tool, input, None)))?;
                let old = self.memory.calls.expire();
                self.lapse_calls(&old, "many other calls followed it")
            }
            EntryKind::Result { call, output, outcome, .. } => self.result(&call, output, outcome),
            EntryKind::Plan(steps) => self.plan(&steps),
            EntryKind::Task(step) => self.task(&step),
            EntryKind::PlanApproved { text, .. } => self.approve(&text),
            EntryKind::Question { question, text, options, .. } => {
                self.ask(&question, &text, &options)
            }
            EntryKind::Answer { question, text, .. } => self.answer(&question, &text),
            EntryKind::Usage(used) => {
                let spend = Spend::new(used.turns, used.tokens_in, used.tokens_out, used.micro_usd);
                self.record(By::System, Body::Spent(spend))
            }
            EntryKind::Compacted { summary, .. } => {
                self.note(Noted::new(Notice::Compaction, summary))
            }
            EntryKind::Limit { text, resets_at, resumes, .. } => {
                let mut noted = Noted::new(Notice::Limit, limit_text(&text, resets_at, resumes));
                noted.resumes = resumes;
                self.note(noted)
            }
            EntryKind::Interrupted => self.note(Noted::new(Notice::Interrupt, "")),
            EntryKind::Omitted { what, bytes, .. } => {
                let (count, size) = self.omitted.entry(what).or_default();
                (*count, *size) = (*count + 1, size.saturating_add(bytes));
                Ok(())
            }
            EntryKind::Unreadable { place, cause, text, .. } => {
                let noted = Noted::new(Notice::Unreadable, format!("{place}: {cause}\n{text}"));
                self.note(noted.counting(1, text.len() as u64))
            }
            _ => Ok(()),
        }
    }

    /// Catches up with a change of plan or a question that has just been taken back.
    pub(crate) fn voided(&mut self) -> Result<()> {
        for (topic, id) in std::mem::take(&mut self.memory.aliases) {
            self.memory.aliases.extend(self.tracker.item(id)?.map(|_| (topic, id)));
        }
        self.tracker.load()
    }

    /// Catches up with a rewind that has just been recorded, and has left these as the assistant's
    /// closing words. What they ask is unanswered again.
    pub(crate) fn rewound(&mut self, closing_words: &[String]) -> Result<()> {
        self.memory.forget_turn();
        let said = closing_words.iter().flat_map(|text| prose::read(text).statements);
        said.filter(Statement::awaits_reply).for_each(|each| self.memory.hold(each));
        self.tracker.replace_provisional(Vec::new())?;
        self.tracker.load()
    }

    /// Records what is open now that the transcript ends, and gives what the next import needs.
    pub(crate) fn finish(mut self) -> Result<(Tracker<'a>, Memory)> {
        for (what, (count, bytes)) in std::mem::take(&mut self.omitted) {
            let notice =
                if what == Omission::Reasoning { Notice::Reasoning } else { Notice::Images };
            self.note(Noted::new(notice, "").counting(count, bytes))?;
        }
        self.tracker.replace_provisional(self.memory.loose_ends(self.tracker.ledger()))?;
        self.memory.provisional = std::mem::take(&mut self.tracker.provisional);
        Ok((self.tracker, self.memory))
    }

    pub(crate) fn note(&mut self, noted: Noted) -> Result<()> {
        self.record(By::System, Body::Noted(noted))
    }

    fn say(&mut self, by: By, message: Message) -> Result<()> {
        if message.text.trim().is_empty() {
            return Ok(());
        }
        self.record(by, Body::Message(message))
    }

    fn record(&mut self, by: By, body: Body) -> Result<()> {
        self.tracker.append(by, body).map(drop)
    }
}

fn begins_turn(via: noloss_engines::Via) -> bool {
    matches!(via, noloss_engines::Via::Prompt | noloss_engines::Via::Command)
}

fn channel(via: noloss_engines::Via) -> Option<Via> {
    match via {
        noloss_engines::Via::MidTurn => Some(Via::MidTurn),
        noloss_engines::Via::Rejection => Some(Via::Rejection),
        noloss_engines::Via::Command => Some(Via::Command),
        noloss_engines::Via::Goal => Some(Via::Goal),
        _ => None,
    }
}

fn limit_text(message: &str, resets_at: Option<Timestamp>, resumes: bool) -> String {
    let lifts = resets_at.map(|at| format!("\nThe limit lifts at {at:.0}."));
    let resumes = if resumes { "\nIt resumes by itself." } else { "" };
    format!("{}{}{resumes}", message.trim(), lifts.unwrap_or_default())
}
