//! Long texts, kept whole and compressed, by digest.

use std::collections::HashSet;
use std::io::Read;

use crate::error::{Error, Result};
use crate::event::{GAP_CLOSES, GAP_OPENS};
use crate::store::params;
use crate::{Blob, Hash, Ledger, Thread, Writer};

/// The longest text that a blob may hold, and so the most that is ever decompressed at once.
pub(crate) const MAX_TEXT_BYTES: usize = 256 << 20;
/// The fastest level that still gives about four to one on logs and source.
const LEVEL: i32 = 1;
/// Longer tool text goes to a blob, and its event keeps the head and tail.
pub(crate) const TOOL_TEXT_BYTES: usize = 2048;
/// How much of a long call or result its event keeps. The gate hashes every event at every handoff.
pub(crate) const TOOL_EXCERPT_BYTES: usize = 400;

/// Compresses each distinct text once.
#[derive(Default)]
pub(crate) struct Compressor {
    zstd: Option<zstd::bulk::Compressor<'static>>,
    seen: HashSet<Hash>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Compressed {
    blob: Blob,
    /// `None` if the compressor has had this text before.
    zstd: Option<Vec<u8>>,
}

impl Compressor {
    pub(crate) fn compress(&mut self, text: &str) -> Result<Compressed> {
        if text.len() > MAX_TEXT_BYTES {
            return Err(Error::TooLarge { bytes: text.len(), most: MAX_TEXT_BYTES });
        }
        let blob = Blob { digest: Hash::of(text.as_bytes()), bytes: text.len() as u64 };
        if !self.seen.insert(blob.digest) {
            return Ok(Compressed { blob, zstd: None });
        }
        let failed =
            |error| Error::Invalid(format!("a long text could not be compressed ({error})"));
        let zstd = match &mut self.zstd {
            Some(zstd) => zstd,
            empty => empty.insert(zstd::bulk::Compressor::new(LEVEL).map_err(failed)?),
        };
        let mut packed = zstd.compress(text.as_bytes()).map_err(failed)?;
        packed.shrink_to_fit();
        Ok(Compressed { blob, zstd: Some(packed) })
    }
}

impl Writer<'_> {
    /// Keeps a text by its digest, exactly as given.
    pub fn keep(&mut self, text: &str) -> Result<Blob> {
        let compressed = self.compressor.compress(text)?;
        let blob = compressed.blob;
        self.keep_compressed(compressed).map(|_| blob)
    }

    /// `None` if it repeats a text that this writer was never given.
    pub(crate) fn keep_compressed(&mut self, compressed: Compressed) -> Result<Option<Blob>> {
        let Compressed { blob, zstd } = compressed;
        let Some(zstd) = zstd else {
            return Ok(self.compressor.seen.contains(&blob.digest).then_some(blob));
        };
        self.ledger.store.insert(
            "INSERT OR FAIL INTO blobs (thread, digest, zstd) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
            params![self.thread.row, &blob.digest.to_string(), zstd.as_slice()],
        )?;
        self.compressor.seen.insert(blob.digest);
        Ok(Some(blob))
    }
}

impl Ledger {
    /// The whole of a long text, checked against its digest.
    pub fn blob(&self, thread: &Thread, blob: Blob) -> Result<String> {
        self.blob_up_to(thread, blob.digest, blob.bytes)
    }

    /// Every blob of a thread, whether or not an event of a known kind names it.
    pub(crate) fn each_blob(
        &self,
        thread: &Thread,
        mut each: impl FnMut(Hash, String) -> Result<()>,
    ) -> Result<()> {
        let sql = "SELECT digest FROM blobs WHERE thread = ?1 ORDER BY digest";
        let digests = self.store.all(sql, params![thread.row], |row| row.parsed(0))?;
        digests.into_iter().try_for_each(|it| each(it, self.blob_up_to(thread, it, u64::MAX)?))
    }

    pub(crate) fn blob_up_to(&self, thread: &Thread, digest: Hash, bytes: u64) -> Result<String> {
        let sql = "SELECT zstd FROM blobs WHERE thread = ?1 AND digest = ?2";
        let text = self.store.one(sql, params![thread.row, &digest.to_string()], |row| {
            Ok(decompress(row.bytes(0), bytes).filter(|text| Hash::of(text.as_bytes()) == digest))
        })?;
        text.flatten()
            .ok_or_else(|| Error::Damaged(format!("the long text {digest} is missing or changed")))
    }
}

fn decompress(packed: &[u8], bytes: u64) -> Option<String> {
    let mut text = String::new();
    let decoder = zstd::Decoder::with_buffer(packed).ok()?;
    decoder.take(bytes.min(MAX_TEXT_BYTES as u64) + 1).read_to_string(&mut text).ok()?;
    Some(text)
}

/// About `bytes` of a longer text: its start and its end.
pub(crate) fn head_and_tail(text: &str, bytes: usize) -> String {
    let (head, rest) = text.split_at(text.floor_char_boundary(bytes / 2));
    let (middle, tail) =
        rest.split_at(rest.ceil_char_boundary(rest.len().saturating_sub(bytes / 2)));
    format!("{head}{GAP_OPENS}{}{GAP_CLOSES}{tail}", middle.len())
}
