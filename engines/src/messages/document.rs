//! Finds the messages in a file: a JSON array, JSON Lines, a request body or an agent's state.

use std::collections::VecDeque;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use super::content::text_of;
use super::message::{Message, Part, Speaker};
use super::{History, nested};
use crate::reading::json::mend;
use crate::reading::salvage::{Piece, salvage};
use crate::{MAX_DOCUMENT_BYTES, ReadError};

/// The fields that hold a request's or a state's messages.
pub(super) const LISTS: [&str; 2] = ["messages", "input"];
const PROMPTS: [&str; 2] = ["system", "instructions"];
pub(super) const PREVIOUS_RESPONSE: &str = "previous_response_id";
const STORED_PAST: [&str; 2] = [PREVIOUS_RESPONSE, "conversation"];
/// JSON starts within this many bytes, so any other file is passed over unread.
const START_BYTES: u64 = 4096;

pub(super) fn in_file(path: &Path) -> Result<Option<History>, ReadError> {
    let file = File::open(path).map_err(ReadError::io(path))?;
    let size = file.metadata().map_err(ReadError::io(path))?.len();
    let mut decoded = DecodeReaderBytesBuilder::new().strip_bom(true).build(file);
    let mut bytes = Vec::new();
    decoded.by_ref().take(START_BYTES).read_to_end(&mut bytes).map_err(ReadError::io(path))?;
    if !matches!(bytes.trim_ascii_start(), [b'[' | b'{', ..]) {
        return Ok(None);
    }
    if size > MAX_DOCUMENT_BYTES {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit: MAX_DOCUMENT_BYTES });
    }
    decoded.read_to_end(&mut bytes).map_err(ReadError::io(path))?;
    let not_text = |_| ReadError::not_transcript(path, "it is not UTF-8, so save it as that");
    let history = parse(&String::from_utf8(bytes).map_err(not_text)?, path)?;
    // Other JSON may have a list too.
    Ok(history.filter(|history| !history.messages.is_empty()))
}

pub(super) fn parse(json: &str, path: &Path) -> Result<Option<History>, ReadError> {
    let (json, bytes) = (mend(json), json.len() as u64);
    let (document, mut messages) = match serde_json::from_str::<Value>(&json) {
        Ok(lone) if lone.is_object() && list_in(&lone).is_none() => lines(&json, path)?,
        Ok(document) => {
            let messages = match list_in(&document) {
                Some(Value::Array(list)) => list.iter().map(Message::of).collect(),
                Some(Value::String(typed)) => vec![Message::saying(Speaker::User, typed)],
                _ => return Ok(None),
            };
            (document, messages)
        }
        Err(error) => {
            let (document, messages) = lines(&json, path)?;
            // The lines of a broken array or request are messages only by chance.
            let is_lines = document[0].is_object() && is_conversation(&messages);
            if !is_lines && json.contains("\"content\"") {
                return Err(ReadError::not_transcript(
                    path,
                    format!("its JSON is broken ({error})"),
                ));
            }
            (document, messages)
        }
    };
    nested::unfold(&mut messages);
    read_by_place(&mut messages);
    let prompt = PROMPTS.iter().map(|name| text_of(&document[name])).find(|text| !text.is_empty());
    let has_stored_past = STORED_PAST.iter().any(|name| !document[name].is_null());
    let is_history = messages.is_empty() || is_conversation(&messages);
    Ok(is_history.then_some(History {
        prompt,
        has_stored_past,
        messages,
        document,
        bytes,
        takes_back: None,
    }))
}

/// Settles what a message alone doesn't tell: whether a text that begins like a summary is one, and
/// which call a result with no id answers.
fn read_by_place(messages: &mut [Message]) {
    let (mut has_replied, mut waiting) = (false, VecDeque::new());
    for Message { speaker, parts } in messages {
        for part in parts {
            match part {
                Part::Summary(text) if has_replied && *speaker == Speaker::User => {
                    *part = Part::Words(std::mem::take(text));
                }
                Part::Reply(_) => has_replied = true,
                Part::Words(_) => waiting.clear(),
                Part::Call { id, .. } => waiting.push_back(id.clone()),
                Part::Result { id, .. } if id.is_empty() => {
                    *id = waiting.pop_front().unwrap_or_default()
                }
                Part::Result { id, .. } => waiting.retain(|call| call != id),
                _ => {}
            }
        }
    }
}

fn list_in(document: &Value) -> Option<&Value> {
    let inside = || LISTS.iter().find_map(|name| document.get(name));
    document.is_array().then_some(document).or_else(inside)
}

fn is_conversation(messages: &[Message]) -> bool {
    let is_known = |part: &Part| !matches!(part, Part::Unknown { .. } | Part::Unreadable { .. });
    messages.iter().flat_map(|message| &message.parts).any(is_known)
}

/// Reads JSON Lines. The document is the array of those lines.
fn lines(json: &str, path: &Path) -> Result<(Value, Vec<Message>), ReadError> {
    let (mut values, mut messages) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(json.lines()) {
        for Piece::Record(text) | Piece::Damage(text) in salvage(line) {
            let parsed = serde_json::from_str::<Value>(text);
            messages.push(match &parsed {
                Ok(value) => Message::of(value),
                Err(error) => Message::unreadable(number, text, error),
            });
            values.push(parsed.unwrap_or_default());
        }
    }
    match values.iter().filter(|value| value["messages"].is_array()).count() {
        count @ 2.. => {
            let cause = format!("its lines are {count} conversations, so give one of them alone");
            Err(ReadError::not_transcript(path, cause))
        }
        _ => Ok((values.into(), messages)),
    }
}
