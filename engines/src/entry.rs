//! What a reader makes of a transcript: one vocabulary for all engines.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// Every seed, and every part of a split one, has this in its first line.
pub const SEED_MARK: &str = "[noloss seed ";

/// One thing that happened in a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Entry {
    /// The same on every read and in a fork's copy of the entry, and shared with no other entry
    /// of any conversation. An importer skips the ids it has seen, so a reader may repeat itself.
    pub id: String,
    /// When the engine wrote it.
    pub at: Option<Timestamp>,
    /// How many bytes of the transcript have been read, for a progress bar.
    pub position: u64,
    /// What happened.
    pub what: EntryKind,
}

impl Entry {
    /// An entry with no time or position.
    pub fn new(id: impl Into<String>, what: EntryKind) -> Self {
        Self { id: id.into(), at: None, position: 0, what }
    }
}

/// The content of an [`Entry`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum EntryKind {
    /// Text that the user typed or pasted, verbatim, without what the engine put around it.
    #[non_exhaustive]
    User {
        /// The words.
        text: String,
        /// How they were entered.
        via: Via,
        /// Where the prompt hangs in the engine's tree of messages, if it keeps one. A second
        /// prompt at the same point rewinds the first and all that followed it.
        branch_point: Option<String>,
    },
    /// Text that reached the model from a hook, a plugin or the engine, and holds a seed's marker.
    Injected {
        /// The whole of that text.
        text: String,
    },
    /// Text under the user's role that is not the user's words, or a record of an unknown type.
    #[non_exhaustive]
    Context {
        /// The text.
        text: String,
        /// What kind of text it is, such as `<ide_selection>`. It holds none of the conversation.
        shape: String,
        /// How much a successor needs it.
        role: Role,
        /// Whether the reader didn't recognise it.
        unknown: bool,
        /// If so, the version of the engine that wrote it, where the transcript says.
        version: Option<String>,
    },
    /// Something that belongs to the conversation and can't be seen, such as a deleted attachment.
    Missing {
        /// A noun phrase that names it.
        what: String,
    },
    /// What an agent's maker tells it in the system role. It is carried as a rule.
    Instructions {
        /// The words.
        text: String,
        /// Whether this is the system prompt, which replaces the one before.
        is_prompt: bool,
    },
    /// The assistant's visible prose.
    Assistant {
        /// The words.
        text: String,
    },
    /// What a sub-agent reported to the assistant.
    Report {
        /// The report.
        text: String,
    },
    /// A tool call that no other variant describes.
    #[non_exhaustive]
    Call {
        /// Pairs the call with its result.
        call: String,
        /// The engine's name for the tool.
        tool: String,
        /// The command line, patch or JSON arguments.
        input: String,
        /// What the call sets out to do.
        action: Action,
        /// The folder that a command starts in, if the engine says.
        folder: Option<String>,
        /// What it writes to the files that could be checklists: Markdown and plain text.
        edits: Vec<FileEdit>,
    },
    /// The result of an [`EntryKind::Call`]. A call that went on in the background has a second
    /// result once it ends.
    #[non_exhaustive]
    Result {
        /// The call's `call`.
        call: String,
        /// What the tool printed.
        output: String,
        /// How it ended.
        outcome: Outcome,
    },
    /// The whole plan, as it now stands. A step that is no longer listed has vanished.
    Plan(Vec<Step>),
    /// One step of the plan was added or changed; the others stand.
    Task(Step),
    /// A plan, in prose, that the user approved.
    PlanApproved {
        /// The plan.
        text: String,
    },
    /// A question put to the user through a tool. It stays open until an [`EntryKind::Answer`].
    Question {
        /// Pairs the question with its answer.
        question: String,
        /// What was asked.
        text: String,
        /// The choices offered.
        options: Vec<String>,
    },
    /// The user's answer to an [`EntryKind::Question`].
    Answer {
        /// The question's `question`.
        question: String,
        /// What the user chose or typed.
        text: String,
    },
    /// Spend that no earlier entry has counted.
    Usage(Usage),
    /// The engine compacted the conversation.
    Compacted {
        /// Its summary; empty if it can't be read.
        summary: String,
    },
    /// The engine gave up on a turn at a usage or rate limit.
    Limit {
        /// The engine's message.
        text: String,
        /// When the limit lifts.
        resets_at: Option<Timestamp>,
        /// Whether the engine, if left open, carries on by itself then.
        resumes: bool,
    },
    /// The user stopped the turn.
    Interrupted,
    /// The user took back an entry and all that followed it.
    Rewound {
        /// The id of the first entry taken back.
        to: String,
    },
    /// One message or piece of context is taken back, and nothing after it, as when the user pulls
    /// a message out of a queue.
    Withdrawn {
        /// The id of that entry. It may be of one that was tentative, and never passed on.
        entry: String,
    },
    /// A change of plan or a question is void, since its call failed after it had been passed on.
    Voided {
        /// The id of that entry.
        entry: String,
    },
    /// What follows hangs at this point in the engine's tree of messages. It rewinds nothing, but a
    /// later prompt with the same `branch_point` rewinds to here.
    BranchPoint {
        /// The point.
        point: String,
    },
    /// The conversation went on where a prompt had seemed to rewind it, so both branches are live.
    Restored {
        /// The id of that prompt, or of an [`EntryKind::Withdrawn`] that came with it.
        prompt: String,
    },
    /// Content that is noted but not kept.
    Omitted {
        /// What it was.
        what: Omission,
        /// Its size in the transcript.
        bytes: u64,
    },
    /// A line or row that could not be read.
    Unreadable {
        /// Where it is, such as `line 12`.
        place: String,
        /// What is wrong with it.
        cause: String,
        /// Its content; only the start, if it is past the size limit.
        text: String,
    },
}

