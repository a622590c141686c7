//! The lists in which Antigravity says where each conversation took place. A log doesn't say.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;
use serde::Deserialize;

use crate::ReadError;
use crate::reading::files;
use crate::reading::json::{Raw, parse};
use crate::reading::lines::Lines;
use crate::reading::sqlite::{Snapshot, text};

#[derive(Default)]
pub(super) struct Listed {
    /// The folders of its workspace.
    pub(super) folders: Vec<PathBuf>,
    pub(super) title: Option<String>,
    /// The conversation whose sub-agent it is.
    pub(super) parent: Option<String>,
}

/// By id. Each version writes only some of the lists, so one that can't be read is passed over.
pub(super) fn of(home: &Path) -> HashMap<String, Listed> {
    let mut index = HashMap::<String, Listed>::new();
    let lists = [summaries(home).ok(), cached(home), history(home).ok(), latest(home)];
    for (id, listed) in lists.into_iter().flatten().flatten() {
        let known = index.entry(id).or_default();
        if known.folders.is_empty() {
            known.folders = listed.folders;
        }
        known.title = known.title.take().or(listed.title).filter(|it| !it.is_empty());
        known.parent = known.parent.take().or(listed.parent).filter(|it| !it.is_empty());
    }
    index
}

type List = Vec<(String, Listed)>;

fn summaries(home: &Path) -> Result<List, ReadError> {
    const TABLE: &str = "conversation_summaries";
    let path = home.join(format!("{TABLE}.db"));
    let database = Snapshot::open(&path)?;
    let [title, parent] = ["title", "parent_conversation_id"]
        .map(|column| if database.has_column(TABLE, column) { column } else { "NULL" });
    let query = format!("SELECT conversation_id, workspace_uris, {title}, {parent} FROM {TABLE}");
    database.rows(&query, [], |row| {
        let folders = folders(&parse::<Vec<String>>(&text(row, 1)?).unwrap_or_default());
        let (title, parent) = (Some(text(row, 2)?), Some(text(row, 3)?));
        Ok((text(row, 0)?, Listed { folders, title, parent }))
    })
}

fn cached(home: &Path) -> Option<List> {
    #[derive(Deserialize)]
    struct Cache {
        conversations: HashMap<String, Cached>,
    }
    #[derive(Deserialize)]
    struct Cached {
        summary: Option<Summary>,
    }
    #[derive(Deserialize)]
    struct Summary {
        #[serde(rename = "WorkspaceURIs")]
        workspace: Option<Vec<String>>,
        #[serde(rename = "Title")]
        title: Option<String>,
    }
    let cache: Cache = files::json(&home.join("cache/conversation_metadata.json"))?;
    let listed = cache.conversations.into_iter().filter_map(|(id, cached)| {
        let Summary { workspace, title } = cached.summary?;
        Some((id, Listed { folders: folders(&workspace.unwrap_or_default()), title, parent: None }))
    });
    Some(listed.collect())
}

/// The command's history of prompts.
fn history(home: &Path) -> Result<List, ReadError> {
    let (path, mut list) = (home.join("history.jsonl"), Vec::new());
    let mut lines = Lines::open(&path, 0)?;
    while let Some(line) = lines.next()? {
        let prompt = serde_json::from_slice::<Raw<'_>>(line.bytes).unwrap_or_default();
        let (id, folder) = (prompt.field("conversationId"), prompt.field("workspace"));
        list.extend(id.parse::<String>().zip(folder.parse().map(in_folder)));
    }
    Ok(list)
}

/// The command's last conversation in each folder.
fn latest(home: &Path) -> Option<List> {
    let ids: HashMap<PathBuf, String> = files::json(&home.join("cache/last_conversations.json"))?;
    Some(ids.into_iter().map(|(folder, id)| (id, in_folder(folder))).collect())
}

fn in_folder(folder: PathBuf) -> Listed {
    Listed { folders: vec![folder], ..Listed::default() }
}

/// The paths of `file:` URIs. On Windows, a slash comes before the drive's letter.
fn folders(uris: &[String]) -> Vec<PathBuf> {
    let path = |uri: &String| {
        let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8_lossy();
        let has_drive = matches!(path.as_bytes(), [b'/', _, b':', ..]);
        Some(PathBuf::from(&path[usize::from(has_drive)..]))
    };
    uris.iter().filter_map(path).collect()
}
