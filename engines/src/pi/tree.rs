//! Rewinds. A session file is a tree, in which `/tree` leaves the abandoned branch unmarked.
//!
//! Going back along the current branch takes back the prompts after that point. Going over to
//! another branch can't be told from two terminals on one session, so both branches then stand.

use std::collections::HashMap;
use std::ops::ControlFlow;

use serde::{Deserialize, Serialize};

use super::speech;
use super::wire::{Message, Record};
use crate::reading::cursor::Recent;
use crate::reading::{Sink, log};
use crate::{Conversation, EntryKind, Via};

/// Follows the branch that the conversation is on.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Branches {
    last_record: String,
    /// The last record in which something was said or done.
    tip: String,
    /// Whether a record since then hangs elsewhere than on the one before it.
    has_jumped: bool,
    /// The place of the record that last went over to another branch. What precedes it may be on
    /// either branch, so it is never taken back.
    crossed_at: usize,
    /// Each rewind's entry, by the first prompt that it took back.
    rewinds: Recent<String>,
    /// Loaded at the first jump.
    #[serde(skip)]
    tree: Tree,
}

impl Branches {
    /// Reports what it means that `record` hangs where it does.
    pub(super) fn follow(&mut self, record: &Record<'_>, said: &Message<'_>, sink: &mut Sink<'_>) {
        self.has_jumped |= self.last_record != *record.parent_id;
        self.last_record.replace_range(.., &record.id);
        if !is_speech(record, said) {
            return;
        }
        let tip = std::mem::replace(&mut self.tip, record.id.to_string());
        if !std::mem::take(&mut self.has_jumped) || tip.is_empty() {
            return;
        }
        if !self.tree.places.contains_key(&*record.id) {
            self.tree = Tree::of(sink.conversation);
        }
        let Some((left, joined)) = self.tree.paths_apart(&tip, &record.id) else { return };
        let is_users_move =
            matches!(&*said.role, "user" | "bashExecution") || &*record.kind == "branch_summary";
        if !is_users_move || joined.iter().skip(1).any(|node| node.is_speech) {
            self.crossed_at = joined.first().map_or(self.crossed_at, |node| node.place);
            for prompt in joined.iter().rev().filter_map(|node| self.rewinds.take(&node.id)) {
                sink.emit(EntryKind::Restored { prompt });
            }
        } else if let Some((first, to)) =
            left.iter().rev().find_map(|node| Some((node, node.prompt.clone()?)))
            && first.place >= self.crossed_at
        {
            self.rewinds.push(&first.id, sink.emit(EntryKind::Rewound { to }));
        }
    }
}

fn is_speech(record: &Record<'_>, message: &Message<'_>) -> bool {
    matches!(&*message.role, "user" | "assistant" | "toolResult" | "bashExecution")
        || &*record.kind == "branch_summary"
}

/// The shape of the whole file.
#[derive(Default)]
struct Tree {
    nodes: Vec<Node>,
    places: HashMap<String, usize>,
}

struct Node {
    id: String,
    place: usize,
    parent: Parent,
    is_speech: bool,
    /// The id of the entry with the user's words, if it has any.
    prompt: Option<String>,
}

#[derive(Clone, Copy)]
enum Parent {
    Root,
    At(usize),
    /// Its line is damaged or gone.
    Unknown,
}

impl Tree {
    /// As much as can be read: a record that is lacking only means that there is no rewind.
    fn of(conversation: &Conversation) -> Self {
        let (mut tree, mut ignore) = (Self::default(), |_| ControlFlow::Continue(()));
        let mut sink = Sink::new(conversation, &mut ignore);
        let _ = log::read_all(&mut sink, |line, sink| tree.add(line, sink));
        tree
    }

    /// The records from each of the two back to where their paths meet, newest first.
    fn paths_apart(&self, one: &str, other: &str) -> Option<(Vec<&Node>, Vec<&Node>)> {
        let mut ends = [Some(*self.places.get(one)?), Some(*self.places.get(other)?)];
        let mut paths = [Vec::new(), Vec::new()];
        while ends[0] != ends[1] {
            let later = usize::from(ends[0] < ends[1]);
            let node = self.nodes.get(ends[later]?)?;
            paths[later].push(node);
            ends[later] = match node.parent {
                Parent::Root => None,
                Parent::At(place) => Some(place),
                Parent::Unknown => return None,
            };
        }
        Some(paths.into())
    }

    fn add(&mut self, line: &str, sink: &mut Sink<'_>) -> serde_json::Result<()> {
        let record: Record<'_> = serde_json::from_str(line)?;
        let message = record.message()?;
        if sink.is_repeat(line, record.timestamp.time()) {
            return Ok(());
        }
        record.begin(sink);
        let is_prompt = &*message.role == "user";
        let parent = record.parent_id.filled().map_or(Parent::Root, |id| {
            self.places.get(id).copied().map_or(Parent::Unknown, Parent::At)
        });
        self.places.insert(record.id.to_string(), self.nodes.len());
        self.nodes.push(Node {
            id: record.id.to_string(),
            place: self.nodes.len(),
            parent,
            is_speech: is_speech(&record, &message),
            prompt: is_prompt.then(|| speech::user(message.content, Via::Prompt, sink)).flatten(),
        });
        Ok(())
    }
}
