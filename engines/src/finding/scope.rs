//! The folders whose conversations are wanted.

use std::path::{Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

use crate::Conversation;

/// The folders whose conversations are wanted, none of which need exist.
///
/// A folder is known by each name that an engine may have recorded for it: as it was given, with
/// links resolved, and in either Unicode normal form.
#[derive(Clone, Debug, Default)]
pub struct SearchScope {
    roots: Vec<Root>,
    project_markers: &'static [&'static str],
}

#[derive(Clone, Debug, PartialEq)]
struct Root {
    name: PathBuf,
    /// The name by which the file system knows it.
    on_disk: PathBuf,
    has_subfolders: bool,
}

impl SearchScope {
    /// A folder, and the folders below it.
    pub fn tree(folder: impl AsRef<Path>) -> Self {
        Self::default().with_tree(folder.as_ref())
    }

    /// Adds a folder, and the folders below it.
    #[must_use]
    pub fn with_tree(self, folder: &Path) -> Self {
        self.with(folder, true)
    }

    /// Adds a folder alone.
    #[must_use]
    pub fn with_folder(self, folder: &Path) -> Self {
        self.with(folder, false)
    }

    /// Leaves out each subfolder that holds a file of one of these names, and all below it.
    #[must_use]
    pub fn without_nested(self, project_markers: &'static [&'static str]) -> Self {
        Self { project_markers, ..self }
    }

    fn with(mut self, folder: &Path, has_subfolders: bool) -> Self {
        let absolute = std::path::absolute(folder).unwrap_or_else(|_| folder.to_owned());
        let on_disk: PathBuf = absolute.components().collect();
        for spelling in
            [Some(on_disk.clone()), noloss_platform::real_path(folder).ok()].into_iter().flatten()
        {
            let text = spelling.to_string_lossy();
            for name in [text.to_string(), text.nfc().collect(), text.nfd().collect()] {
                let root = Root { name: name.into(), on_disk: on_disk.clone(), has_subfolders };
                if !self.roots.contains(&root) {
                    self.roots.push(root);
                }
            }
        }
        self
    }

    /// Every name of the folders that were added, for an engine that files conversations by folder.
    pub fn roots(&self) -> impl Iterator<Item = &str> {
        self.roots.iter().filter_map(|root| root.name.to_str())
    }

    /// Whether a folder that an engine recorded is among these.
    pub fn contains(&self, folder: impl AsRef<Path>) -> bool {
        self.locate(folder.as_ref()).is_some()
    }

    /// Whether a conversation began, or last worked, in one of these folders.
    pub fn includes(&self, conversation: &Conversation) -> bool {
        conversation.folders().any(|folder| self.contains(folder))
    }

    /// The name on disk of a folder that an engine recorded, if it is among these.
    pub fn locate(&self, folder: &Path) -> Option<PathBuf> {
        let composed = folder.to_str().filter(|name| !name.is_ascii());
        let composed: Option<PathBuf> = composed.map(|name| name.nfc().collect::<String>().into());
        self.roots.iter().find_map(|root| {
            let below = |folder| Path::strip_prefix(folder, &root.name).ok();
            let below = below(folder).or_else(|| below(composed.as_deref()?))?;
            let mut path = root.on_disk.clone();
            for step in below {
                path.push(step);
                let is_nested = self.project_markers.iter().any(|name| path.join(name).exists());
                if !root.has_subfolders || step == ".." || is_nested {
                    return None;
                }
            }
            Some(path)
        })
    }
}
