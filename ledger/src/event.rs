//! The events of a thread.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::names::words;
use crate::{Caps, Context, Hash, Id, Spend};

words! {
    /// Whose words an event holds.
    #[derive(Default)]
    By {
        /// The person's.
        User = "user",
        /// A model's.
        #[default]
        Agent = "agent",
        /// A tool's output.
        Tool = "tool",
        /// An engine's, or noloss's own.
        System = "system",
    }
}

words! {
    /// The kinds of thing that can be open.
    ItemKind {
        /// Something to do.
        Work = "work",
        /// Something asked and not answered.
        Question = "question",
        /// A choice that stands until it is superseded.
        Decision = "decision",
        /// Something taken as true, neither confirmed nor refuted.
        Assumption = "assumption",
        /// A fault or fact that has not been dealt with.
        Finding = "finding",
        /// A file; the text is its path.
        Artifact = "artifact",
        /// A hard rule or an acceptance criterion.
        Constraint = "constraint",
    }
}

/// One line of a thread, less its hash.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Event<B = Body> {
    /// Its place in the stream, from 1, with no gap.
    pub seq: u64,
    /// Minted by the ledger.
    pub id: Id,
    /// When it happened.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// Whose words it holds.
    pub by: By,
    /// What happened.
    #[serde(flatten)]
    pub body: B,
    /// Where it came from.
    #[serde(flatten)]
    pub tags: Tags,
}

/// Fields that any event may have.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tags {
    /// The engine at work.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub engine: Option<String>,
    /// The conversation that it was imported from. Notes have none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session: Option<String>,
    /// The phase of the work, in the caller's own terms.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub phase: Option<String>,
    /// Makes a repeated append harmless.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// A version that doesn't know this kind may pass over it: it opens and closes nothing.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub ignorable: bool,
}

/// What an event says.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Body {
    /// Something was said.
    Message(Message),
    /// An item was opened. It is known by this event's id.
    Opened(Opened),
    /// An item was closed.
    Closed(Closed),
    /// An item is probably settled, though nothing proves it.
    Lapsed(Lapsed),
    /// A closed or lapsed item is open again.
    Reopened(Reopened),
    /// Work on an item began.
    Started {
        /// The item.
        starts: Id,
    },
    /// A message need no longer be carried in seeds.
    Retired {
        /// The message.
        retires: Id,
    },
    /// The user rewound the conversation past these events.
    Retracted {
        /// The events taken back.
        retracts: Vec<Id>,
    },
    /// Something was spent.
    Spent(Spend),
    /// These caps replace the earlier ones.
    Capped(Caps),
    /// A tool was called; the text is its input.
    Call(ToolText),
    /// A tool answered; the text is its output.
    Result(ToolText),
    /// Something about the conversation itself.
    Noted(Noted),
    /// Text under the user's role that is not the user's words, or a record of an unknown type.
    Context(Context),
    /// A seed arrived whole in the event's conversation.
    Received(Arrived),
    /// A kind that this version doesn't know. It can be read, never appended.
    #[serde(other)]
    #[schemars(skip)]
    Unknown,
}

impl Body {
    /// The events that take these back, each well within the size limit.
    pub fn retracting(ids: &[Id]) -> impl Iterator<Item = Self> {
        const IDS_PER_EVENT: usize = 10_000;
        ids.chunks(IDS_PER_EVENT).map(|ids| Self::Retracted { retracts: ids.to_vec() })
    }

    /// The event's own text, as far as the event holds it.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Message(Message { text, .. })
            | Self::Opened(Opened { text, .. })
            | Self::Reopened(Reopened { opened: Opened { text, .. }, .. })
            | Self::Call(ToolText { text, .. })
            | Self::Result(ToolText { text, .. })
            | Self::Context(Context { text, .. })
            | Self::Noted(Noted { text, .. }) => Some(text),
            Self::Closed(closed) => closed.note.as_deref(),
            Self::Lapsed(lapsed) => Some(&lapsed.reason),
            _ => None,
        }
    }

    /// Where the whole text is kept, if the event holds only its head and tail.
    pub fn blob(&self) -> Option<Blob> {
        match self {
            Self::Message(Message { blob, .. })
            | Self::Call(ToolText { blob, .. })
            | Self::Result(ToolText { blob, .. })
            | Self::Context(Context { blob, .. })
            | Self::Noted(Noted { blob, .. }) => *blob,
            _ => None,
        }
    }

    /// The start and the end of the whole text, if those are all that the event holds.
    pub fn ends(&self) -> Option<(&str, &str)> {
        let text = self.blob().and(self.text())?;
        Some((text.split_once(GAP_OPENS)?.0, text.rsplit_once(GAP_CLOSES)?.1))
    }
}

/// These stand around the size of what lies between a long text's head and its tail.
pub(crate) const GAP_OPENS: &str = "\n[… ";
pub(crate) const GAP_CLOSES: &str = " bytes …]\n";

/// A long text, kept whole beside the events.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Blob {
    /// The BLAKE3 digest of the text.
    pub digest: Hash,
    /// Its size.
    pub bytes: u64,
}

words! {
    /// How a message came about, when it is not a plain turn.
    Via {
        /// Typed while the assistant was working.
        MidTurn = "mid_turn",
        /// Typed when rejecting a tool call or a plan.
        Rejection = "rejection",
        /// A slash command and its arguments.
        Command = "command",
        /// Set as the conversation's goal.
        Goal = "goal",
        /// An answer given through a question tool.
        Answer = "answer",
        /// A sub-agent's report.
        Report = "report",
    }
}

