//! `noloss.toml`.

mod run;

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use noloss_ledger::Caps;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::text;
pub(crate) use run::RunSettings;
pub use run::Share;

/// The settings file's name, at a project's root.
pub const FILE: &str = "noloss.toml";
/// The `topic` of the items that come from it.
pub const TOPIC: &str = "settings";

/// A project's settings.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Hard rules, which become R9 items of every thread.
    pub(crate) constraints: Vec<String>,
    /// Acceptance criteria, which do too.
    pub(crate) acceptance: Vec<String>,
    /// The project's name in a shared database.
    pub(crate) project: Option<String>,
    /// For each engine, the homes of more accounts, in which conversations are looked for too.
    pub(crate) homes: Guarded<BTreeMap<String, Vec<PathBuf>>>,
    pub(crate) budget: Budget,
    pub(crate) handoff: Handoff,
    pub(crate) run: RunSettings,
    pub(crate) endpoint: Endpoint,
    pub(crate) redaction: Redaction,
    /// The engine that plays each role.
    pub(crate) roles: BTreeMap<String, String>,
    /// The numbers and switches of the review gates.
    pub(crate) defaults: noloss_review::Settings,
    pub(crate) judges: Judges,
    pub(crate) asks: Asks,
    /// The command that `gate score` runs for each kind of file, by extension or whole name.
    pub(crate) checks: Guarded<BTreeMap<String, String>>,
    /// The file's text, if there is a file.
    #[serde(skip)]
    pub(crate) text: Option<String>,
}

/// The most that a thread is meant to spend.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Budget {
    /// Responses of a model.
    turns: Option<u64>,
    /// Input and output tokens together.
    tokens: Option<u64>,
    /// US dollars.
    usd: Option<Dollars>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
struct Dollars {
    micro: u64,
}

impl TryFrom<f64> for Dollars {
    type Error = &'static str;

    fn try_from(usd: f64) -> Result<Self, Self::Error> {
        let valid = usd.is_finite() && usd >= 0.0;
        valid
            .then(|| Self { micro: (usd * 1e6).round() as u64 })
            .ok_or("expected dollars, zero or more")
    }
}

impl Budget {
    pub(crate) fn caps(&self) -> Caps {
        Caps::new(self.turns, self.tokens, self.usd.map(|usd| usd.micro))
    }
}

/// Defaults for the flags of `noloss handoff`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Handoff {
    /// Models that may draft the brief, in order.
    pub(crate) writers: Guarded<Vec<String>>,
    /// A model that proposes more items.
    pub(crate) extractor: Guarded<String>,
    /// Seconds that a model may take.
    pub(crate) writer_timeout: Option<u64>,
    /// The seed's budget.
    pub(crate) max_bytes: Option<usize>,
    /// The most that a successor can take.
    pub(crate) window_bytes: Option<usize>,
    /// How much of the conversation a writer is shown.
    pub(crate) writer_window_bytes: Option<usize>,
}

/// Defaults for the flags of `noloss gate`.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Judges {
    /// The model that judges records and criteria.
    pub(crate) judge: Guarded<String>,
    /// The model that says whether failed work is retried.
    pub(crate) failure_judge: Guarded<String>,
    /// How many requests a judge is given at once.
    pub(crate) concurrency: Option<NonZeroUsize>,
    /// Seconds that a judge may take over one answer.
    pub(crate) timeout: Option<u64>,
    /// Seconds that a check may take.
    pub(crate) check_timeout: Option<u64>,
}

/// How a person hears that something waits for them.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Asks {
    /// A command line to run for each new ask, which it gets as JSON on stdin.
    pub(crate) command: Guarded<String>,
    /// Seconds that the command may take.
    pub(crate) timeout: Option<u64>,
}

/// What an OpenAI-compatible endpoint is asked with.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Endpoint {
    /// The model's name. NOLOSS_MODEL overrides it.
    pub(crate) model: Option<String>,
    /// The environment variable that holds the key, if NOLOSS_API_KEY is not set.
    pub(crate) key_env: Guarded<String>,
}

/// What redaction leaves alone.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Redaction {
    /// Exact strings that only look like secrets.
    pub(crate) allow: Vec<String>,
}

/// A setting that runs a command, names an endpoint or reads a key, and so needs the user's trust.
#[derive(Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct Guarded<T>(Option<T>);

impl<T> Default for Guarded<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<T> Guarded<T> {
    pub(crate) fn is_set(&self) -> bool {
        self.0.is_some()
    }

    /// The value, if it is set. If it is set in a file that is not trusted, an error names `key`.
    pub(crate) fn get(
        &self,
        key: &'static str,
        is_trusted: impl FnOnce() -> bool,
    ) -> Result<Option<&T>> {
        match &self.0 {
            Some(_) if !is_trusted() => Err(Error::UntrustedSetting(key)),
            value => Ok(value.as_ref()),
        }
    }
}

impl Settings {
    pub(crate) fn of(root: &Path) -> Result<Self> {
        let path = root.join(FILE);
        if !path.exists() {
            return Ok(Self::default());
        }
        let text = text::read_file(&path, text::MAX_FILE_BYTES)?.replace("\r\n", "\n");
        let settings: Self = toml::from_str(&text).map_err(|error| {
            let line = 1 + text
                .bytes()
                .take(error.span().map_or(0, |span| span.start))
                .filter(|&byte| byte == b'\n')
                .count();
            Error::Settings { path: path.clone(), line, cause: error.message().to_owned() }
        })?;
        Ok(Self { text: Some(text), ..settings })
    }

    /// Whether they hold constraints, criteria or caps, which enter every thread.
    pub(crate) fn has_terms(&self) -> bool {
        !(self.constraints.is_empty()
            && self.acceptance.is_empty()
            && self.budget.caps().is_empty())
    }

    pub(crate) fn has_term(&self, text: &str) -> bool {
        self.constraints.iter().chain(&self.acceptance).any(|term| term == text)
    }
}
