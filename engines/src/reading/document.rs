//! Streams a transcript that is one JSON object with a list of `messages`.

use std::collections::BTreeMap;
use std::fmt;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::ops::ControlFlow::{self, Break, Continue};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::de::IoRead;
use serde_json::value::RawValue;

use super::error::ReadError;
use super::json::{Raw, mend, parse};
use super::limits::MAX_DOCUMENT_BYTES;
use super::log::describe;
use super::sink::Sink;

/// How far into a file its session's id may lie. It comes first, unless a tool sorted the fields.
const HEADER_BYTES: u64 = 32 << 20;

/// The fields of a file's first JSON object that say whose transcript it is.
#[derive(Default)]
pub(crate) struct Header {
    fields: BTreeMap<String, String>,
    /// Whether the object holds the messages too.
    pub(crate) has_messages: bool,
}

impl Header {
    const NAMES: &[&str] = &[
        "sessionId",
        "projectHash",
        "lastUpdated",
        "kind",
        "info",
        "version",
        "agent",
        "origin",
        "updated_at",
    ];

    /// Stops at the messages, if they come after the session's id.
    pub(crate) fn of(path: &Path) -> Result<Self, ReadError> {
        let mut header = Self::default();
        // The walk ends in an error when it stops early, and when the file is not JSON.
        let _ = open(path, HEADER_BYTES)?.deserialize_map(Walk { header: &mut header, each: None });
        Ok(header)
    }

    pub(crate) fn get(&self, name: &str) -> Raw<'_> {
        self.fields.get(name).and_then(|json| parse(json)).unwrap_or_default()
    }
}

type Each<'a> = &'a mut dyn FnMut(&str) -> ControlFlow<()>;

/// Gives `each` the messages in turn. The inner error is why the rest of the file can't be read.
pub(crate) fn messages(path: &Path, each: Each<'_>) -> Result<serde_json::Result<()>, ReadError> {
    if path.metadata().map_err(ReadError::io(path))?.len() > MAX_DOCUMENT_BYTES {
        return Err(ReadError::TooLarge { path: path.to_owned(), limit: MAX_DOCUMENT_BYTES });
    }
    Ok(open(path, MAX_DOCUMENT_BYTES)?
        .deserialize_map(Walk { header: &mut Header::default(), each: Some(each) }))
}

/// Reads the conversation's messages with `read`, and says whether the document was whole.
pub(crate) fn read(
    sink: &mut Sink<'_>,
    mut read: impl FnMut(&str, &mut Sink<'_>) -> serde_json::Result<()>,
) -> Result<bool, ReadError> {
    let (path, mut count) = (&sink.conversation.path, 0);
    let walked = messages(path, &mut |message| {
        count += 1;
        sink.position += message.len() as u64;
        if let Err(error) = read(message, sink) {
            sink.unreadable(format!("message {count}"), describe(&error), message);
        }
        if sink.is_stopped() { Break(()) } else { Continue(()) }
    })?;
    match &walked {
        Err(error) if error.is_eof() => {
            let size = path.metadata().map_err(ReadError::io(path))?.len();
            sink.unfinished_bytes = size.saturating_sub(sink.position);
        }
        Err(error) => {
            let place = format!("line {} and all after it", error.line());
            sink.unreadable(place, describe(error), "");
        }
        Ok(()) => {}
    }
    Ok(walked.is_ok())
}

/// The first `bytes` of the file, from its first brace.
fn open(path: &Path, bytes: u64) -> Result<serde_json::Deserializer<IoRead<impl Read>>, ReadError> {
    let file = File::open(path).map_err(ReadError::io(path))?;
    let mut text = BufReader::new(DecodeReaderBytes::new(file.take(bytes)));
    // `opencode export` once printed a line before its JSON.
    text.skip_until(b'{').map_err(ReadError::io(path))?;
    Ok(serde_json::Deserializer::from_reader(BufReader::new(b"{".chain(text))))
}

struct Walk<'a, 'b> {
    header: &'a mut Header,
    each: Option<Each<'b>>,
}

impl<'de> Visitor<'de> for Walk<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key::<String>()? {
            self.header.has_messages |= name == "messages";
            let is_named = ["sessionId", "info"].iter().any(|id| self.header.get(id).is_present());
            match (name.as_str(), &mut self.each) {
                ("messages", Some(each)) => map.next_value_seed(List(*each))?,
                ("messages", None) if is_named => return Err(de::Error::custom("stopped")),
                (known, _) if Header::NAMES.contains(&known) => {
                    let value: Box<RawValue> = map.next_value()?;
                    self.header.fields.insert(name, mend(value.get()).into_owned());
                }
                _ => drop(map.next_value::<IgnoredAny>()?),
            }
        }
        Ok(())
    }
}

struct List<'a>(Each<'a>);

impl<'de> DeserializeSeed<'de> for List<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for List<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a list of messages")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while let Some(message) = list.next_element::<Box<RawValue>>()? {
            if (self.0)(&mend(message.get())).is_break() {
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }
}
