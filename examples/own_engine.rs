//! Teaches noloss an engine of its own, and hands off from it:
//! `cargo run --example own_engine -- CHAT`.
//!
//! The engine keeps a chat as text: a heading, then one `me: …` or `bot: …` on each line.

#![expect(clippy::print_stdout, reason = "a program prints its result")]

use std::fs;
use std::path::Path;

use noloss::engines::reading::Sink;
use noloss::engines::{Conversation, Cursor, Engine, ReadError, Spec, Transcripts, Via};
use noloss::{HandoffRequest, Project};

const SPEC: Spec = Spec::new("plainchat", "Plain Chat");
const HEADING: &str = "# Plain Chat";

struct PlainChat;

impl Engine for PlainChat {
    fn spec(&self) -> &Spec {
        &SPEC
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}

impl Transcripts for PlainChat {
    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        let is_own = fs::read(path).map_err(ReadError::io(path))?.starts_with(HEADING.as_bytes());
        let session = path.file_stem().unwrap_or_default().to_string_lossy();
        is_own.then(|| Conversation::in_file(Self, &session, path)).transpose()
    }

    /// Reads from the start each time. noloss knows each entry again by its key, and adds it once.
    fn read(&self, _: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        let Conversation { path, session, .. } = sink.conversation;
        let chat = fs::read_to_string(path).map_err(ReadError::io(path))?;
        for (number, line) in chat.lines().enumerate().skip(1) {
            sink.begin(&[session, &number.to_string()], None);
            match line.split_once(": ") {
                Some(("me", words)) => _ = sink.user(words, Via::Prompt),
                Some(("bot", words)) => sink.assistant(words),
                // A reader never drops what it doesn't know: the seed counts it as left out.
                _ => sink.unknown_record("line", line),
            }
        }
        Ok(Cursor::default())
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let chat = std::env::args().nth(1).ok_or("give a chat's path")?;
    let project =
        Project::builder(".").environment(std::env::vars_os()).engine(PlainChat).open()?;
    let handoff = project.handoff(HandoffRequest::to("codex").from_file(chat))?;
    println!("{}", project.seed(handoff.id)?);
    Ok(())
}
