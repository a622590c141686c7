//! Long texts, kept whole and compressed, by digest.

use std::collections::HashSet;
use std::io::Read;

use zstd::bulk::Compressor;

use crate::error::{Error, Result};
use crate::event::{GAP_CLOSES, GAP_OPENS};
use crate::store::params;
use crate::{Blob, Hash, Ledger, Thread};

/// The fastest level that still gives about four to one on logs and source.
const LEVEL: i32 = 1;

#[derive(Default)]
pub(crate) struct BlobWriter {
    compressor: Option<Compressor<'static>>,
    written: HashSet<Hash>,
}

impl BlobWriter {
    pub(crate) fn keep(&mut self, ledger: &Ledger, thread: &Thread, text: &str) -> Result<Blob> {
        let digest = Hash::of(text.as_bytes());
        if self.written.insert(digest) {
            let failed =
                |error| Error::Invalid(format!("a long text could not be compressed ({error})"));
            let compressor = match &mut self.compressor {
                Some(compressor) => compressor,
                empty => empty.insert(Compressor::new(LEVEL).map_err(failed)?),
            };
            let packed = compressor.compress(text.as_bytes()).map_err(failed)?;
            ledger.store.insert(
                "INSERT INTO blobs (thread, digest, zstd) VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
                params![thread.row, &digest.to_string(), packed.as_slice()],
            )?;
        }
        Ok(Blob { digest, bytes: text.len() as u64 })
    }
}

impl Ledger {
    /// The whole of a long text, checked against its digest.
    pub fn blob(&self, thread: &Thread, blob: Blob) -> Result<String> {
        let digest = blob.digest.to_string();
        let sql = "SELECT zstd FROM blobs WHERE thread = ?1 AND digest = ?2";
        let text = self
            .store
            .one(sql, params![thread.row, &digest], |row| Ok(unpack(row.bytes(0), blob)))?;
        text.flatten()
            .ok_or_else(|| Error::Damaged(format!("the long text {digest} is missing or changed")))
    }
}

fn unpack(packed: &[u8], blob: Blob) -> Option<String> {
    let mut text = String::new();
    let decoder = zstd::Decoder::with_buffer(packed).ok()?;
    decoder.take(blob.bytes.saturating_add(1)).read_to_string(&mut text).ok()?;
    (Hash::of(text.as_bytes()) == blob.digest).then_some(text)
}

/// About `bytes` of a longer text: its start and its end.
pub(crate) fn head_and_tail(text: &str, bytes: usize) -> String {
    let (head, rest) = text.split_at(text.floor_char_boundary(bytes / 2));
    let (middle, tail) =
        rest.split_at(rest.ceil_char_boundary(rest.len().saturating_sub(bytes / 2)));
    format!("{head}{GAP_OPENS}{}{GAP_CLOSES}{tail}", middle.len())
}
