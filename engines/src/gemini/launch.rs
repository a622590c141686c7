//! How Gemini CLI takes a seed. Its interface refuses stdin, so a seed too large for an argument
//! is imported as a session.

use std::ffi::OsString;
use std::io::{self, Write};

use jiff::Timestamp;
use serde_json::json;
use tempfile::TempPath;

use crate::launch::plan::{self, Channel, Plan};
use crate::{Engine, LaunchError, Surface};

/// About the model's window. Past that, Gemini sends nothing and reports success.
const MAX_SEED_BYTES: usize = 4_000_000;

const PROMPT: &[&str] = &["-p", "--prompt"];

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    plan::has_option(args, PROMPT)
}

pub(crate) fn plan(
    seed: String,
    surface: Surface,
    args: Vec<OsString>,
) -> Result<Plan, LaunchError> {
    plan::check_size(Engine::Gemini, &seed, MAX_SEED_BYTES)?;
    if surface == Surface::Headless {
        return Ok(Plan { args: without_bare_prompt(args), channel: Channel::Stdin(seed) });
    }
    let (prompt, channel) = if plan::fits_an_argument(&seed) {
        (seed, Channel::Arguments)
    } else {
        (plan::carry_on(&seed), Channel::GeminiSession(seed))
    };
    Ok(Plan { args: ["-i".into(), prompt.into()].into_iter().chain(args).collect(), channel })
}

/// A user may write `-p` just to say "headless", but Gemini wants a text after it.
fn without_bare_prompt(mut args: Vec<OsString>) -> Vec<OsString> {
    let is_option = |arg: &OsString| arg.as_encoded_bytes().starts_with(b"-");
    if let Some(at) = args.iter().position(|arg| PROMPT.iter().any(|name| arg == name))
        && args.get(at + 1).is_none_or(is_option)
    {
        args.remove(at);
    }
    args
}

/// A private file for `--session-file`, whose one message is the seed. Gemini replaces the
/// session's id and project on import.
pub(crate) fn session_file(seed: &str) -> io::Result<TempPath> {
    let now = Timestamp::now();
    let header = json!({"sessionId": "seed", "projectHash": "seed", "kind": "main"});
    let id = format!("noloss-seed-{}", now.as_nanosecond());
    let message = json!({"id": id, "timestamp": now, "type": "user", "content": [{"text": seed}]});
    let mut file = tempfile::Builder::new().prefix("noloss-seed-").suffix(".jsonl").tempfile()?;
    file.write_all(format!("{header}\n{message}\n").as_bytes())?;
    Ok(file.into_temp_path())
}
