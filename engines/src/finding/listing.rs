//! An engine's transcript files, and a cache of the folders in which each has worked.
//!
//! Any conversation can be resumed in any folder, so every file's size and time are checked at each
//! search. Only a file that has changed is opened. The cache holds folders' names and hashes of
//! that metadata, nothing else, and a search gives the same result without it.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, DirEntry};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, ErrorKind, Write};
use std::panic::resume_unwind;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{TrySendError, sync_channel};
use std::thread;

use super::SearchScope;
use crate::{Environment, ReadError};

/// Fewer files than this are opened as quickly as a cache is kept.
const MIN_CACHED_FILES: usize = 32;
/// A second thread starts once this many files have been listed.
const MIN_SHARED_FILES: usize = 128;
/// An entry keeps its folder open, so only a few batches of this many are held at once.
const BATCH: usize = 48;

/// Sets of working folders, each with the stamps of the files that have worked there.
type Cache = Vec<(Vec<PathBuf>, Vec<u64>)>;

/// The transcript files below one of an engine's folders.
pub struct Listing {
    root: PathBuf,
    files: Vec<File>,
}

struct File {
    path: PathBuf,
    /// A hash of its path, size and time.
    stamp: u64,
}

impl Listing {
    /// The files in `root`, or at most `depth` folders below it, whose names `is_transcript` accepts.
    pub fn below(
        root: &Path,
        depth: u8,
        is_transcript: fn(&str) -> bool,
    ) -> Result<Self, ReadError> {
        // Asking for metadata is most of the work, so a second thread takes what it can.
        let (sender, batches) = sync_channel(2);
        thread::scope(|threads| {
            let (mut unstarted, mut helper) = (Some(batches), None);
            let (mut files, mut batch) = (Vec::new(), Vec::new());
            let walked = walk(root, depth, is_transcript, &mut |entry| {
                batch.push(entry);
                if batch.len() < BATCH {
                    return;
                }
                // For a few files, waiting for a thread would take longer than the work.
                if let Some(batches) = unstarted.take_if(|_| files.len() >= MIN_SHARED_FILES) {
                    let work = || batches.into_iter().flat_map(stamped).collect::<Vec<_>>();
                    helper = Some(threads.spawn(work));
                }
                let batch = std::mem::take(&mut batch);
                if helper.is_none() {
                    files.extend(stamped(batch));
                } else if let Err(TrySendError::Full(own) | TrySendError::Disconnected(own)) =
                    sender.try_send(batch)
                {
                    files.extend(stamped(own));
                }
            });
            drop(sender);
            files.extend(stamped(batch));
            if let Some(helper) = helper {
                files.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic)));
            }
            walked.map(|()| Self { root: root.to_owned(), files })
        })
    }

    /// Every file, in no order.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(|file| &*file.path)
    }

    /// The files that have worked in the scope, or that name no folder, in order of path.
    ///
    /// `folders_of` reads a file's working folders. If it fails, the file is passed over, since
    /// another project's damaged file must not hide this one's.
    pub fn within(
        &self,
        scope: &SearchScope,
        environment: &Environment,
        folders_of: impl Fn(&Path) -> Result<Vec<PathBuf>, ReadError>,
    ) -> Vec<&Path> {
        let place = self.cache_file(environment);
        let mut cache = place.as_deref().and_then(load).unwrap_or_default();
        let mut set_of = HashMap::with_capacity(self.files.len());
        for (set, (_, stamps)) in cache.iter().enumerate() {
            set_of.extend(stamps.iter().map(|&stamp| (stamp, set)));
        }
        let (cached_sets, mut placed) = (cache.len(), Vec::with_capacity(self.files.len()));
        for file in &self.files {
            let set = set_of.get(&file.stamp).copied().or_else(|| {
                cache.push((folders_of(&file.path).ok()?, Vec::new()));
                Some(cache.len() - 1)
            });
            placed.extend(set.map(|set| (file, set)));
        }
        if let Some(place) =
            place.filter(|_| cache.len() > cached_sets || placed.len() < set_of.len())
        {
            let mut current: BTreeMap<_, Vec<_>> = BTreeMap::new();
            for (file, set) in &placed {
                current.entry(&cache[*set].0).or_default().push(file.stamp);
            }
            // Without a cache the next search is only slower.
            let _ = save(&place, &Vec::from_iter(current));
        }
        let is_wanted: Vec<_> = cache
            .iter()
            .map(|(folders, _)| folders.is_empty() || folders.iter().any(|it| scope.contains(it)))
            .collect();
        let wanted = placed.into_iter().filter(|(_, set)| is_wanted[*set]);
        let mut paths: Vec<_> = wanted.map(|(file, _)| &*file.path).collect();
        paths.sort();
        paths
    }

    /// Each version has its own, since another may read other folders from the same file.
    fn cache_file(&self, environment: &Environment) -> Option<PathBuf> {
        let name = format!("{:016x}.json", hash((&self.root, env!("CARGO_PKG_VERSION"))));
        let folder = noloss_platform::cache_folder(environment)?;
        (self.files.len() >= MIN_CACHED_FILES).then(|| folder.join("noloss/folders").join(name))
    }
}

/// Gives `found` the entries that [`Listing::below`] describes.
pub(crate) fn walk(
    folder: &Path,
    depth: u8,
    is_transcript: fn(&str) -> bool,
    found: &mut dyn FnMut(DirEntry),
) -> Result<(), ReadError> {
    let entries = match folder.read_dir() {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(());
        }
        entries => entries.map_err(ReadError::io(folder))?,
    };
    for entry in entries {
        let entry = entry.map_err(ReadError::io(folder))?;
        if entry.file_name().to_str().is_some_and(is_transcript) {
            found(entry);
        } else if depth > 0 {
            walk(&entry.path(), depth - 1, is_transcript, found)?;
        }
    }
    Ok(())
}

fn stamped(entries: Vec<DirEntry>) -> impl Iterator<Item = File> {
    entries.into_iter().filter_map(|entry| {
        let (path, own) = (entry.path(), entry.metadata().ok()?);
        let metadata = if own.is_symlink() { path.metadata().ok()? } else { own };
        let stamp = hash((path.as_os_str(), metadata.len(), metadata.modified().ok()));
        metadata.is_file().then_some(File { path, stamp })
    })
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

fn load(path: &Path) -> Option<Cache> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

fn save(path: &Path, cache: &[(&Vec<PathBuf>, Vec<u64>)]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    noloss_platform::create_private_folder(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&serde_json::to_vec(cache)?)?;
    file.persist(path)?;
    Ok(())
}
