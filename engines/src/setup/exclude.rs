//! Keeping a personal settings file out of git, in a way that is itself never committed.

use std::path::Path;

use super::{Edit, Repository, Scope, SetupError};

/// The edit to `info/exclude` after which git ignores `file`, or no longer does because of noloss.
pub(super) fn edit(
    repository: &Repository,
    file: &Path,
    ignore: bool,
) -> Result<Option<Edit>, SetupError> {
    let Ok(relative) = file.strip_prefix(&repository.main_top) else { return Ok(None) };
    let pattern: String = relative.iter().map(|name| format!("/{}", name.display())).collect();
    let lines = format!("# Added by `noloss install`\n{pattern}\n");
    let mut edit = Edit::of(&repository.git_folder.join("info/exclude"), Scope::Local)?;
    if edit.after.contains(&lines) == ignore {
        return Ok(None);
    }
    edit.after = if ignore { lines + &edit.after } else { edit.after.replace(&lines, "") };
    edit.entries.push(format!("Ignored by git: {pattern}"));
    Ok(Some(edit))
}
