//! Everything that is printed goes through here.

use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anstyle::{AnsiColor, Style};
use indicatif::ProgressBar;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use noloss::Project;
use noloss::ledger::Id;
use noloss::verifier::quote::{excerpt, visible};
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;
use serde_json::json;

use crate::error::{Exit, Failure, Message, Result};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const HEADING: Style = Style::new().bold().underline();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// The commands in our hints that would otherwise take the current thread.
const ABOUT_ONE_THREAD: [&str; 3] = ["items", "log", "gate"];

pub(crate) struct Output {
    json: bool,
    coloured: bool,
    stdout: Mutex<BufWriter<io::Stdout>>,
    /// The first failure to write. Nothing is written after it.
    broken: Mutex<Option<io::Error>>,
    /// With `--json`, an error is alone on stderr, so remarks wait until there is none.
    remarks: Mutex<Vec<String>>,
    bar: Mutex<Option<ProgressBar>>,
    place: OnceLock<Place>,
}

/// Where the user is, for printing paths and commands that work from there.
struct Place {
    folder: PathBuf,
    program: String,
    thread: Option<String>,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        // Making the stream also has a Windows console take escape codes, if it can.
        let coloured = anstream::stdout().current_choice() == anstream::ColorChoice::AlwaysAnsi;
        let stdout = Mutex::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        let (broken, remarks, bar, place) = Default::default();
        Self { json, coloured, stdout, broken, remarks, bar, place }
    }

    /// Notes where the user is, and how they named the ledger.
    pub(crate) fn locate(&self, project: &Project, db: Option<&str>) {
        let from_variable = project.environment().text("NOLOSS_DB");
        let program = match db.filter(|db| !db.is_empty() && Some(*db) != from_variable) {
            // A URL may hold a password.
            Some(_) if project.ledger_file().is_none() => "noloss --db URL".to_owned(),
            Some(db) => safe(&format!("noloss --db {}", shlex::try_quote(db).unwrap_or_default())),
            None => "noloss".to_owned(),
        };
        let thread = project.named_thread().map(str::to_owned);
        let _ = self.place.set(Place { folder: project.folder().to_owned(), program, thread });
    }

    /// `noloss`, as the user must type it to reach this ledger again.
    pub(crate) fn program(&self) -> &str {
        self.place.get().map_or("noloss", |place| &place.program)
    }

    /// Our own sentence, with each `` `noloss …` `` in it reaching this ledger and the named thread.
    pub(crate) fn runnable(&self, text: &str) -> String {
        let Some(Place { program, thread, .. }) = self.place.get() else { return text.to_owned() };
        let mut parts = text.split("`noloss ");
        let before = parts.next().unwrap_or_default().to_owned();
        parts.fold(before, |text, rest| {
            let command = rest.split([' ', '`']).next().unwrap_or_default();
            match thread.as_ref().filter(|_| ABOUT_ONE_THREAD.contains(&command)) {
                // It has its flags already.
                _ if command.starts_with('-') => format!("{text}`noloss {rest}"),
                Some(thread) => format!("{text}`{program} --thread {thread} {rest}"),
                None => format!("{text}`{program} {rest}"),
            }
        })
    }

    /// A path as the user would type it from here.
    pub(crate) fn shown(&self, path: &Path) -> String {
        let inside = self.place.get().and_then(|place| path.strip_prefix(&place.folder).ok());
        safe(&inside.unwrap_or(path).display().to_string())
    }

    /// The progress bar that is on the screen, if one is.
    pub(crate) fn bar(&self) -> MutexGuard<'_, Option<ProgressBar>> {
        self.bar.lock()
    }

    pub(crate) fn is_json(&self) -> bool {
        self.json
    }

    /// For output that has no JSON form, since `--json` promises JSON alone.
    pub(crate) fn refuse_json(&self, what: &str) -> Result<()> {
        match self.json {
            true => {
                Err(Failure::new("usage", format!("{what} has no JSON form; leave out --json")))
            }
            false => Ok(()),
        }
    }

    /// Whether a person is there to be asked something.
    pub(crate) fn is_interactive(&self) -> bool {
        !self.json && io::stdin().is_terminal() && io::stdout().is_terminal()
    }

    /// Prints `value` with `--json`, and otherwise whatever `readable` says.
    pub(crate) fn report<T: Serialize + ?Sized>(&self, value: &T, readable: impl FnOnce(&T)) {
        if self.json { self.json(value) } else { readable(value) }
    }

    pub(crate) fn json(&self, value: &(impl Serialize + ?Sized)) {
        let _ = self.write(|stdout| {
            serde_json::to_writer(&mut *stdout, value)?;
            stdout.write_all(b"\n")
        });
    }

    /// One element of a JSON array that is streamed.
    pub(crate) fn json_after(&self, separator: &str, value: &impl Serialize) -> ControlFlow<()> {
        self.write(|stdout| {
            stdout.write_all(separator.as_bytes())?;
            Ok(serde_json::to_writer(stdout, value)?)
        })
    }

    /// JSON that people read and edit too.
    pub(crate) fn pretty_json(&self, value: &impl Serialize) {
        let _ = self.write(|stdout| writeln!(stdout, "{}", serde_json::to_string_pretty(value)?));
    }

    /// A line for a person. Others' text in it must have been through [`safe`] or `excerpt`.
    pub(crate) fn say(&self, line: impl Display) {
        let line = line.to_string();
        let _ = self.write(|stdout| match self.coloured {
            true => writeln!(stdout, "{line}"),
            false => writeln!(stdout, "{}", anstream::adapter::strip_str(&line)),
        });
    }

    /// Exact bytes. It breaks once nobody is reading.
    pub(crate) fn bytes(&self, parts: &[&[u8]]) -> ControlFlow<()> {
        self.write(|stdout| parts.iter().try_for_each(|part| stdout.write_all(part)))
    }

    /// A stored text: exact in a pipe, and unable to drive a terminal.
    pub(crate) fn text(&self, text: &str) -> ControlFlow<()> {
        let end: &[u8] = if text.ends_with('\n') { b"" } else { b"\n" };
        match io::stdout().is_terminal() {
            true => self.bytes(&[safe(text).as_bytes(), end]),
            false => self.bytes(&[text.as_bytes(), end]),
        }
    }

    /// Something beside the result, on stderr.
    pub(crate) fn remark(&self, text: impl Display) {
        self.remark_after_result(text);
        if !self.json {
            self.flush();
        }
    }

    /// The same about a result that has yet to be printed.
    pub(crate) fn remark_after_result(&self, text: impl Display) {
        self.remarks.lock().push(safe(&self.runnable(&text.to_string())));
    }

    pub(crate) fn flush(&self) {
        let _ = self.write(Write::flush);
        for remark in std::mem::take(&mut *self.remarks.lock()) {
            let _ = writeln!(io::stderr(), "{remark}");
        }
    }

    /// Prints the failure, if there is one, and gives the exit status. A closed pipe is no failure.
    pub(crate) fn finish(&self, result: Result<Exit, Message>) -> Exit {
        let _ = self.write(Write::flush);
        let unwritten =
            self.broken.lock().as_ref().filter(|error| error.kind() != ErrorKind::BrokenPipe).map(
                |error| {
                    Message::new(
                        "io",
                        format!("the output can't be written ({error}); check where it is sent"),
                    )
                },
            );
        let mut failure = match (result, unwritten) {
            (Ok(exit), None) => {
                self.flush();
                return exit;
            }
            (Err(failure), _) | (_, Some(failure)) => failure,
        };
        failure.message = self.runnable(&failure.message);
        let _ = match self.json {
            true => writeln!(io::stderr(), "{}", json!({ "error": failure })),
            false => writeln!(anstream::stderr(), "{BAD}error:{BAD:#} {}", safe(&failure.message)),
        };
        Exit::Failed
    }

    fn write(
        &self,
        write: impl FnOnce(&mut BufWriter<io::Stdout>) -> io::Result<()>,
    ) -> ControlFlow<()> {
        let mut broken = self.broken.lock();
        if broken.is_none() {
            *broken = write(&mut self.stdout.lock()).err();
        }
        if broken.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// The end of an id: short enough to type, and every command takes it.
pub(crate) fn short(id: Id) -> String {
    const CHARS: usize = 6;
    id.to_string().split_off(Id::LEN - CHARS)
}

/// The end of a conversation's id, which `--session` takes too.
pub(crate) fn short_session(session: &str) -> String {
    const CHARS: usize = 8;
    excerpt(session.get(session.len().saturating_sub(CHARS)..).unwrap_or(session), CHARS)
}

/// Others' text, with its control characters made visible.
pub(crate) fn safe(text: &str) -> String {
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// To the minute, in the user's time zone.
pub(crate) fn local_time(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}
