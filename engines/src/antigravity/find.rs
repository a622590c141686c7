//! Where Antigravity keeps its conversations.
//!
//! Each is in `conversations`, in a form that only Antigravity reads. Beside that it writes a log
//! of the conversation's steps, in `brain`, which is what noloss reads.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use super::index::{self, Listed};
use super::{Antigravity, read, tools};
use crate::finding::Listing;
use crate::reading::Sink;
use crate::reading::files::{children, in_head, in_home, name};
use crate::reading::json::{Raw, parse};
use crate::reading::sqlite::Snapshot;
use crate::reading::text::digest;
use crate::{Conversation, Cursor, Driver, Environment, ReadError, SearchScope, Transcripts};

const LOG_FOLDER: &str = ".system_generated/logs";
/// The second has its long texts cut short.
const LOGS: [&str; 2] = ["transcript_full.jsonl", "transcript.jsonl"];
const OPAQUE_ENDINGS: [&str; 2] = ["pb", "db"];

impl Transcripts for Antigravity {
    fn find(
        &self,
        environment: &Environment,
        scope: &SearchScope,
    ) -> Result<Vec<Conversation>, ReadError> {
        let mut found = Vec::new();
        for home in homes(environment)? {
            let index = index::of(&home);
            let folders = |id: &str| index.get(id).map_or(&[][..], |listed| &listed.folders);
            let logs = Listing::below(&home.join("brain"), 3, |name| LOGS.contains(&name))?;
            let worked_here = logs.within(scope, environment, |log| match place_of(log) {
                Some((_, id)) if folders(id).is_empty() => Ok(Vec::from_iter(first_folder(log))),
                _ => Ok(Vec::new()),
            });
            let mut ids = BTreeSet::from_iter(index.keys().map(String::as_str));
            ids.retain(|id| folders(id).iter().any(|folder| scope.contains(folder)));
            let unlisted = worked_here.into_iter().filter_map(|log| Some(place_of(log)?.1));
            ids.extend(unlisted.filter(|id| folders(id).is_empty()));
            for id in ids {
                let Some(mut conversation) = conversation(&home, id, &index)? else { continue };
                // A workspace can have several folders.
                let own = folders(id).iter().find(|folder| scope.contains(folder));
                conversation.cwd = own.cloned().or(conversation.cwd);
                found.extend(scope.includes(&conversation).then_some(conversation));
            }
        }
        Ok(found)
    }

    fn find_session(
        &self,
        environment: &Environment,
        session: &str,
    ) -> Result<Option<Conversation>, ReadError> {
        let homes = homes(environment)?;
        let Some(home) = homes.iter().find(|home| file_of(home, session).is_some()) else {
            return Ok(None);
        };
        let index = index::of(home);
        let lineage = std::iter::successors(Some(session), |id| index.get(*id)?.parent.as_deref());
        conversation(home, lineage.take(index.len() + 1).last().unwrap_or(session), &index)
    }

    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        if let Some((home, id)) = place_of(path) {
            return conversation(home, id, &index::of(home));
        }
        let first_step = |line: &str| {
            let fields = parse::<HashMap<String, Raw<'_>>>(line)?;
            let is_step =
                ["step_index", "source", "type"].iter().all(|it| fields.contains_key(*it));
            Some(is_step.then(|| digest(&[line])))
        };
        // Every log has the same name, so a copy is known by its first step.
        let Some(id) = in_head(path, first_step)?.flatten() else { return Ok(None) };
        let file = Conversation::in_file(Self, &id, path)?;
        Ok(Some(Conversation { cwd: first_folder(path), ..file }))
    }

    fn read(&self, cursor: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        let path = &sink.conversation.path;
        if is_opaque(path) {
            // The command makes a database each time that it starts, even if nothing is then said.
            let first_step = || Snapshot::open(path)?.number("SELECT 1 FROM steps LIMIT 1", []);
            if matches!(first_step(), Ok(None)) {
                return Ok(Cursor::default());
            }
            let cause = "Antigravity keeps this conversation only in an encrypted or undocumented \
                         form, and wrote no log of it; export it as Markdown from the editor's \
                         agent panel, and give that file to the next engine";
            return Err(ReadError::not_transcript(path, cause));
        }
        read::read(cursor, sink)
    }
}

/// The editor, the app and the command each have one.
fn homes(environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
    let Some(shared) = in_home(environment, ".gemini") else { return Ok(Vec::new()) };
    Ok(children(&shared)?.into_iter().filter(|folder| is_home(folder)).collect())
}

fn is_home(folder: &Path) -> bool {
    name(folder).starts_with("antigravity")
}

fn is_opaque(path: &Path) -> bool {
    path.extension().is_some_and(|ending| OPAQUE_ENDINGS.iter().any(|it| ending == *it))
}

/// The home and the id of the conversation whose file this is.
fn place_of(path: &Path) -> Option<(&Path, &str)> {
    let above = |steps| path.ancestors().nth(steps);
    if is_opaque(path) && name(above(1)?) == "conversations" && is_home(above(2)?) {
        return Some((above(2)?, path.file_stem()?.to_str()?));
    }
    let is_log = LOGS.contains(&name(path)) && above(1)?.ends_with(LOG_FOLDER);
    (is_log && name(above(4)?) == "brain").then_some((above(5)?, name(above(3)?)))
}

/// A conversation's best file. One that can't be read is found too, so that an older conversation
/// is never taken in its place.
fn file_of(home: &Path, id: &str) -> Option<PathBuf> {
    let logs = LOGS.map(|log| home.join("brain").join(id).join(LOG_FOLDER).join(log));
    let opaque = OPAQUE_ENDINGS.map(|it| home.join("conversations").join(format!("{id}.{it}")));
    logs.into_iter().chain(opaque).find(|path| path.metadata().is_ok_and(|file| file.len() > 0))
}

fn conversation(
    home: &Path,
    id: &str,
    index: &HashMap<String, Listed>,
) -> Result<Option<Conversation>, ReadError> {
    let Some(path) = file_of(home, id) else { return Ok(None) };
    let unlisted = Listed::default();
    let Listed { folders, title, parent } = index.get(id).unwrap_or(&unlisted);
    Ok(Some(Conversation {
        cwd: folders.first().cloned().or_else(|| first_folder(&path)),
        driver: if parent.is_some() { Driver::Agent } else { Driver::Person },
        title: title.clone(),
        ..Conversation::in_file(Antigravity, id, &path)?
    }))
}

/// The first folder in which a tool worked, for a conversation that is in no list.
fn first_folder(log: &Path) -> Option<PathBuf> {
    let in_step = |line: &str| {
        let calls: Vec<Raw<'_>> = parse::<Raw<'_>>(line)?.field("tool_calls").parse()?;
        calls.into_iter().find_map(tools::folder)
    };
    in_head(log, in_step).ok()?
}
