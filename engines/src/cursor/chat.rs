//! The store that the `agent` command keeps for one chat: blobs that are named by their hashes.
//!
//! Only the messages that the latest root lists are read, and of the metadata only named fields,
//! since it can hold a key.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use prost::Message;
use serde::Deserialize;

use crate::ReadError;
use crate::reading::files::{self, name};
use crate::reading::json::{Raw, parse};
use crate::reading::sqlite::{Snapshot, text};

pub(super) const FILE: &str = "store.db";
const SCHEMA_VERSION: u64 = 1;

/// The blob that a chat's metadata points to.
#[derive(Message)]
struct Root {
    /// The hashes of the messages, in order.
    #[prost(bytes = "vec", repeated, tag = "1")]
    messages: Vec<Vec<u8>>,
}

/// The fields of the table `meta` and of the file `meta.json`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Metadata {
    schema_version: u64,
    agent_id: Option<String>,
    #[serde(alias = "workspacePath")]
    cwd: Option<PathBuf>,
    #[serde(alias = "name")]
    title: Option<String>,
    updated_at_ms: Option<i64>,
    latest_root_blob_id: Option<String>,
}

pub(super) struct Chat<'a> {
    database: Snapshot<'a>,
    inside: Metadata,
    beside: Metadata,
}

pub(super) fn is_chat(database: &Snapshot<'_>) -> bool {
    database.has_column("blobs", "data") && database.has_column("meta", "value")
}

impl<'a> Chat<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self, ReadError> {
        let database = Snapshot::open(path)?;
        let mut inside = None;
        if is_chat(&database) {
            let query = "SELECT coalesce(unhex(value), value) FROM meta WHERE key = '0'";
            inside = database.rows(query, [], |row| text(row, 0))?.pop();
        }
        let inside = inside.as_deref().and_then(parse).unwrap_or_default();
        let beside = files::json(&path.with_file_name("meta.json")).unwrap_or_default();
        Ok(Self { database, inside, beside })
    }

    pub(super) fn id(&self) -> &str {
        let folder = self.database.path.parent().map(name).unwrap_or_default();
        self.inside.agent_id.as_deref().unwrap_or(folder)
    }

    pub(super) fn title(&self) -> Option<String> {
        self.beside.title.as_ref().or(self.inside.title.as_ref()).cloned()
    }

    pub(super) fn updated(&self) -> Option<Timestamp> {
        Timestamp::from_millisecond(self.beside.updated_at_ms?).ok()
    }

    /// Older stores name it only in what they tell the model, after the system prompt.
    pub(super) fn folder(&self) -> Option<PathBuf> {
        let told = || {
            self.hashes().ok()?.iter().take(2).find_map(|hash| {
                let message = self.message(hash).ok()??;
                let content = parse::<Raw<'_>>(&message)?.field("content").text();
                content.lines().find_map(|it| it.strip_prefix("Workspace Path: ")).map(Into::into)
            })
        };
        self.beside.cwd.as_ref().or(self.inside.cwd.as_ref()).cloned().or_else(told)
    }

    /// The hashes of the messages that the model gets, in order.
    pub(super) fn hashes(&self) -> Result<Vec<String>, ReadError> {
        let too_new = |cause: &str| ReadError::too_new(self.database.path, cause);
        if self.beside.schema_version > SCHEMA_VERSION || !is_chat(&self.database) {
            return Err(too_new("its tables have an unknown layout"));
        }
        let Some(root) = self.inside.latest_root_blob_id.as_deref().filter(|it| !it.is_empty())
        else {
            let is_empty = self.database.number("SELECT 1 FROM blobs LIMIT 1", [])?.is_none();
            return is_empty.then(Vec::new).ok_or_else(|| too_new("it names no list of messages"));
        };
        let query = "SELECT CAST(data AS BLOB) FROM blobs WHERE id = ?";
        let root = self.database.rows(query, [root], |row| row.get::<_, Vec<u8>>(0))?.pop();
        let root = root.and_then(|root| Root::decode(&*root).ok()).ok_or_else(|| {
            let cause = "its list of messages is encrypted or damaged; name the chat's file in \
                         `agent-transcripts` instead";
            ReadError::not_transcript(self.database.path, cause)
        })?;
        Ok(root.messages.iter().map(const_hex::encode).collect())
    }

    pub(super) fn message(&self, hash: &str) -> Result<Option<String>, ReadError> {
        let query = "SELECT data FROM blobs WHERE id = ?";
        Ok(self.database.rows(query, [hash], |row| text(row, 0))?.pop())
    }
}
