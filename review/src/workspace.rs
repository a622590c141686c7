//! The files that work is done in, and the checks that run on them.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use encoding_rs_io::DecodeReaderBytesBuilder;
use noloss_engines::Access;
use noloss_ledger::Hash;
use noloss_platform::real_path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::fingerprint::is_invisible;
use crate::judge::unless_interrupted;

/// In a check's command, this stands for the file.
const FILE: &str = "{file}";

/// Files that do their job by being there.
const MARKER_FILES: &[&str] = &[".gitkeep", ".keep", ".nojekyll", "__init__.py", "py.typed"];
/// A longer file is not read in order to see whether it is blank.
const MAX_BLANK_BYTES: u64 = 1 << 20;

/// What a gate may learn of the work. It can change none of it.
pub trait Workspace {
    /// Whether the work has a file or folder at this path.
    fn exists(&self, path: &str) -> bool;

    /// A file's content. Text longer than `max_bytes` is an error.
    fn read(&self, path: &str, max_bytes: u64) -> Result<Content>;

    /// The digest of a file's content without its white space, if there is a file at this path.
    fn digest(&self, path: &str) -> Result<Option<Hash>>;

    /// Runs the checks that are declared for these files' kinds.
    fn check(&self, paths: &[&str]) -> Result<Vec<Check>>;
}

/// What is at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Content {
    /// A text file.
    Text(String),
    /// A file that is not text.
    Binary,
    /// No file of the work's.
    Missing,
}

/// One check, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Check {
    /// The command, or what was looked at.
    pub name: String,
    /// Why it failed; null if it passed.
    pub failure: Option<String>,
}

impl Check {
    /// A check that passed unless there is a `failure`.
    pub fn new(name: impl Into<String>, failure: Option<String>) -> Self {
        Self { name: name.into(), failure }
    }
}

/// A project on disk.
pub struct Folder {
    root: PathBuf,
    dir: PathBuf,
    checks: Option<(BTreeMap<String, String>, Access)>,
}

impl Folder {
    /// Paths are relative to `dir`. One that leads out of `root` is not part of the work.
    pub fn new(root: &Path, dir: &Path) -> Result<Self> {
        let root = real_path(root).map_err(|error| Error::unreadable(root, error))?;
        Ok(Self { root, dir: dir.to_owned(), checks: None })
    }

    /// The same with a command line for each kind of file: an extension such as `rs` or
    /// `schema.json`, or a whole name such as `Makefile`. A command runs once for each file if it
    /// holds `{file}`, which becomes a path from the root, and otherwise once for all.
    #[must_use]
    pub fn checking(self, commands: BTreeMap<String, String>, access: Access) -> Self {
        Self { checks: Some((commands, access)), ..self }
    }

    pub(crate) fn locate(&self, path: impl AsRef<Path>) -> Option<PathBuf> {
        let path = Some(path.as_ref()).filter(|path| !path.as_os_str().is_empty())?;
        real_path(&self.dir.join(path)).ok().filter(|found| found.starts_with(&self.root))
    }

    /// The leading `./` keeps a file's name from being read as an option.
    fn argument(&self, path: &str) -> Option<String> {
        Some(format!("./{}", self.locate(path)?.strip_prefix(&self.root).ok()?.display()))
    }
}

impl Workspace for Folder {
    fn exists(&self, path: &str) -> bool {
        self.locate(path).is_some()
    }

    fn read(&self, path: &str, max_bytes: u64) -> Result<Content> {
        match self.locate(path).filter(|file| file.is_file()) {
            Some(file) => read_content(&file, max_bytes),
            None => Ok(Content::Missing),
        }
    }

