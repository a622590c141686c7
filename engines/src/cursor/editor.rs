//! The editor's database, in which a conversation is a "composer" and a message a "bubble".
//!
//! Its table `ItemTable` holds the user's login, and a composer can hold keys. So that table is
//! never queried, and only named fields of a composer are.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Deserialize;

use super::CursorAgent;
use super::read::Reader;
use super::tools::Ending;
use crate::reading::json::{Raw, Text, parse};
use crate::reading::log::describe;
use crate::reading::spend::{Amount, Count};
use crate::reading::sqlite::{Snapshot, text};
use crate::reading::{Class, Partition, Role, Sink};
use crate::{Conversation, Driver, EntryKind, Omission, Outcome, ReadError};

pub(super) const TABLE: &str = "cursorDiskKV";
const HEADS: &str = "composerHeaders";
const BUBBLE_VERSION: u64 = 3;
const USER: u64 = 1;
const ASSISTANT: u64 = 2;
/// A row's JSON, or NULL if it is damaged.
const DOCUMENT: &str = "iif(json_valid(CAST(value AS TEXT)), CAST(value AS TEXT), NULL)";
/// What the user can attach to a prompt, among the lists in its `context`.
const ATTACHMENTS: [&str; 4] =
    ["selections", "terminalSelections", "fileSelections", "externalLinks"];

/// What is known of a conversation without reading it.
pub(super) struct Head {
    pub(super) id: String,
    pub(super) folder: Option<PathBuf>,
    title: Option<String>,
    updated: Option<Timestamp>,
    is_agents: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase", bound(deserialize = "'de: 'a"))]
struct Bubble<'a> {
    #[serde(rename = "_v")]
    version: u64,
    #[serde(rename = "type")]
    kind: u64,
    text: Text<'a>,
    raw_text: Text<'a>,
    created_at: Raw<'a>,
    context: Raw<'a>,
    images: Raw<'a>,
    thinking: Raw<'a>,
    tool_former_data: Raw<'a>,
    token_count: Raw<'a>,
    error_details: Raw<'a>,
}

pub(super) struct Editor<'a>(Snapshot<'a>);

impl<'a> Editor<'a> {
    pub(super) fn open(path: &'a Path) -> Result<Self, ReadError> {
        Snapshot::open(path).map(Self)
    }

    /// The head of the conversation that has this id, or all.
    pub(super) fn heads(&self, id: Option<&str>) -> Result<Vec<Head>, ReadError> {
        let source = if self.0.has_table(HEADS) {
            format!(
                "composerId AS id, lastUpdatedAt AS at, isSubagent AS is_agents, {DOCUMENT} AS head FROM {HEADS}"
            )
        } else if self.0.has_table(TABLE) {
            format!(
                "substr(key, length('composerData:') + 1) AS id, NULL AS at, 0 AS is_agents,
                 {DOCUMENT} AS head FROM {TABLE} WHERE key GLOB 'composerData:*'"
            )
        } else {
            return Ok(Vec::new());
        };
        let query = format!(
            "SELECT id, head ->> 'name',
                CAST(coalesce(at, head ->> 'lastUpdatedAt', head ->> 'createdAt') AS INTEGER),
                coalesce(head ->> '$.workspaceIdentifier.uri.fsPath',
                    head ->> '$.agentLocation.environment.uri.fsPath',
                    head ->> '$.trackedGitRepos[0].repoPath'),
                is_agents IS TRUE OR head ->> 'subagentInfo' IS NOT NULL
             FROM (SELECT {source}) WHERE ?1 IS NULL OR id = ?1"
        );
        self.0.rows(&query, [id], |row| {
            let filled = |column| text(row, column).map(|it| (!it.is_empty()).then_some(it));
            let updated = row.get::<_, Option<i64>>(2)?;
            Ok(Head {
                id: text(row, 0)?,
                title: filled(1)?,
                updated: updated.and_then(|ms| Timestamp::from_millisecond(ms).ok()),
                folder: filled(3)?.map(PathBuf::from),
                is_agents: row.get(4)?,
            })
        })
    }

    /// The conversation, unless the database has none of its messages.
    pub(super) fn conversation(&self, head: Head) -> Result<Option<Conversation>, ReadError> {
        let query = format!(
            "SELECT coalesce(
                (SELECT sum(octet_length(value)) FROM {TABLE}
                    WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'),
                (SELECT octet_length(value) FROM {TABLE} WHERE key = 'composerData:' || ?1
                    AND json_array_length({DOCUMENT}, '$.conversation') > 0))"
        );
        let Some(bytes) = self.0.number(&query, [&head.id])? else { return Ok(None) };
        let file = Conversation::in_file(CursorAgent, &head.id, self.0.path)?;
        Ok(Some(Conversation {
            cwd: head.folder,
            driver: if head.is_agents { Driver::Agent } else { Driver::Person },
            updated: head.updated.unwrap_or(file.updated),
            title: head.title,
            bytes: bytes.unsigned_abs(),
            ..file
        }))
    }

    /// The named conversation, or the only one.
    pub(super) fn choose(&self, id: Option<&str>) -> Result<Conversation, ReadError> {
        let (mut all, path) = (Vec::new(), self.0.path.to_owned());
        for head in self.heads(id)?.into_iter().filter(|head| id.is_some() || !head.is_agents) {
            all.extend(self.conversation(head)?);
        }
        match (all.len(), all.pop(), id) {
            (1, Some(only), _) => Ok(only),
            (0, _, Some(id)) => Err(ReadError::NoSuchSession { path, session: id.to_owned() }),
            (0, _, None) => Err(ReadError::not_transcript(&path, "it holds no conversation")),
            (count, ..) => Err(ReadError::SeveralSessions { path, count }),
        }
    }

