//! A transcript's lines, one at a time, from a plain or a compressed file.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::Path;

use encoding_rs_io::DecodeReaderBytes;

use super::error::ReadError;
use super::limits::{MAX_LINE_BYTES, MAX_UNPACKED_BYTES};

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xB5, 0x2F, 0xFD];
const BUFFER_BYTES: usize = 64 << 10;
/// How much is kept of a line that is past the limit.
const EXCERPT_BYTES: usize = 4 << 10;
/// No transcript packs this well, so a file that does is refused long before it reaches the limit.
const MAX_PACKING_RATIO: u64 = 1000;

pub(crate) struct Line<'a> {
    /// Without a BOM or white space around it.
    pub(crate) bytes: &'a [u8],
    /// Its size in the transcript.
    pub(crate) size: u64,
    /// Whether a line feed ends it.
    pub(crate) ended: bool,
    /// Whether `bytes` is only the start of a line that is past the limit.
    pub(crate) cut: bool,
}

pub(crate) struct Lines<'a> {
    path: &'a Path,
    source: Box<dyn BufRead>,
    line: Vec<u8>,
    consumed: u64,
    /// For a packed file, the most that it may unpack to.
    unpack_limit: Option<u64>,
}

impl<'a> Lines<'a> {
    /// Starts at `offset`, which must be 0 for a packed file.
    pub(crate) fn open(path: &'a Path, offset: u64) -> Result<Self, ReadError> {
        let open = || {
            let mut file = File::open(path)?;
            let size = file.metadata()?.len();
            file.seek(SeekFrom::Start(offset))?;
            let mut source = buffered(file);
            let mut unpack_limit = None;
            if offset == 0 {
                let start = source.fill_buf()?;
                if start.starts_with(&ZSTD_MAGIC) {
                    source = buffered(zstd::Decoder::with_buffer(source)?);
                    let plausible = size.saturating_mul(MAX_PACKING_RATIO);
                    unpack_limit = Some(plausible.clamp(MAX_LINE_BYTES, MAX_UNPACKED_BYTES));
                } else if matches!(start, [0xFF, 0xFE, ..] | [0xFE, 0xFF, ..]) {
                    source = buffered(DecodeReaderBytes::new(source));
                    unpack_limit = Some(MAX_UNPACKED_BYTES);
                }
            }
            Ok(Self { path, source, line: Vec::new(), consumed: 0, unpack_limit })
        };
        open().map_err(ReadError::io(path))
    }

    /// Ends after so many bytes.
    pub(crate) fn up_to(self, bytes: u64) -> Self {
        Self { source: Box::new(self.source.take(bytes)), ..self }
    }

    /// Whether the file is compressed or UTF-16, so that a read can't start in its middle.
    pub(crate) fn is_packed(&self) -> bool {
        self.unpack_limit.is_some()
    }

    pub(crate) fn next(&mut self) -> Result<Option<Line<'_>>, ReadError> {
        self.line.clear();
        let start = self.consumed;
        let (mut ended, mut cut) = (false, false);
        while !ended {
            let chunk = self.source.fill_buf().map_err(ReadError::io(self.path))?;
            if chunk.is_empty() {
                break;
            }
            let end = memchr::memchr(b'\n', chunk);
            let taken = end.map_or(chunk.len(), |at| at + 1);
            ended = end.is_some();
            self.consumed += taken as u64;
            cut = self.consumed - start > MAX_LINE_BYTES;
            if cut {
                self.line.truncate(EXCERPT_BYTES);
            } else {
                self.line.extend_from_slice(&chunk[..taken]);
            }
            self.source.consume(taken);
            if let Some(limit) = self.unpack_limit.filter(|limit| self.consumed > *limit) {
                return Err(ReadError::TooLarge { path: self.path.to_owned(), limit });
            }
        }
        let size = self.consumed - start;
        let bytes = self.line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&self.line);
        Ok((size > 0).then_some(Line { bytes: bytes.trim_ascii(), size, ended, cut }))
    }
}

fn buffered(source: impl Read + 'static) -> Box<dyn BufRead> {
    Box::new(BufReader::with_capacity(BUFFER_BYTES, source))
}

/// Up to `length` bytes of the file, from `offset`.
pub(crate) fn excerpt(path: &Path, offset: u64, length: u64) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    let mut bytes = Vec::with_capacity(BUFFER_BYTES);
    file.take(length).read_to_end(&mut bytes)?;
    Ok(bytes)
}
