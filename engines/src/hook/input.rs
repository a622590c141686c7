//! What an engine writes to a hook's stdin.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use super::HookEvent;
use crate::reading::json::mend;
use crate::reading::log::describe;

/// A hook's input: a JSON object, whose fields are parsed only when asked for.
#[derive(Clone, Debug)]
pub struct HookInput {
    event_name: String,
    fields: Arc<BTreeMap<String, Box<RawValue>>>,
}

/// A hook's input or command line is not that of any engine.
#[derive(Debug, thiserror::Error)]
#[error("the hook's input is not an engine's ({0})")]
pub struct NotAHookCall(pub(super) String);

impl HookInput {
    /// `event_name` is for an engine whose input doesn't name the event.
    pub(super) fn parse(json: &str, event_name: Option<&str>) -> Result<Self, NotAHookCall> {
        let fields =
            serde_json::from_str(&mend(json)).map_err(|error| NotAHookCall(describe(&error)))?;
        let input = Self { event_name: String::new(), fields: Arc::new(fields) };
        let event_name = event_name.map(str::to_owned).or_else(|| input.get("hook_event_name"));
        let event_name = event_name.ok_or_else(|| NotAHookCall("it names no event".to_owned()))?;
        Ok(Self { event_name, ..input })
    }

    /// The engine's name for the event.
    pub fn event_name(&self) -> &str {
        &self.event_name
    }

    /// What the event means, for an engine that uses the names `SessionStart`, `UserPromptSubmit`
    /// and `PreCompact`.
    pub fn common_event(&self) -> HookEvent {
        match (self.event_name(), self.get::<String>("source").as_deref()) {
            ("SessionStart", Some("compact")) => HookEvent::Compacted,
            ("SessionStart", Some("resume")) => HookEvent::Resumed,
            ("PreCompact", _) => HookEvent::Compacting,
            ("UserPromptSubmit", _) => HookEvent::BeforeRequest,
            _ => HookEvent::Progress,
        }
    }

    /// A field, if it is there and has this type.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        serde_json::from_str(self.fields.get(name)?.get()).ok()
    }

    /// The file that `transcript_path` names.
    pub fn transcript(&self) -> Option<PathBuf> {
        self.get("transcript_path").filter(|path: &PathBuf| !path.as_os_str().is_empty())
    }
}
