//! What the engines have in common when they are asked as models.

use std::fs;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub(crate) use super::child::{Job, Output};
use super::{ModelError, Reply, Request};
use crate::{Engine, Environment, claude, codex, gemini, opencode, program};

/// Stands in for an engine's own system prompt, which is long and all about tools.
pub(crate) const SYSTEM_PROMPT: &str =
    "Answer the request from its text alone, with the JSON that it asks for and nothing else.";

/// An empty private folder for an engine to run in, removed afterwards. Away from the project, the
/// engine loads none of its hooks, servers or instructions.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    fn new() -> Result<Self, ModelError> {
        program::private_folder().map(Self).map_err(Self::unusable)
    }

    pub(crate) fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file, and the folders above it.
    pub(crate) fn write(&self, name: &str, content: &str) -> Result<PathBuf, ModelError> {
        let path = self.path().join(name);
        let folder = path.parent().unwrap_or(self.path());
        fs::create_dir_all(folder)
            .and_then(|()| fs::write(&path, content))
            .map_err(Self::unusable)?;
        Ok(path)
    }

    pub(crate) fn unusable(error: std::io::Error) -> ModelError {
        ModelError::failed(format!("could not prepare a temporary folder: {error}; check TMPDIR"))
    }
}

pub(super) async fn ask(
    engine: Engine,
    request: &Request,
    environment: &Environment,
) -> Result<Reply, ModelError> {
    let scratch = Scratch::new()?;
    let job = Job::new(engine.name(), scratch.path(), environment)?;
    match engine {
        Engine::Claude => claude::ask::ask(job, request).await,
        Engine::Codex => codex::ask::ask(job, request, &scratch, environment).await,
        Engine::Gemini => gemini::ask::ask(job, request, &scratch, environment).await,
        Engine::Opencode => opencode::ask::ask(job, request, environment).await,
    }
}

/// The prompt as the engine's first message: under a heading, so that it can't begin with a
/// command, and escaped, so that it attaches nothing.
pub(crate) fn inert_prompt(engine: Engine, request: &Request) -> String {
    engine.escaping().apply_with_legend(&format!("Request.\n\n{}", request.prompt()))
}

/// The lines of stdout that are events of a known shape.
pub(crate) fn events<T: DeserializeOwned>(output: &Output) -> impl Iterator<Item = T> {
    output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok())
}

/// Whether an error message that comes with no code is about a rate or usage limit.
pub(crate) fn tells_of_limit(message: &str) -> bool {
    let message = message.to_lowercase();
    let signs = ["usage limit", "rate limit", "too many requests", "quota", "resource_exhausted"];
    signs.iter().any(|sign| message.contains(sign))
}

pub(crate) fn micro_usd(dollars: f64) -> u64 {
    (dollars * 1e6).round() as u64
}