impl EntryKind {
    /// The user's words, at no branch point.
    pub fn user(text: String, via: Via) -> Self {
        Self::User { text, via, branch_point: None }
    }

    /// The assistant's prose.
    pub fn assistant(text: String) -> Self {
        Self::Assistant { text }
    }

    /// A tool call with no folder or edits.
    pub fn call(call: String, tool: String, input: String, action: Action) -> Self {
        Self::Call { call, tool, input, action, folder: None, edits: Vec::new() }
    }

    /// A tool call's result.
    pub fn result(call: String, output: String, outcome: Outcome) -> Self {
        Self::Result { call, output, outcome }
    }

    /// A compaction with this summary.
    pub fn compacted(summary: String) -> Self {
        Self::Compacted { summary }
    }

    /// A limit that gives no time at which it lifts.
    pub fn limit(text: String) -> Self {
        Self::Limit { text, resets_at: None, resumes: false }
    }
}

/// How the user entered some words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Via {
    /// At the prompt, starting a turn.
    Prompt,
    /// While the assistant was working.
    MidTurn,
    /// When rejecting a tool call or a plan.
    Rejection,
    /// As a slash command with arguments; the text is `/name arguments`.
    Command,
    /// As the conversation's goal.
    Goal,
}

/// How much a successor needs a piece of context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// It is enough to know that it exists.
    Background,
    /// The user's last message needs it, as "rewrite this" needs the editor's selection.
    Attached,
    /// It started a turn in the user's place, as a timer or a parent agent's task does.
    Prompt,
    /// It is an error that cut a turn short, so what was said before it is no answer.
    Error,
}

/// One change that a tool call makes to a file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FileEdit {
    /// The file, named as in [`Action::Write`].
    pub path: String,
    /// What happens to it.
    pub change: Change,
}

/// What a [`FileEdit`] does.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Change {
    /// The file gets this content.
    Whole(String),
    /// A part of the file is replaced.
    Replace {
        /// The part as it was.
        old: String,
        /// The part as it becomes.
        new: String,
    },
    /// The file is deleted.
    Deleted,
}

/// What a tool call sets out to do.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Action {
    /// Run this shell command line.
    Run(String),
    /// Write, edit or delete these files: relative to the conversation's folder if inside it.
    Write(Vec<String>),
    /// Read or search, changing nothing.
    Look,
    /// Give a sub-agent the task so described.
    Delegate(String),
    /// Anything else.
    Other,
}

/// How a tool call ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outcome {
    /// It succeeded.
    Succeeded,
    /// It failed; a command exited with a status other than 0.
    Failed,
    /// The user refused it.
    Rejected,
    /// It was stopped before it ended.
    Stopped,
    /// It went on in the background, so the result says nothing of how it ended.
    Detached,
    /// It ended, and the engine did not record how.
    Unknown,
}

/// One entry of the assistant's plan.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// The engine's id for it. Without one, the text identifies it.
    pub id: Option<String>,
    /// What is to be done; `None` in an update that leaves the text as it was.
    pub text: Option<String>,
    /// How far it has got.
    pub progress: Progress,
}

impl Step {
    /// A step that is known by its text.
    pub fn new(text: impl Into<String>, progress: Progress) -> Self {
        Self { id: None, text: Some(text.into()), progress }
    }
}

/// How far a [`Step`] has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Progress {
    /// Not started, or blocked.
    Pending,
    /// Started.
    InProgress,
    /// Finished.
    Completed,
    /// Cancelled or deleted on purpose.
    Cancelled,
}

/// Spend, as the engine reported it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage {
    /// Responses of the model.
    pub turns: u64,
    /// Input tokens, cached ones included.
    pub tokens_in: u64,
    /// Output tokens, reasoning included.
    pub tokens_out: u64,
    /// Money, if the engine reported any.
    pub micro_usd: Option<u64>,
    /// How many tokens the conversation held at this response.
    pub context_tokens: Option<u64>,
    /// How many it can hold, if the engine says.
    pub window_tokens: Option<u64>,
    /// If this is the transcript's first running total, when that began. A fork's goes on from its
    /// parent's, so it includes the totals that the parent has reported since then.
    pub total_since: Option<Timestamp>,
}

/// Content that is noted but not kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Omission {
    /// An image or other binary attachment.
    Image,
    /// The model's hidden reasoning.
    Reasoning,
}

/// The tool's name in a call that the user made from the prompt, with `!`.
pub const USER_SHELL: &str = "user_shell";
