//! The JSON that `opencode export` prints.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;

use serde::Deserialize;

use super::find::conversation;
use super::read::Reader;
use super::wire::{Message, Revert, Session};
use crate::reading::document::{self, Header};
use crate::reading::json::{Raw, parse};
use crate::reading::sink::Sink;
use crate::{Conversation, ReadError};

#[derive(Deserialize)]
#[serde(bound(deserialize = "'de: 'a"))]
struct Exported<'a> {
    info: Message<'a>,
    parts: Vec<Raw<'a>>,
}

fn session(path: &Path) -> Result<Option<Session>, ReadError> {
    let header = Header::of(path)?;
    let session = header.get("info").parse::<Session>();
    Ok(session.filter(|session| header.has_messages && !session.id.is_empty()))
}

/// The conversation in a file, if it is an export.
pub(crate) fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    match session(path)? {
        Some(session) if session.parent.is_some() => Err(ReadError::sub_agent(path)),
        session => session.map(|session| conversation(path, session)).transpose(),
    }
}

pub(super) fn read(reader: &mut Reader, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let path = &sink.conversation.path;
    let revert = session(path)?.and_then(|session| session.revert);
    if reader.from > 0 {
        let (mut live, mut undo) = (BTreeSet::new(), Undo::new(revert.as_ref()));
        let walked = document::messages(path, &mut |json| {
            let message = parse::<Exported<'_>>(json).filter(|message| !undo.covers(&message.info));
            live.extend(message.map(|message| message.info.time.created));
            ControlFlow::Continue(())
        })?;
        let is_live = |created| Ok::<_, Infallible>(walked.is_err() || live.contains(&created));
        let Ok(()) = reader.rewind(is_live, sink);
    }
    let mut undo = Undo::new(revert.as_ref());
    document::read(sink, |json, sink| {
        let Exported { info, parts } = serde_json::from_str(json)?;
        let is_undone = undo.covers(&info);
        if info.time.created >= reader.from {
            let parts: Vec<_> = parts.into_iter().map(Raw::json).collect();
            reader.message(&info, &parts, is_undone, sink);
        }
        Ok(())
    })?;
    Ok(())
}

/// Follows the messages in order, to say which of them an undo covers.
struct Undo<'a> {
    revert: Option<&'a Revert>,
    is_reached: bool,
}

impl<'a> Undo<'a> {
    fn new(revert: Option<&'a Revert>) -> Self {
        Self { revert, is_reached: false }
    }

    fn covers(&mut self, message: &Message<'_>) -> bool {
        let Some(revert) = self.revert.filter(|revert| *revert.message == *message.id) else {
            return self.is_reached;
        };
        self.is_reached = true;
        revert.part.is_none()
    }
}