    fn digest(&self, path: &str) -> Result<Option<Hash>> {
        let Some(file) = self.locate(path).filter(|file| file.is_file()) else { return Ok(None) };
        let digest = || -> io::Result<Hash> {
            let (mut hasher, mut reader) = (blake3::Hasher::new(), BufReader::new(decoded(&file)?));
            loop {
                let mut chunk = reader.fill_buf()?.to_vec();
                if chunk.is_empty() {
                    return Ok(Hash::of(hasher.finalize().as_bytes()));
                }
                reader.consume(chunk.len());
                chunk.retain(|byte| !byte.is_ascii_whitespace());
                hasher.update(&chunk);
            }
        };
        digest().map(Some).map_err(|error| Error::unreadable(&file, error))
    }

    fn check(&self, paths: &[&str]) -> Result<Vec<Check>> {
        let Some((commands, access)) = &self.checks else { return Ok(Vec::new()) };
        let mut due: Vec<Vec<String>> = Vec::new();
        for path in paths {
            let Some(command) = command_for(commands, path) else { continue };
            let words = words(command, &self.argument(path).unwrap_or_default())?;
            if !due.contains(&words) {
                due.push(words);
            }
        }
        let run = |(program, args): (&String, &[String])| {
            let ended = unless_interrupted(access.run(program, args, ""))?;
            Ok(Check::new(
                [program, &args.join(" ")].map(String::as_str).join(" ").trim_end(),
                ended.err(),
            ))
        };
        due.iter().filter_map(|words| words.split_first()).map(run).collect()
    }
}

/// The files that hold only white space. A marker file may, beside a file that doesn't.
pub(crate) fn empty_files<'a>(workspace: &dyn Workspace, paths: &'a [String]) -> Vec<&'a String> {
    let is_blank = |path: &&String| matches!(workspace.read(path, MAX_BLANK_BYTES), Ok(Content::Text(text)) if text.chars().all(is_invisible));
    let mut empty: Vec<_> = paths.iter().filter(is_blank).collect();
    if empty.len() < paths.len() {
        empty.retain(|path| !MARKER_FILES.iter().any(|marker| Path::new(path).ends_with(marker)));
    }
    empty
}

/// The command for the longest kind that the file's name ends with, in either case.
fn command_for<'a>(commands: &'a BTreeMap<String, String>, path: &str) -> Option<&'a String> {
    let name = format!(".{}", Path::new(path).file_name()?.to_string_lossy().to_lowercase());
    let ending = |kind: &str| format!(".{}", kind.trim_start_matches(['*', '.']).to_lowercase());
    let matching = commands.iter().filter(|(kind, _)| name.ends_with(&ending(kind)));
    matching.max_by_key(|(kind, _)| ending(kind).len()).map(|(_, command)| command)
}

/// The file goes in after the split, so that its name stays one argument.
fn words(command: &str, file: &str) -> Result<Vec<String>> {
    let words = noloss_platform::split_command_line(command)
        .filter(|words| !words.is_empty())
        .ok_or_else(|| {
            Error::Invalid(format!("the check `{command}` is empty or leaves a quote open; fix it"))
        })?;
    Ok(words.iter().map(|word| word.replace(FILE, file)).collect())
}

fn decoded(file: &Path) -> io::Result<impl Read + use<>> {
    Ok(DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(file)?))
}

fn read_content(file: &Path, max_bytes: u64) -> Result<Content> {
    let read = || -> io::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        decoded(file)?.take(max_bytes.saturating_add(1)).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    match read().map_err(|error| Error::unreadable(file, error))? {
        bytes if bytes.contains(&0) => Ok(Content::Binary),
        bytes if bytes.len() as u64 > max_bytes => Err(Error::TooLarge(format!(
            "{} is past the limit of {max_bytes} bytes; split it",
            file.display()
        ))),
        bytes => Ok(Content::Text(String::from_utf8_lossy(&bytes).replace("\r\n", "\n"))),
    }
}

/// A gates file, a rubric or a set of cases.
pub(crate) fn read_text(file: &Path) -> Result<String> {
    match read_content(file, 1 << 20)? {
        Content::Text(text) if !text.contains(char::REPLACEMENT_CHARACTER) => Ok(text),
        _ => Err(Error::Invalid(format!("{} is not valid text; save it as UTF-8", file.display()))),
    }
}
