//! The names that Cursor makes of projects' paths. They keep only letters and digits, so a name
//! is matched against folders and never decoded.

use std::path::{Path, PathBuf};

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

/// The folder in the scope that has this slug.
pub(super) fn in_scope(slug: &str, scope: &SearchScope) -> Option<PathBuf> {
    let slug = words(slug);
    let mut folders = scope.roots().filter_map(|root| below(root.as_ref(), after(&slug, root)?));
    folders.find(|folder| scope.contains(folder))
}

/// The folder on this machine that has this slug.
pub(super) fn on_disk(slug: &str) -> Option<PathBuf> {
    match words(slug).as_slice() {
        [drive, rest @ ..] if cfg!(windows) => below(format!("{drive}:\\").as_ref(), rest),
        all => below("/".as_ref(), all),
    }
}

fn below(folder: &Path, slug: &[&str]) -> Option<PathBuf> {
    if slug.is_empty() {
        return Some(folder.to_owned());
    }
    children(folder).ok()?.iter().find_map(|child| {
        let rest = after(slug, name(child)).filter(|rest| rest.len() < slug.len())?;
        child.is_dir().then(|| below(child, rest))?
    })
}
