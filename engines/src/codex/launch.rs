//! How Codex takes a seed. Its interface refuses stdin, so a seed too large for an argument goes
//! into a new thread through `codex app-server`, and the interface resumes that thread.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::launch::plan::{self, Channel, Plan};
use crate::{Engine, Environment, LaunchError, Surface};

const MAX_SEED_BYTES: usize = 1 << 20;
pub(crate) const CARRY_ON: &str = "The message above is the whole seed. Carry on from it.";
const SERVER_TIMEOUT: Duration = Duration::from_secs(60);

pub(crate) fn is_headless(args: &[OsString]) -> bool {
    let valued = ["-p", "--profile", "-m", "--model", "-C", "--cd", "--add-dir"];
    plan::has_subcommand(args, &["exec", "e"], &valued)
}

pub(crate) fn plan(
    seed: String,
    surface: Surface,
    mut args: Vec<OsString>,
) -> Result<Plan, LaunchError> {
    plan::check_size(Engine::Codex, &seed, MAX_SEED_BYTES)?;
    if surface == Surface::Headless {
        // With no `-`, `exec` reads stdin whether or not the user gave a prompt as well.
        return Ok(Plan { args, channel: Channel::Stdin(seed) });
    }
    let (prompt, channel) = if plan::fits_an_argument(&seed) {
        (seed, Channel::Arguments)
    } else {
        (plan::between_markers(&seed, CARRY_ON), Channel::CodexThread(seed))
    };
    args.extend(["--".into(), prompt.into()]);
    Ok(Plan { args, channel })
}

/// Arguments that keep the interface off the shared server, which goes on with a turn after the
/// interface has gone. Versions with no such server refuse the flag, but ignore the setting.
pub(crate) fn without_server(environment: &Environment) -> Vec<OsString> {
    match super::find::home(environment) {
        Some(home) if home.join("app-server-control").exists() => vec!["--no-daemon".into()],
        _ => vec!["-c".into(), "features.daemon_auto_start=false".into()],
    }
}

/// Stores a new thread whose one message is `seed`, and returns its id. No model is called.
pub(crate) fn open_thread(mut codex: Command, seed: &str) -> io::Result<String> {
    codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = codex.spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (requests, responses) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let server = Server { requests, responses: BufReader::new(responses) };
    let (seed, (sender, receiver)) = (seed.to_owned(), mpsc::channel());
    thread::Builder::new().spawn(move || sender.send(server.store(&seed)))?;
    let stored = receiver.recv_timeout(SERVER_TIMEOUT).map_err(io::Error::other).flatten();
    if stored.is_err() {
        // npm's launcher passes this signal on, as it can't a kill.
        let _ = kill_process(Pid::from_child(&child), Signal::TERM);
    }
    child.wait()?;
    stored.map_err(|error| {
        io::Error::other(format!(
            "a seed this large needs `codex app-server`, which failed ({error}); upgrade Codex, \
             or launch it headless"
        ))
    })
}

/// A JSON-RPC session with `codex app-server`.
struct Server {
    requests: ChildStdin,
    responses: BufReader<ChildStdout>,
}

#[derive(Deserialize)]
struct Response {
    id: String,
    #[serde(default)]
    result: Value,
    error: Option<Refusal>,
}

#[derive(Deserialize)]
struct Refusal {
    message: String,
}

impl Server {
    fn store(mut self, seed: &str) -> io::Result<String> {
        let client = json!({"name": "noloss", "version": env!("CARGO_PKG_VERSION")});
        self.call("initialize", json!({"clientInfo": client}))?;
        let started = self.call("thread/start", json!({}))?;
        let thread = started["thread"]["id"].as_str();
        let thread = thread.ok_or_else(|| io::Error::other("it named no thread"))?;
        let content = json!([{"type": "input_text", "text": seed}]);
        let message = json!({"type": "message", "role": "user", "content": content});
        self.call("thread/inject_items", json!({"threadId": thread, "items": [message]}))?;
        // The server has written the thread out once it has closed its end too.
        drop(self.requests);
        io::copy(&mut self.responses, &mut io::sink())?;
        Ok(thread.to_owned())
    }

    /// Each method is called once, so its name serves as the request's id.
    fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        let request = json!({"id": method, "method": method, "params": params});
        self.requests.write_all(format!("{request}\n").as_bytes())?;
        for line in (&mut self.responses).lines() {
            if let Ok(Response { id, result, error }) = serde_json::from_str(&line?)
                && id == method
            {
                return error.map_or(Ok(result), |error| Err(io::Error::other(error.message)));
            }
        }
        Err(io::Error::other(format!("it exited without answering `{method}`")))
    }
}
