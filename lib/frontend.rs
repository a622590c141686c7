//! How a call reaches the person, if there is one, while it runs.

use std::io;
use std::path::PathBuf;

use jiff::Timestamp;
use noloss_handoff::{Extracted, Handoff};
use noloss_ledger::Id;

use crate::error::Error;

/// Shows remarks and progress, and asks questions. The library itself never prints or prompts.
///
/// By default nothing is shown, and nobody can be asked.
pub trait Frontend: Send + Sync {
    /// Something that the user should know, beside the result.
    fn remark(&self, _remark: Remark<'_>) {}

    /// How far a long step has got.
    fn progress(&self, _progress: Progress) {}

    /// Asks which of several conversations is meant.
    fn choose(&self, _conversations: &[Candidate]) -> Choice {
        Choice::NobodyToAsk
    }

    /// An error with its remedy, where the library has to pass one on as text, as a hook does.
    fn explain(&self, error: &Error) -> String {
        error.to_string()
    }
}

pub(crate) struct Silent;

impl Frontend for Silent {}

/// Something that the user should know, beside a call's result. Engines are named by their titles.
#[derive(Debug)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Remark<'a> {
    /// The call found nothing, since the ledger that was named doesn't exist yet.
    NoLedgerYet(PathBuf),
    /// The call went on without a setting that is not trusted.
    SettingSkipped(&'a Error),
    /// An engine's files could not be searched, so its conversations were passed over.
    EngineSkipped { engine: &'a str, cause: &'a Error },
    /// What is new in the conversation could not be imported, so the result may be out of date.
    NotImported(&'a Error),
    /// The newest of this many recent conversations was taken.
    TookNewest(usize),
    /// This conversation is newer than the one that was taken, but less likely to be meant.
    PassedOver(&'a Candidate),
    /// The conversation belongs to this thread, not to the one that was named.
    OtherThread(&'a str),
    /// What the extractor did.
    Extracted(&'a Extracted),
    /// The seed lacks recent notes, which went to the thread of an earlier conversation.
    NotesElsewhere { thread: &'a str, notes: u64 },
    /// The seed lacks this many later changes to items and messages.
    SeedOutdated(u64),
    /// The successor got only a part of its seed.
    SeedCut { handoff: Id, engine: &'a str },
    /// The work goes back to this engine in a new conversation, with a whole seed.
    NotResumed { engine: &'a str, cause: NotResumed },
    /// This engine, if it is still open, resumes by itself when its limit resets.
    MayResume(&'a str),
    /// A run has ended an engine.
    WoundDown { engine: &'a str, cause: WindDown },
    /// A run's handoff passed the gate, and its successor is about to start.
    HandedOff(&'a Handoff),
    /// The command for new asks failed. The ask is in the queue all the same.
    NotAnnounced { ask: Id, cause: &'a str },
    /// A hook failed.
    HookFailed(&'a str),
    /// A hook's run could not be logged for [`Project::doctor`](crate::Project::doctor).
    HookNotLogged(&'a io::Error),
}

/// Why an earlier conversation is not resumed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NotResumed {
    /// The thread has none in that engine.
    NoConversation,
    /// The engine no longer has it.
    Gone,
    /// noloss can't resume that engine's conversations.
    Unsupported,
    /// The work has since moved to another worktree.
    OtherWorktree,
}

/// Why a run ends an engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WindDown {
    /// It reached its usage limit.
    Limit {
        /// When the limit resets, if the engine says.
        resets_at: Option<Timestamp>,
    },
    /// Its model is silent, which is what a limit looks like in an engine that hides it.
    Silence,
    /// The set share of its context is full.
    ContextShare,
    /// The set share of the budget is spent.
    BudgetShare,
    /// The whole of a cap is spent.
    Cap,
    /// The first engine's limit has reset, and the run is to go back to it.
    Reset,
}

/// A long step of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// A transcript is being imported.
    Reading {
        /// Bytes read so far.
        read: u64,
        /// The transcript's size.
        total: u64,
    },
    /// The extractor is at work.
    Extracting,
    /// A writer is at work.
    Drafting,
    /// An engine is about to take over the terminal.
    Launching,
    /// The step has ended.
    Done,
}

/// A conversation that could be the one that is meant.
#[derive(Clone, Debug, serde::Serialize, schemars::JsonSchema)]
#[non_exhaustive]
pub struct Candidate {
    /// The engine's id.
    pub engine: String,
    /// The engine's id for the conversation.
    pub session: String,
    /// When it last moved.
    #[schemars(with = "String")]
    pub updated: Timestamp,
    /// Its title, or how it began.
    pub title: String,
    /// The folder in which it last worked, if its engine records that.
    pub folder: Option<PathBuf>,
    /// Its last request, if another candidate has the same title, as a fork does.
    #[serde(skip)]
    pub last_request: Option<String>,
}

/// The answer to [`Frontend::choose`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choice {
    /// The conversation at this index.
    Chosen(usize),
    /// The person chose none.
    Declined,
    /// There is no person.
    NobodyToAsk,
}
