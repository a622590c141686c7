//! Moving a thread, with its ids, hashes and long outputs intact.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use noloss_handoff::refresh;
use noloss_ledger::{Head, Received};
use noloss_platform::{real_path, replace_private_file};
use serde::Serialize;

use crate::call::Call;
use crate::error::{Error, Result};
use crate::project::Project;
use crate::store::Store;

/// A thread that was written as one file.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Packed {
    /// The thread.
    pub thread: String,
    /// Where it ended.
    pub head: Head,
    /// The file.
    pub file: PathBuf,
    /// The file's size.
    pub bytes: u64,
}

/// What to do if a file exists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Existing {
    /// Fail, and leave it as it is.
    Keep,
    /// Write over it.
    Replace,
}

/// Which threads [`Project::copy`] copies.
#[derive(Clone, Copy, Debug)]
pub enum ToCopy<'a> {
    /// The current one, under this name or else its own.
    Current(Option<&'a str>),
    /// Every thread, each whole or not at all.
    All,
}

/// What a copy brought to the other ledger.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Copied {
    /// Where that ledger is, with no password.
    pub place: String,
    /// Each thread, as it stands there.
    pub threads: Vec<Received>,
}

impl Project {
    /// Writes the current thread to a private file, by default `THREAD.noloss`.
    pub fn pack(&self, file: Option<&Path>, existing: Existing) -> Result<Packed> {
        self.call(|call| {
            let thread = call.thread_to_send()?;
            let by_name = || PathBuf::from(thread.replace(['/', ':'], "-") + ".noloss");
            let file = self.file_to_write(&file.map_or_else(by_name, Path::to_owned))?;
            if file.exists() && existing == Existing::Keep {
                return Err(Error::FileExists(file));
            }
            let head = replace_private_file(&file, Error::writing(&file), |out| {
                Ok(call.ledger()?.pack(&thread, out)?.head)
            })?;
            let bytes = file.metadata().map_err(Error::writing(&file))?.len();
            Ok(Packed { thread, head, file, bytes })
        })
    }

    /// Writes the current thread's pack to a stream.
    pub fn pack_into(&self, out: impl Write) -> Result<Head> {
        self.call(|call| {
            let thread = call.thread_to_send()?;
            Ok(call.ledger()?.pack(&thread, out)?.head)
        })
    }

    /// Verifies a packed thread and takes it in: as the named thread, else under its own name.
    ///
    /// The ledger is locked while `pack` is read, so spool a slow stream to a file first.
    pub fn unpack(&self, pack: impl Read) -> Result<Received> {
        self.call(|call| Ok(call.ledger()?.unpack(pack, self.thread.as_deref())?))
    }

    /// Copies threads to another ledger: a SQLite file or a `postgres://` URL.
    pub fn copy(&self, what: ToCopy<'_>, to: &str) -> Result<Copied> {
        self.call(|call| {
            let (names, new_name) = match what {
                ToCopy::Current(new_name) => (vec![call.thread_to_send()?], new_name),
                ToCopy::All => {
                    (call.ledger_if_any()?.threads()?.into_iter().map(|it| it.name).collect(), None)
                }
            };
            let (ledger, other) =
                (call.ledger_if_any()?, call.open(&Store::named(Some(to), &self.folders))?);
            let (mut threads, mut refused, mut first_error) = (Vec::new(), Vec::new(), None);
            for name in &names {
                match ledger.copy_to(name, &other, new_name.unwrap_or(name)) {
                    Ok(received) => threads.push(received),
                    Err(error @ noloss_ledger::Error::Store { .. }) => return Err(error.into()),
                    Err(error) => {
                        refused.push(name.as_str());
                        first_error.get_or_insert(Error::from(error));
                    }
                }
            }
            match (first_error, what) {
                (None, _) => Ok(Copied { place: other.place().to_owned(), threads }),
                (Some(error), ToCopy::Current(_)) => Err(error),
                (Some(error), ToCopy::All) => {
                    let (done, all, refused) = (threads.len(), names.len(), refused.join(", "));
                    Err(error.at(format!("copied {done} of {all}, but not {refused}")))
                }
            }
        })
    }

    /// Writes a file that only the user can read, as anything that quotes the ledger should be.
    pub fn save_private(&self, path: &Path, content: &[u8]) -> Result<()> {
        let path = self.file_to_write(path)?;
        let failed = Error::writing(&path);
        replace_private_file(&path, &failed, |file| file.write_all(content).map_err(&failed))
    }

    /// The whole path of a file to be written, unless it is the ledger itself.
    fn file_to_write(&self, path: &Path) -> Result<PathBuf> {
        let path = self.folders.here.join(path);
        let ledger = self.ledger_file().and_then(|ledger| real_path(&ledger).ok());
        match ledger.is_some() && real_path(&path).ok() == ledger {
            true => Err(Error::IsTheLedger(path)),
            false => Ok(path),
        }
    }
}

impl Call<'_> {
    /// The current thread, with what is new in its conversations.
    fn thread_to_send(&self) -> Result<String> {
        let view = self.view()?;
        if view.thread.head.seq == 0 {
            return Err(Error::EmptyThread(view.thread.name));
        }
        refresh(view.ledger, &self.project.engines, &view.thread.name)?;
        Ok(view.thread.name)
    }
}
