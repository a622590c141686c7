//! Where Claude Code keeps its transcripts.

use std::path::{Path, PathBuf};

use super::wire::Label;
use crate::reading::files::{self, Folder, children};
use crate::reading::json::parse;
use crate::{Conversation, Environment, ReadError};

/// Past this length the engine cuts a project's folder name and adds a hash.
const NAME_LENGTH: usize = 200;

/// The engine's own folder.
pub(crate) fn home(environment: &Environment) -> Option<PathBuf> {
    environment.path("CLAUDE_CONFIG_DIR").or_else(|| files::in_home(environment, ".claude"))
}

fn projects(environment: &Environment) -> Result<Vec<PathBuf>, ReadError> {
    home(environment).map_or(Ok(Vec::new()), |home| children(&home.join("projects")))
}

pub(crate) fn in_folder(
    environment: &Environment,
    folder: &Folder,
) -> Result<Vec<Conversation>, ReadError> {
    let chosen = environment.text("CLAUDE_CODE_PROJECT_DIR_NAME");
    let mut found = Vec::new();
    for project in projects(environment)? {
        let name = files::name(&project);
        if chosen != Some(name) && !folder.names().any(|cwd| is_named_after(name, cwd)) {
            continue;
        }
        for path in children(&project)? {
            let name = files::name(&path);
            let is_transcript =
                name.ends_with(".jsonl") && !name.starts_with("agent-") && path.is_file();
            let survey = if is_transcript { survey(&path)? } else { None };
            let Some(survey) = survey.filter(|survey| !survey.is_sub_agent) else { continue };
            // Different paths give the same name, so the rows have the last word.
            if survey.cwds.is_empty() || survey.cwds.iter().any(|cwd| folder.is(cwd)) {
                found.push(survey.conversation);
            }
        }
    }
    Ok(found)
}

fn is_named_after(name: &str, cwd: &str) -> bool {
    let letter = |unit| u8::try_from(unit).ok().filter(u8::is_ascii_alphanumeric).unwrap_or(b'-');
    let whole: Vec<u8> = cwd.encode_utf16().map(letter).collect();
    name.as_bytes() == whole
        || whole.len() > NAME_LENGTH && name.as_bytes().starts_with(&whole[..NAME_LENGTH])
}

pub(crate) fn by_session(
    environment: &Environment,
    session: &str,
) -> Result<Option<Conversation>, ReadError> {
    let mut found = Vec::new();
    for project in projects(environment)? {
        let path = project.join(format!("{session}.jsonl"));
        if path.is_file() {
            found.extend(describe(&path)?);
        }
    }
    Ok(found.into_iter().max_by_key(|conversation| conversation.updated))
}

/// The conversation in a file, if Claude Code wrote it.
pub(crate) fn describe(path: &Path) -> Result<Option<Conversation>, ReadError> {
    match survey(path)? {
        Some(survey) if survey.is_sub_agent => Err(ReadError::sub_agent(path)),
        survey => Ok(survey.map(|survey| survey.conversation)),
    }
}

struct Survey {
    conversation: Conversation,
    /// Where it began and where it is now.
    cwds: Vec<PathBuf>,
    is_sub_agent: bool,
}

/// What the rows at the two ends of a file say. A later row overrules an earlier one.
#[derive(Default)]
struct Ends {
    session: Option<String>,
    first_cwd: Option<PathBuf>,
    last_cwd: Option<PathBuf>,
    updated: Option<jiff::Timestamp>,
    custom_title: Option<String>,
    ai_title: Option<String>,
    has_sidechain: bool,
    has_main: bool,
}

impl Ends {
    fn note(&mut self, line: &str) {
        let Some(label) = parse::<Label<'_>>(line) else { return };
        let update = |known: &mut Option<String>, new: Option<&str>| {
            *known = new.map(str::to_owned).or(known.take());
        };
        update(&mut self.custom_title, label.custom_title.filled());
        update(&mut self.ai_title, label.ai_title.filled());
        if !matches!(&*label.kind, "user" | "assistant") || !label.message.is_present() {
            return;
        }
        update(&mut self.session, label.session_id.filled());
        self.updated = label.timestamp.time();
        if let Some(cwd) = label.cwd.filled() {
            self.first_cwd.get_or_insert_with(|| cwd.into());
            self.last_cwd = Some(cwd.into());
        }
        match label.is_sidechain {
            Some(true) => self.has_sidechain = true,
            _ => self.has_main = true,
        }
    }
}

fn survey(path: &Path) -> Result<Option<Survey>, ReadError> {
    let mut ends = Ends::default();
    files::in_head(path, |line| {
        ends.note(line);
        ends.has_main.then_some(())
    })?;
    ends.updated = None;
    files::tail(path).lines().for_each(|line| ends.note(line));
    if !ends.has_main && !ends.has_sidechain {
        return Ok(None);
    }
    // A resumed or forked transcript can hold rows of the session that it came from.
    let stem = files::name(path).trim_end_matches(".jsonl");
    let is_uuid = stem.len() == 36 && stem.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    let session = ends.session.as_deref().filter(|_| !is_uuid).unwrap_or(stem);
    let mut conversation = Conversation::in_file(super::Claude, session, path)?;
    conversation.cwd.clone_from(&ends.first_cwd);
    conversation.title = ends.custom_title.or(ends.ai_title);
    conversation.updated = ends.updated.unwrap_or(conversation.updated);
    let cwds = ends.first_cwd.into_iter().chain(ends.last_cwd).collect();
    Ok(Some(Survey { conversation, cwds, is_sub_agent: !ends.has_main }))
}
