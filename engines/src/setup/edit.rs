//! Changing a settings file whole or not at all.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use atomic_write_file::AtomicWriteFile;
use serde::Serialize;

use super::{Scope, SettingsProblem};
use crate::EngineRef;

const BOM: &str = "\u{feff}";

/// Why an engine's settings could not be read or changed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's message documents it")]
pub enum SetupError {
    #[error("{} can't be used ({cause}), so it is left alone; correct it and try again", path.display())]
    Malformed { path: PathBuf, cause: String },
    #[error("{} can't be read or written ({cause}); check its permissions, and that the disk has room", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("another program changed {} meanwhile, so it is left alone; try again", .0.display())]
    Raced(PathBuf),
    #[error("{} has no hooks that noloss can install", .0.title())]
    Unsupported(EngineRef),
    #[error("HOME is not set, so the user's settings can't be found; set it")]
    NoHome,
    #[error("an engine's settings can't name {} as noloss; give it a path in UTF-8 and a file name that starts with `noloss`", .0.display())]
    Unnameable(PathBuf),
    #[error(
        "not every shell that engines use can run `{0}`; put noloss on PATH, and keep `$` and `%` out of the ledger's name"
    )]
    Unquotable(String),
}

impl SetupError {
    /// Makes a problem with a file's content into an error that names the file.
    pub fn malformed(path: &Path) -> impl Fn(SettingsProblem) -> Self {
        move |cause| Self::Malformed { path: path.to_owned(), cause }
    }

    fn io(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}

/// A change to one settings file.
#[derive(Clone, Serialize)]
#[non_exhaustive]
#[must_use = "nothing is written until `apply`"]
pub struct Edit {
    /// The file.
    pub path: PathBuf,
    /// What goes in or comes out, for a person to read. With none, the file must stay as it is.
    pub entries: Vec<String>,
    #[serde(skip)]
    pub(super) after: String,
    /// With any BOM.
    #[serde(skip)]
    before: String,
    #[serde(skip)]
    scope: Scope,
}

impl Edit {
    pub(super) fn of(path: &Path, scope: Scope) -> Result<Self, SetupError> {
        let before = read_exactly(path)?;
        let after = before.trim_start_matches(BOM).to_owned();
        Ok(Self { path: path.to_owned(), entries: Vec::new(), after, before, scope })
    }

    /// A file is replaced by renaming, which would succeed even if it is read-only.
    pub(super) fn check_writable(&self) -> Result<(), SetupError> {
        if self.path.is_symlink() && !self.path.exists() {
            return Err(SetupError::malformed(&self.path)("it is a link to nothing".into()));
        }
        match self.path.metadata().is_ok_and(|file| file.permissions().readonly()) {
            true => Err(SetupError::io(&self.path)(ErrorKind::PermissionDenied.into())),
            false => Ok(()),
        }
    }

    /// Writes the change, through any link. A file that held nothing but noloss is removed.
    pub fn apply(&self) -> Result<(), SetupError> {
        if read_exactly(&self.path)? != self.before {
            return Err(SetupError::Raced(self.path.clone()));
        }
        match self.removes_file() {
            _ if self.entries.is_empty() => Ok(()),
            true => fs::remove_file(&self.path),
            false => self.write(),
        }
        .map_err(SetupError::io(&self.path))
    }

    pub(super) fn removes_file(&self) -> bool {
        matches!(&*self.after.replace(char::is_whitespace, ""), "" | "{}")
            && !self.path.is_symlink()
    }

    fn write(&self) -> io::Result<()> {
        let is_new = !self.path.exists();
        let path = if is_new { self.path.clone() } else { noloss_platform::real_path(&self.path)? };
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let mut file = AtomicWriteFile::open(&path)?;
        let bom = if self.before.starts_with(BOM) { BOM } else { "" };
        write!(file, "{bom}{}", self.after)?;
        file.commit()?;
        // Engines go on to keep account details in the user's files.
        if is_new && self.scope != Scope::Project {
            noloss_platform::make_private(&path)?;
        }
        Ok(())
    }
}

/// A settings file's text, which is empty if there is no file.
pub(crate) fn read(path: &Path) -> Result<String, SetupError> {
    Ok(read_exactly(path)?.trim_start_matches(BOM).to_owned())
}

fn read_exactly(path: &Path) -> Result<String, SetupError> {
    match fs::read_to_string(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(String::new())
        }
        Err(error) if error.kind() == ErrorKind::InvalidData => {
            Err(SetupError::malformed(path)("it is not saved as UTF-8".into()))
        }
        read => read.map_err(SetupError::io(path)),
    }
}
