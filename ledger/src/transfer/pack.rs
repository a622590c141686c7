//! A thread as one file: lines of JSON, compressed with Zstandard.
//!
//! A header comes first, then the events' own lines, then one [`Record`] a line. A blob's record
//! is followed by its text and a newline. The last record has the digest of all before it.

use std::io::{self, BufRead, BufReader, Read, Write};

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Manifest, Part, Received, Receiver};
use crate::blob::MAX_TEXT_BYTES;
use crate::error::{Error, Result};
use crate::{Blob, ConversationRecord, Hash, Ledger, MAX_EVENT_BYTES, Mark, Span, Thread};

const FORMAT: u64 = 2;
const MAX_HEADER_BYTES: usize = 64 << 10;
const LEVEL: i32 = 3;

#[derive(Serialize, Deserialize)]
struct Header<M> {
    noloss_pack: u64,
    #[serde(flatten)]
    manifest: M,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Record {
    Blob(Blob),
    Mark { entry: String, before: u64, after: u64 },
    Conversation { about: Box<ConversationRecord>, resume: Value },
    End { digest: Hash },
}

impl Ledger {
    /// Writes a thread as one portable file, and gives it as it was packed. A damaged one is refused.
    pub fn pack(&self, thread: &str, file: impl Write) -> Result<Thread> {
        self.consistently(|| {
            let thread = self.sendable(thread)?;
            let encoder = zstd::Encoder::new(file, LEVEL).map_err(unwritable)?;
            let mut packer = Packer { encoder, digest: blake3::Hasher::new() };
            packer.json(&Header { noloss_pack: FORMAT, manifest: Manifest::of(&thread) })?;
            self.send(&thread, |part| packer.part(part))?;
            packer.json(&Record::End { digest: Hash(packer.digest.finalize()) })?;
            packer.encoder.finish().and_then(|mut file| file.flush()).map_err(unwritable)?;
            Ok(thread)
        })
    }

    /// Takes in a file that [`Ledger::pack`] wrote, under its own name unless another is given.
    ///
    /// A thread of that name gains what it lacks. If each has events that the other lacks, or
    /// anything is damaged, nothing is written.
    pub fn unpack(&self, file: impl Read, name: Option<&str>) -> Result<Received> {
        let decoder = zstd::Decoder::new(file).map_err(unreadable)?;
        let mut pack = Unpacker { file: BufReader::new(decoder), digest: blake3::Hasher::new() };
        let manifest = pack.manifest()?;
        let lines = manifest.head.seq.saturating_add(manifest.gate_head.seq);
        let mut receiver = Receiver::new(self, manifest.clone(), name.unwrap_or(&manifest.thread))?;
        for _ in 0..lines {
            receiver.take(Part::Line(&pack.line(MAX_EVENT_BYTES)?))?;
        }
        loop {
            let digest_so_far = Hash(pack.digest.finalize());
            match serde_json::from_slice(&pack.line(MAX_EVENT_BYTES)?).map_err(unreadable)? {
                Record::Blob(blob) => receiver.take(Part::Blob(blob, &pack.text(blob)?))?,
                Record::Mark { entry, before, after } => {
                    let mark = const_hex::decode_to_array(entry).map_err(unreadable)?;
                    receiver.take(Part::Mark(Mark(mark), Span { before, after }))?;
                }
                Record::Conversation { about, resume } => {
                    receiver.take(Part::Conversation(about, resume))?;
                }
                Record::End { digest } if digest == digest_so_far && pack.is_over()? => {
                    return receiver.finish();
                }
                Record::End { .. } => return Err(unreadable("it does not match its digest")),
            }
        }
    }
}

fn unwritable(error: io::Error) -> Error {
    Error::PackNotWritten(error)
}

fn unreadable(cause: impl ToString) -> Error {
    Error::Pack(cause.to_string())
}

struct Packer<W: Write> {
    encoder: zstd::Encoder<'static, W>,
    digest: blake3::Hasher,
}

impl<W: Write> Packer<W> {
    fn part(&mut self, part: Part<'_>) -> Result<()> {
        match part {
            Part::Line(line) => self.line(line),
            Part::Blob(blob, text) => {
                self.json(&Record::Blob(blob)).and_then(|()| self.line(text.as_bytes()))
            }
            Part::Mark(mark, Span { before, after }) => {
                let entry = const_hex::encode(mark.0);
                self.json(&Record::Mark { entry, before, after })
            }
            Part::Conversation(about, resume) => self.json(&Record::Conversation { about, resume }),
        }
    }

    fn json(&mut self, value: &impl Serialize) -> Result<()> {
        self.line(&serde_json::to_vec(value)?)
    }

    fn line(&mut self, bytes: &[u8]) -> Result<()> {
        self.digest.update(bytes).update(b"\n");
        self.encoder
            .write_all(bytes)
            .and_then(|()| self.encoder.write_all(b"\n"))
            .map_err(unwritable)
    }
}

struct Unpacker<R> {
    file: R,
    digest: blake3::Hasher,
}

impl<R: BufRead> Unpacker<R> {
    fn manifest(&mut self) -> Result<Manifest> {
        let line = self.line(MAX_HEADER_BYTES).ok();
        let header = line.and_then(|line| serde_json::from_slice::<Header<Value>>(&line).ok());
        match header.ok_or_else(|| unreadable("it does not start as a noloss pack does"))? {
            Header { noloss_pack: 1..=FORMAT, manifest } => {
                serde_json::from_value(manifest).map_err(unreadable)
            }
            Header { noloss_pack: found, .. } => Err(Error::NewerPack { found, supported: FORMAT }),
        }
    }

    fn line(&mut self, most: usize) -> Result<Vec<u8>> {
        let mut line = Vec::new();
        (&mut self.file).take(most as u64 + 1).read_until(b'\n', &mut line).map_err(unreadable)?;
        self.ended(line, most)
    }

    fn text(&mut self, blob: Blob) -> Result<String> {
        if blob.bytes > MAX_TEXT_BYTES as u64 {
            return Err(unreadable(format!("a text is past the limit of {MAX_TEXT_BYTES} bytes")));
        }
        let mut text = Vec::new();
        (&mut self.file).take(blob.bytes + 1).read_to_end(&mut text).map_err(unreadable)?;
        String::from_utf8(self.ended(text, usize::MAX)?).map_err(unreadable)
    }

    /// What was read, less the newline that must end it.
    fn ended(&mut self, mut bytes: Vec<u8>, most: usize) -> Result<Vec<u8>> {
        self.digest.update(&bytes);
        match bytes.pop() {
            Some(b'\n') => Ok(bytes),
            _ if bytes.len() >= most => {
                Err(unreadable(format!("a line is past the limit of {most} bytes")))
            }
            _ => Err(unreadable("it is cut short")),
        }
    }

    fn is_over(&mut self) -> Result<bool> {
        Ok(self.file.fill_buf().map_err(unreadable)?.is_empty())
    }
}
