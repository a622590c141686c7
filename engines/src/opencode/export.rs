//! The JSON that `opencode export` prints, and `opencode session export` in version 2.

use std::collections::BTreeSet;
use std::convert::Infallible;
use std::ops::ControlFlow;
use std::path::Path;

use serde::Deserialize;

use super::read::Reader;
use super::session::{Revert, Session};
use super::{v1, v2};
use crate::ReadError;
use crate::reading::Sink;
use crate::reading::document::{self, Header};
use crate::reading::json::Raw;

enum Exported<'a> {
    One(Box<v1::Message<'a>>, Vec<&'a str>),
    Two(Box<v2::Message<'a>>),
}

impl<'a> Exported<'a> {
    fn parse(json: &'a str) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        #[serde(bound(deserialize = "'de: 'a"))]
        struct WithParts<'a> {
            info: Option<v1::Message<'a>>,
            #[serde(default)]
            parts: Vec<Raw<'a>>,
        }
        if let WithParts { info: Some(message), parts } = serde_json::from_str(json)? {
            return Ok(Self::One(message.into(), parts.into_iter().map(Raw::json).collect()));
        }
        let mut message: v2::Message<'_> = serde_json::from_str(json)?;
        message.json = json;
        Ok(Self::Two(message.into()))
    }

    fn id_and_time(&self) -> (&str, i64) {
        match self {
            Self::One(message, _) => (&message.id, message.time.created),
            Self::Two(message) => (&message.id, message.time.created),
        }
    }
}

/// The session in a file, if that is an export.
pub(super) fn session(path: &Path) -> Result<Option<Session>, ReadError> {
    let header = Header::of(path)?;
    let session = header.get("info").parse::<Session>();
    Ok(session.filter(|session| header.has_messages && !session.id.is_empty()))
}

pub(super) fn read(reader: &mut Reader<'_>, sink: &mut Sink<'_>) -> Result<(), ReadError> {
    let path = &sink.conversation.path;
    let Session { parent, version, revert, .. } = session(path)?.unwrap_or_default();
    sink.set_version(&version);
    reader.is_sub_agent = parent.is_some();
    if reader.start() > 0 {
        let (mut live, mut undo) = (BTreeSet::new(), Undo::new(revert.as_ref()));
        let walked = document::messages(path, &mut |json| {
            if let Ok((id, created)) = Exported::parse(json).as_ref().map(Exported::id_and_time)
                && !undo.covers(id)
            {
                live.insert(created);
            }
            ControlFlow::Continue(())
        })?;
        let is_live = |created| Ok::<_, Infallible>(walked.is_err() || live.contains(&created));
        let Ok(()) = reader.rewind(is_live, sink);
    }
    // The whole file has to be parsed anyway, and any message may have changed.
    let mut undo = Undo::new(revert.as_ref());
    document::read(sink, |json, sink| {
        let message = Exported::parse(json)?;
        let is_undone = undo.covers(message.id_and_time().0);
        match &message {
            Exported::One(message, parts) => v1::read(reader, message, parts, is_undone, sink),
            Exported::Two(message) => v2::read(reader, message, is_undone, sink),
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

    fn covers(&mut self, message: &str) -> bool {
        let Some(revert) = self.revert.filter(|revert| revert.message == message) else {
            return self.is_reached;
        };
        self.is_reached = true;
        revert.part.is_none()
    }
}
