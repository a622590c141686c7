//! Everything that is printed goes through here.

use std::cell::RefCell;
use std::fmt::Display;
use std::io::{self, BufWriter, ErrorKind, IsTerminal, Write};
use std::ops::ControlFlow;

use anstyle::{AnsiColor, Style};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use noloss_verifier::quote::visible;
use serde::Serialize;
use serde_json::json;

use crate::error::{Exit, Failure, Result};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const HEADING: Style = Style::new().bold().underline();
pub(crate) const GOOD: Style = AnsiColor::Green.on_default().bold();
pub(crate) const BAD: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();

pub(crate) struct Output {
    json: bool,
    coloured: bool,
    stdout: RefCell<BufWriter<io::Stdout>>,
    /// The first failure to write. Nothing is written after it.
    broken: RefCell<Option<io::Error>>,
    /// With `--json`, an error is alone on stderr, so remarks wait until there is none.
    remarks: RefCell<Vec<String>>,
}

impl Output {
    pub(crate) fn new(json: bool) -> Self {
        let coloured = anstream::AutoStream::choice(&io::stdout()) != anstream::ColorChoice::Never;
        let stdout = RefCell::new(BufWriter::with_capacity(64 << 10, io::stdout()));
        Self { json, coloured, stdout, broken: RefCell::default(), remarks: RefCell::default() }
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
        self.remarks.borrow_mut().push(safe(&text.to_string()));
        if !self.json {
            self.flush();
        }
    }

    pub(crate) fn flush(&self) {
        let _ = self.write(Write::flush);
        for remark in self.remarks.take() {
            let _ = writeln!(io::stderr(), "{remark}");
        }
    }

    /// Prints the failure, if there is one, and gives the exit status. A closed pipe is no failure.
    pub(crate) fn finish(&self, result: Result<Exit>) -> Exit {
        let _ = self.write(Write::flush);
        let unwritten = self
            .broken
            .borrow()
            .as_ref()
            .filter(|error| error.kind() != ErrorKind::BrokenPipe)
            .map(|error| {
                Failure::new(
                    "io",
                    format!("the output can't be written ({error}); check where it is sent"),
                )
            });
        let failure = match (result, unwritten) {
            (Ok(exit), None) => {
                self.flush();
                return exit;
            }
            (Err(failure), _) | (_, Some(failure)) => failure,
        };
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
        let mut broken = self.broken.borrow_mut();
        if broken.is_none() {
            *broken = write(&mut self.stdout.borrow_mut()).err();
        }
        if broken.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    }
}

/// Others' text, with its control characters made visible.
pub(crate) fn safe(text: &str) -> String {
    text.replace("\r\n", "\n").chars().map(visible).collect()
}

/// To the minute, in the user's time zone.
pub(crate) fn local_time(at: Timestamp) -> String {
    at.to_zoned_datetime(TimeZone::system()).strftime("%Y-%m-%d %H:%M").to_string()
}
