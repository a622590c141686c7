//! How Codex takes a seed: headless on stdin. Its interface refuses stdin, so the seed goes into a
//! thread through `codex app-server`, and the interface resumes that thread.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use noloss_platform::{end_process_tree, files_being_written};
use serde::Deserialize;
use serde_json::{Value, json};

use super::Codex;
use super::find::{ids, meta};
use crate::launch::args::has_subcommand;
use crate::{Environment, Escaping, Launcher, Placeholder, Start, Surface};

const SERVER_TIMEOUT: Duration = Duration::from_secs(60);
const SERVER_GRACE: Duration = Duration::from_secs(5);

impl Launcher for Codex {
    fn command(&self, start: &Start<'_>) -> io::Result<Command> {
        let mut command = start.command();
        if start.surface == Surface::Headless {
            command.args((!self.is_headless(start.args)).then_some("exec")).args(start.args);
            // With no `-`, `exec` reads stdin whether or not the user gave a prompt as well.
            if let Some(thread) = start.resume {
                command.args(["resume", thread]).args(start.seed.map(|_| "-"));
            }
            start.seed_on_stdin(&mut command)?;
            return Ok(command);
        }
        let stored =
            start.seed.map(|seed| store_seed(start.command(), seed, start.resume)).transpose()?;
        command
            .args(stored.as_deref().or(start.resume).iter().flat_map(|thread| ["resume", thread]));
        // The shared server may hold an earlier thread in memory, as it was before the seed.
        if start.self_contained || start.resume.is_some() {
            command.args(without_server(start.environment));
        }
        let prompt = start.placeholder(Placeholder::CarryOn);
        command.args(start.args).args(prompt.iter().flat_map(|prompt| ["--", prompt]));
        Ok(command)
    }

    fn can_resume(&self) -> bool {
        true
    }

    fn is_headless(&self, args: &[OsString]) -> bool {
        let valued = ["-p", "--profile", "-m", "--model", "-C", "--cd", "--add-dir"];
        has_subcommand(args, &["exec", "e"], &valued)
    }

    fn escaping(&self) -> Escaping {
        Escaping::DollarSign
    }

    fn max_seed_bytes(&self) -> usize {
        1 << 20
    }

    /// It keeps a thread's rollout open, also once the user has moved on to another.
    fn session_of(&self, process: u32, _: &Environment) -> Option<String> {
        let rollouts = files_being_written(process).into_iter().filter(|path| {
            ids(path).is_some() && meta(path).ok().flatten().is_some_and(|it| !it.is_sub_agent())
        });
        let latest =
            rollouts.max_by_key(|path| path.metadata().and_then(|it| it.modified()).ok())?;
        ids(&latest).map(|(thread, _)| thread.to_owned())
    }
}

/// Arguments that keep the interface off the shared server, which goes on with a turn after the
/// interface has gone. Versions with no such server refuse the flag, but ignore the setting.
fn without_server(environment: &Environment) -> Vec<OsString> {
    match super::find::home(environment) {
        Some(home) if home.join("app-server-control").exists() => vec!["--no-daemon".into()],
        _ => vec!["-c".into(), "features.daemon_auto_start=false".into()],
    }
}

/// Adds `seed` to a thread, or to a new one, and returns that thread's id. No model is called.
fn store_seed(mut codex: Command, seed: &str, thread: Option<&str>) -> io::Result<String> {
    codex.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = codex.spawn()?;
    let pipes = child.stdin.take().zip(child.stdout.take());
    let (requests, responses) = pipes.ok_or(io::ErrorKind::BrokenPipe)?;
    let server = Server { requests, responses: BufReader::new(responses) };
    let (seed, thread) = (seed.to_owned(), thread.map(str::to_owned));
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(server.store(&seed, thread)))?;
    let stored = receiver.recv_timeout(SERVER_TIMEOUT).map_err(io::Error::other).flatten();
    if stored.is_ok() { child.wait() } else { end_process_tree(&mut child, SERVER_GRACE) }?;
    stored.map_err(|error| {
        io::Error::other(format!(
            "its interface takes a seed through `codex app-server`, which failed ({error}); upgrade Codex, \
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
    fn store(mut self, seed: &str, thread: Option<String>) -> io::Result<String> {
        let client = json!({"name": "noloss", "version": env!("CARGO_PKG_VERSION")});
        self.call("initialize", json!({"clientInfo": client}))?;
        let started = match thread {
            Some(id) => self.call("thread/resume", json!({"threadId": id, "excludeTurns": true})),
            None => self.call("thread/start", json!({})),
        }?;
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
