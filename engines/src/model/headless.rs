//! What the engines have in common when they are asked as models.

use std::fs;
use std::path::{Path, PathBuf};

use noloss_platform::{private_temp_folder, temp_folder};
use serde::de::DeserializeOwned;
use tempfile::TempDir;

pub(crate) use super::child::{Job, Output};
use super::{ModelError, Request};
use crate::{Environment, Escaping, Spec};

/// Stands in for an engine's own system prompt, which is long and all about tools.
pub(crate) const SYSTEM_PROMPT: &str =
    "Answer the request from its text alone, with the JSON that it asks for and nothing else.";

/// An empty private folder for an engine to run in, removed afterwards. Away from the project, the
/// engine loads none of its hooks, servers or instructions.
pub(crate) struct Scratch(TempDir);

impl Scratch {
    fn new(environment: &Environment) -> Result<Self, ModelError> {
        private_temp_folder(&temp_folder(environment), "noloss-").map(Self).map_err(Self::unusable)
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

/// The engine's program, ready to run in a folder of its own. Keep the folder until it has run.
pub(crate) fn job(engine: &Spec, environment: &Environment) -> Result<(Job, Scratch), ModelError> {
    let scratch = Scratch::new(environment)?;
    let missing = || ModelError::Missing { program: engine.program_name().to_owned() };
    let program = engine.program(scratch.path(), environment).ok_or_else(missing)?;
    Ok((Job::of(&program, scratch.path(), environment), scratch))
}

/// The prompt as the engine's first message: under a heading, so that it can't begin with a
/// command, and escaped, so that it attaches nothing.
pub(crate) fn inert_prompt(escaping: Escaping, request: &Request) -> String {
    escaping.apply_with_legend(&format!("Request.\n\n{}", request.prompt()))
}

/// The lines of stdout that are events of a known shape.
pub(crate) fn events<T: DeserializeOwned>(output: &Output) -> impl Iterator<Item = T> {
    output.stdout.lines().filter_map(|line| serde_json::from_str(line).ok())
}

pub(crate) fn micro_usd(dollars: f64) -> u64 {
    (dollars * 1e6).round() as u64
}