/// Something that was said. The user's words are always whole.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Message {
    /// The words.
    pub text: String,
    /// How they came about.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub via: Option<Via>,
    /// The question that they answer, if it was put through a tool.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answers: Option<String>,
    /// Byte ranges of the text that lie in the middle of pasted machine output. The ledger finds
    /// them; they are all that a seed may cut from the user's message.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pasted: Vec<(usize, usize)>,
    /// The whole of a long text that is not the user's. The ledger sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<Blob>,
}

impl Message {
    /// A plain message.
    pub fn new(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// The pieces of the text that lie around the pasted ranges.
    pub fn around_pastes(&self) -> Vec<&str> {
        let mut pieces = Vec::new();
        let mut from = 0;
        for &(start, end) in &self.pasted {
            match self.text.get(from..start) {
                Some(piece) if self.text.get(start..end).is_some() => pieces.push(piece),
                _ => return vec![&self.text],
            }
            from = end;
        }
        pieces.extend(self.text.get(from..));
        pieces
    }
}

/// The opening of an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Opened {
    /// Its kind.
    pub item: ItemKind,
    /// What is open.
    pub text: String,
    /// The reason for it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub why: Option<String>,
    /// Items that it refers to. While it is open, the artifacts among them must be carried.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub refs: Vec<Id>,
    /// An open item that this one closes and replaces.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<Id>,
    /// Whether it was read out of prose, rather than recorded or signalled exactly.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub inferred: bool,
    /// How whatever opened it will know it again, such as `plan:3`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub topic: Option<String>,
}

impl Opened {
    /// An item with this text alone.
    pub fn new(item: ItemKind, text: impl Into<String>) -> Self {
        let text = text.into();
        Self { item, text, why: None, refs: vec![], supersedes: None, inferred: false, topic: None }
    }

    /// Gives the item a reason.
    pub fn because(self, why: impl Into<String>) -> Self {
        Self { why: Some(why.into()), ..self }
    }

    /// Gives the item a topic.
    pub fn about(self, topic: impl Into<String>) -> Self {
        Self { topic: Some(topic.into()), ..self }
    }
}

/// The closing of an item.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Closed {
    /// The item.
    pub closes: Id,
    /// How it was settled.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Closed {
    /// Closes an item.
    pub fn new(closes: Id, note: Option<String>) -> Self {
        Self { closes, note }
    }
}

/// The guess that an item is settled. It is no longer shown as open, but seeds still name it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Lapsed {
    /// The item.
    pub lapses: Id,
    /// What the guess rests on, in one line.
    pub reason: String,
}

impl Lapsed {
    /// Lapses an item.
    pub fn new(lapses: Id, reason: impl Into<String>) -> Self {
        Self { lapses, reason: reason.into() }
    }
}

/// An item's return. It repeats the item, so that a replay need not remember closed ones.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Reopened {
    /// The item.
    pub reopens: Id,
    /// What it says.
    #[serde(flatten)]
    pub opened: Opened,
}

/// A seed's arrival. It is the evidence that a later catch-up need not repeat what the seed carried.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Arrived {
    /// The seed's handoff.
    pub handoff: Id,
    /// The last `seq` of that handoff's range.
    pub through: u64,
}

impl Arrived {
    /// The arrival of this handoff's seed.
    pub fn new(handoff: Id, through: u64) -> Self {
        Self { handoff, through }
    }
}

words! {
    /// How a tool call ended.
    Ending {
        /// It succeeded.
        Succeeded = "succeeded",
        /// It failed.
        Failed = "failed",
        /// The user refused it.
        Rejected = "rejected",
        /// It was stopped before it ended.
        Stopped = "stopped",
        /// It went on in the background.
        Detached = "detached",
    }
}

/// A tool's input or output.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct ToolText {
    /// The tool's name.
    pub tool: String,
    /// The text, or its head and tail.
    pub text: String,
    /// In a result, how the call ended.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ending: Option<Ending>,
    /// The whole of a long text. The ledger sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<Blob>,
}

impl ToolText {
    /// A tool's text.
    pub fn new(tool: impl Into<String>, text: impl Into<String>, ending: Option<Ending>) -> Self {
        Self { tool: tool.into(), text: text.into(), ending, blob: None }
    }
}

words! {
    /// What a [`Noted`] event is about.
    Notice {
        /// The engine compacted the conversation; the text is its summary.
        Compaction = "compaction",
        /// The engine stopped at a usage limit; the text is its message.
        Limit = "limit",
        /// The user stopped a turn.
        Interrupt = "interrupt",
        /// Images, which are not kept.
        Images = "images",
        /// Hidden reasoning, which is not kept.
        Reasoning = "reasoning",
        /// A part of the transcript that could not be read; the text says where and holds it.
        Unreadable = "unreadable",
        /// In format 1, records of a type that the reader didn't know; the text is the type.
        UnknownRecords = "unknown_records",
        /// Something that belongs to the conversation and can't be seen; the text names it.
        Missing = "missing",
        /// The conversation got a seed that told it to start nothing; the text is the handoff's id.
        Wait = "wait",
    }
}

/// A fact about the conversation itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Noted {
    /// What it is about.
    pub what: Notice,
    /// The detail.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// How many there were.
    pub count: u64,
    /// The size of what was not kept or not read.
    pub bytes: u64,
    /// For a limit, whether the engine, if left open, carries on by itself when it lifts.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub resumes: bool,
    /// The whole of a long text. The ledger sets it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub blob: Option<Blob>,
}

impl Noted {
    /// One such fact.
    pub fn new(what: Notice, text: impl Into<String>) -> Self {
        Self { what, text: text.into(), count: 1, bytes: 0, resumes: false, blob: None }
    }

    /// Makes it stand for several things of this total size.
    pub fn counting(self, count: u64, bytes: u64) -> Self {
        Self { count, bytes, ..self }
    }
}
