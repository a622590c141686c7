//! What one hook of a conversation leaves for the next. Losing it costs one extra seed at most.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use noloss_engines::Conversation;
use noloss_ledger::{Hash, Id};
use serde::{Deserialize, Serialize};

use super::Part;
use super::absence::Absence;
use super::pending::PendingSeed;
use crate::error::{Error, Result};

/// The hooks that carry one seed's parts start together. One that comes later is for another seed.
const PARTS_WITHIN: SignedDuration = SignedDuration::from_secs(60);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct State {
    /// The `seq` of the last event that `pending` and `absence` have been given.
    pub(super) followed: u64,
    pub(super) pending: PendingSeed,
    pub(super) absence: Absence,
    /// The last seed's handoff.
    pub(super) handoff: Option<Id>,
    /// The `--db` that commands about that seed need.
    pub(super) db: Option<String>,
    /// Whether that seed has so far been given only for single requests, and so must be given again.
    pub(super) must_repeat: bool,
    pub(super) round: Option<Round>,
}

/// The hooks that share the last seed.
#[derive(Serialize, Deserialize)]
pub(super) struct Round {
    pub(super) began: Timestamp,
    hooks: u16,
    served: BTreeSet<u16>,
}

impl Round {
    pub(super) fn begun_by(Part { number, of }: Part) -> Self {
        Self { began: Timestamp::now(), hooks: of, served: [number].into() }
    }

    /// Whether this hook's part of the seed is still to be given. It then counts as given.
    pub(super) fn join(&mut self, Part { number, of }: Part) -> bool {
        self.hooks == of
            && Timestamp::now().duration_since(self.began) < PARTS_WITHIN
            && self.served.insert(number)
    }
}

/// The file that holds a conversation's [`State`], locked until this is dropped.
pub(super) struct StateFile {
    path: PathBuf,
    file: File,
}

impl StateFile {
    /// Waits for the lock.
    pub(super) fn open(folder: &Path, conversation: &Conversation) -> Result<(Self, State)> {
        let (folder, name) = (folder.join("hooks"), Hash::of(conversation.session.as_bytes()));
        let path = folder.join(format!("{}-{name:.16}.json", conversation.engine));
        let open = || -> io::Result<_> {
            noloss_platform::create_private_folder(&folder)?;
            let mut file =
                File::options().read(true).write(true).create(true).truncate(false).open(&path)?;
            file.lock()?;
            let mut saved = Vec::new();
            file.read_to_end(&mut saved)?;
            Ok((file, serde_json::from_slice(&saved).unwrap_or_default()))
        };
        let (file, state) = open().map_err(unwritable(&path))?;
        Ok((Self { path, file }, state))
    }

    /// Writes in place, since the lock is on the file.
    pub(super) fn save(&mut self, state: &State) -> Result<()> {
        let mut write = || {
            let json = serde_json::to_vec(state)?;
            self.file.rewind()?;
            self.file.write_all(&json)?;
            self.file.set_len(json.len() as u64)
        };
        write().map_err(unwritable(&self.path))
    }
}

fn unwritable(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| {
        let remedy = "check that the disk has room and the folder is writable";
        Error::Invalid(format!("{} can't be written ({cause}); {remedy}", path.display()))
    }
}
