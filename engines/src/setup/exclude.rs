//! Keeping a personal settings file out of git, in a way that is itself never committed.

use std::path::Path;

use super::{Edit, Repository, Scope, SetupError};

const ADDED: &str = "# Added by `noloss install`";
const ADDED_WITH_FILE: &str = "# Added by `noloss install`, which made the file";

/// The repository's `info/exclude`, and a file's pattern in it.
pub(super) struct Exclusion {
    edit: Edit,
    pattern: String,
}

impl Exclusion {
    pub(super) fn of(repository: &Repository, file: &Path) -> Result<Option<Self>, SetupError> {
        let Ok(relative) = file.strip_prefix(&repository.main_top) else { return Ok(None) };
        let pattern = relative.iter().map(|name| format!("/{}", name.display())).collect();
        let edit = Edit::of(&repository.git_folder.join("info/exclude"), Scope::Local)?;
        Ok(Some(Self { edit, pattern }))
    }

    /// The edit after which git ignores the file.
    pub(super) fn add(self, is_new_file: bool) -> Option<Edit> {
        let lines = self.lines(if is_new_file { ADDED_WITH_FILE } else { ADDED });
        self.present().is_none().then(|| self.changed(|text| lines + text))
    }

    /// The edit that undoes that. A file that noloss made and the user has added to was never seen
    /// by git, and may hold a token, so it stays ignored.
    pub(super) fn remove(self, file_stays: bool) -> Option<Edit> {
        let comment = self.present()?;
        if file_stays && comment == ADDED_WITH_FILE {
            return Some(self.edit);
        }
        let lines = self.lines(comment);
        Some(self.changed(|text| text.replace(&lines, "")))
    }

    fn present(&self) -> Option<&'static str> {
        [ADDED, ADDED_WITH_FILE].into_iter().find(|it| self.edit.after.contains(&self.lines(it)))
    }

    fn lines(&self, comment: &str) -> String {
        format!("{comment}\n{}\n", self.pattern)
    }

    fn changed(mut self, change: impl FnOnce(&str) -> String) -> Edit {
        self.edit.after = change(&self.edit.after);
        self.edit.entries.push(format!("Ignored by git: {}", self.pattern));
        self.edit
    }
}
