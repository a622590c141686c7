//! An engine's transcript files, and a cache of the folders in which each has worked.
//!
//! Any conversation can be resumed in any folder, so every file's size and time are checked at each
//! search. Only a file that has changed is opened. The cache holds folders' names and hashes of
//! that metadata, nothing else, and a search gives the same result without it.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::SearchScope;
use crate::reading::files::files_below;
use crate::{Environment, ReadError};

/// Fewer files than this are opened as quickly as a cache is kept.
const MIN_CACHED_FILES: usize = 32;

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
        let files = files_below(root, depth, is_transcript)?.into_iter().filter_map(|path| {
            let metadata = path.metadata().ok().filter(fs::Metadata::is_file)?;
            let stamp = hash((path.as_os_str(), metadata.len(), metadata.modified().ok()));
            Some(File { path, stamp })
        });
        Ok(Self { root: root.to_owned(), files: files.collect() })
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