    pub(super) fn read(
        &self,
        reader: &mut Reader<'_>,
        sink: &mut Sink<'_>,
    ) -> Result<(), ReadError> {
        let id = &sink.conversation.session;
        let query = format!(
            "SELECT head ->> 'fullConversationHeadersOnly', head ->> 'conversation'
             FROM (SELECT {DOCUMENT} AS head FROM {TABLE} WHERE key = 'composerData:' || ?)"
        );
        let lists = self.0.rows(&query, [id], |row| Ok([text(row, 0)?, text(row, 1)?]))?;
        // Early versions kept the bubbles themselves in the list.
        let mut lists = lists.iter().flatten().filter_map(|list| parse::<Vec<Raw<'_>>>(list));
        let Some(first) = lists.next() else {
            return Err(ReadError::too_new(
                self.0.path,
                "the conversation has no list of messages",
            ));
        };
        let list = lists.find(|_| first.is_empty()).unwrap_or(first);
        let query = format!("SELECT value FROM {TABLE} WHERE key = 'bubbleId:' || ? || ':' || ?");
        for (number, listed) in (1..).zip(list) {
            if sink.is_stopped() {
                break;
            }
            let name = listed.field("bubbleId").text();
            let stored = self.0.rows(&query, [id, &*name], |row| text(row, 0))?.pop();
            let inline = listed.field("text").is_present().then(|| listed.json());
            let Some(json) = stored.as_deref().filter(|json| !json.is_empty()).or(inline) else {
                reader.lacks_messages("messages that Cursor's database lists and has lost", sink);
                continue;
            };
            sink.position += json.len() as u64;
            match serde_json::from_str::<Bubble<'_>>(json) {
                Ok(Bubble { version, .. }) if version > BUBBLE_VERSION => {
                    let cause = format!("its messages have version {version}");
                    return Err(ReadError::too_new(self.0.path, cause));
                }
                Ok(bubble) => bubble.report((&name, json), reader, sink),
                Err(error) => sink.unreadable(format!("message {number}"), describe(&error), json),
            }
        }
        Ok(())
    }
}

impl Bubble<'_> {
    fn report(&self, (name, json): (&str, &str), reader: &mut Reader<'_>, sink: &mut Sink<'_>) {
        let at = self.created_at.text().time();
        let text = self.text.filled().unwrap_or(&self.raw_text);
        match self.kind {
            USER => {
                let mut message = Partition::new();
                message.mark(text, reader.typed);
                reader.prompt(message, at, sink);
                self.report_attachments(sink);
                if text.is_empty() && self.images.is_empty() {
                    reader.unknown("bubble/user", json, sink);
                }
            }
            ASSISTANT => {
                sink.begin(&[name], at);
                self.report_reply(text, reader, sink);
            }
            _ => reader.unknown("bubble", json, sink),
        }
        let count = |name| [self.token_count.field(name).or_default::<Count>()];
        let amount = Amount::of_tokens(&count("inputTokens"), &count("outputTokens"));
        if !amount.is_zero() {
            sink.begin(&[&sink.conversation.session, name], at);
            sink.emit(EntryKind::Usage(amount.response()));
        }
    }

    fn report_attachments(&self, sink: &mut Sink<'_>) {
        for list in ATTACHMENTS {
            for attached in self.context.field(list).or_default::<Vec<Raw<'_>>>() {
                let class = Class::Context(list, Role::Attached);
                match attached.field("text").text().filled() {
                    Some(text) => sink.context(text, class),
                    None => sink.record(attached.json(), class),
                }
            }
        }
        for image in self.images.or_default::<Vec<Raw<'_>>>() {
            sink.omitted(Omission::Image, image.bytes());
        }
    }

    fn report_reply(&self, text: &str, reader: &mut Reader<'_>, sink: &mut Sink<'_>) {
        if self.thinking.is_present() {
            reader.omitted(Omission::Reasoning, self.thinking.bytes(), sink);
        }
        reader.reply(text, sink);
        let field = |name| self.tool_former_data.field(name);
        if let Some(tool) = field("name").text().filled() {
            // The first is what the model wrote, and the second what the editor made of it.
            let arguments = [field("rawArgs").display(), field("params").display()];
            let mut parsed = arguments.iter().filter_map(|json| parse::<Raw<'_>>(json));
            let input = parsed.find(|it| !it.fields().is_empty()).unwrap_or_default();
            if let Some(ending) = ending(self.tool_former_data) {
                reader.call(tool, input, Some(ending), sink);
            } else {
                reader.running_call(tool, input, sink);
            }
        }
        if self.error_details.is_present() {
            let message = self.error_details.field("message").text();
            reader.failure(message.filled().unwrap_or(self.error_details.json()), sink);
        }
    }
}

/// How a call ended, unless it is still running.
fn ending(call: Raw<'_>) -> Option<Ending> {
    let stored = call.field("result").display();
    let result = parse::<Raw<'_>>(&stored).unwrap_or_default();
    let mut output = result.field("output").parse().unwrap_or_else(|| stored.clone());
    let is_refused = result.field("rejected").or_default::<bool>();
    let status = ["exitCodeV2", "exitCode"].iter().find_map(|it| result.field(it).parse::<i64>());
    let outcome = match &*call.field("status").text() {
        _ if is_refused => Outcome::Rejected,
        "completed" if status.is_some_and(|status| status != 0) => Outcome::Failed,
        "completed" if status.is_some() => Outcome::Succeeded,
        "completed" => Outcome::Unknown,
        "error" => Outcome::Failed,
        "cancelled" => Outcome::Stopped,
        _ => return None,
    };
    if output.is_empty() {
        output = call.field("error").display();
    }
    Some(Ending { output, outcome })
}
