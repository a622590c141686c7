//! The names that Cursor makes of projects' paths. They keep only letters and digits, so a name
//! is matched against folders and never decoded.

use std::path::{Path, PathBuf};

use noloss_platform::drive_root;

use crate::SearchScope;
use crate::reading::files::{children, name};

fn words(text: &str) -> Vec<&str> {
    text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect()
}

/// The words of a slug that follow those of `path`.
fn after<'a>(slug: &'a [&'a str], path: &str) -> Option<&'a [&'a str]> {
    let path = words(path.trim_start_matches(r"\\?\"));
    let (start, rest) = slug.split_at_checked(path.len())?;
    // A drive's letter comes in either case.
    let is_same = |(a, b): (&&str, &&str)| a == b || a.len() == 1 && a.eq_ignore_ascii_case(b);
    start.iter().zip(&path).all(is_same).then_some(rest)
}

/// The folder in the scope that has this slug. `shop/web` shares its slug with `shop-web`, so a
/// subfolder counts only if no folder outside the scope could be meant.
pub(super) fn in_scope(slug: &str, scope: &SearchScope) -> Option<PathBuf> {
    let slug_words = words(slug);
    scope.roots().find_map(|root| {
        let rest = after(&slug_words, root)?;
        let folder = below(root.as_ref(), rest).into_iter().find(|it| scope.contains(it))?;
        (rest.is_empty() || all_on_disk(slug).iter().all(|it| scope.contains(it))).then_some(folder)
    })
}

/// The folder on this machine that has this slug, if only one has.
pub(super) fn on_disk(slug: &str) -> Option<PathBuf> {
    <[PathBuf; 1]>::try_from(all_on_disk(slug)).ok().map(|[folder]| folder)
}

fn all_on_disk(slug: &str) -> Vec<PathBuf> {
    let words = words(slug);
    let on_drive = words.split_first().and_then(|(drive, rest)| Some((drive_root(drive)?, rest)));
    let (root, rest) = on_drive.unwrap_or(("/".into(), &words));
    below(&root, rest)
}

fn below(folder: &Path, slug: &[&str]) -> Vec<PathBuf> {
    if slug.is_empty() {
        return vec![folder.to_owned()];
    }
    let matches = |child: PathBuf| {
        let rest = after(slug, name(&child)).filter(|rest| rest.len() < slug.len())?;
        child.is_dir().then(|| below(&child, rest))
    };
    children(folder).unwrap_or_default().into_iter().filter_map(matches).flatten().collect()
}
