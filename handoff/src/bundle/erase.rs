//! Carrying an erasure over to the bundles on disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, ErrorKind, Write};
use std::ops::ControlFlow::{Break, Continue};
use std::path::{Path, PathBuf};

use noloss_ledger::gate::Gate;
use noloss_ledger::{Head, Id, Ledger, Line, Mode, Order, Status, Thread, Unwanted};
use noloss_verifier::{Brief, RangeDigest};
use tempfile::NamedTempFile;

use super::envelope::sha256;
use super::verify::read_file;
use super::{BRIEF, ENVELOPE, Envelope, HANDOFFS, LEDGER, SEED, STAGING_PREFIX, verify_bundle};
use crate::error::{Error, Result};

/// Those that say whose bundle it is come last, so that a removal cut short can be finished.
const FILES: [&str; 4] = [SEED, BRIEF, LEDGER, ENVELOPE];

/// A folder that holds a bundle, or a part of one.
pub struct OnDisk {
    /// The folder.
    pub path: PathBuf,
    envelope: Option<Envelope>,
    /// The range that the ledger has for its handoff. One that a crash left behind has none.
    range: Option<Thread>,
}

impl OnDisk {
    /// The bundles in a project's private `folder`, and those that handoffs wrote elsewhere.
    pub fn all(ledger: &Ledger, folder: &Path) -> Result<Vec<Self>> {
        let mut own = entries(folder)?;
        own.retain(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
        });
        own.extend(entries(&folder.join(HANDOFFS))?);
        let mut paths = own.clone();
        ledger.gate_events_of_kind("outcome", |event| {
            if let Gate::Outcome(outcome) = event.body {
                paths.extend(outcome.bundle.and_then(|path| fs::canonicalize(path).ok()));
            }
        })?;
        let mut found = Vec::new();
        for path in paths {
            let sealed = read_file(&path, ENVELOPE).unwrap_or_default();
            let envelope = serde_json::from_str(&sealed).ok();
            let range =
                envelope.as_ref().map(|it| recorded_range(ledger, it)).transpose()?.flatten();
            // A recorded path may have been used for something else since.
            if range.is_some() || own.contains(&path) {
                found.push(Self { path, envelope, range });
            }
        }
        Ok(found)
    }

    /// Whether it was made from this thread.
    pub fn is_of(&self, ledger: &Ledger, thread: &Thread) -> Result<bool> {
        if let Some(range) = &self.range {
            return Ok(range.name == thread.name);
        }
        let mut first = None;
        ledger.lines(thread, Order::After(0), |line| {
            first = id_of(line);
            Ok::<_, Error>(Break(()))
        })?;
        let own = self.lines(LEDGER).ok().and_then(|mut lines| id_of(&lines.next()?.ok()?));
        let is_named = self.envelope.as_ref().is_none_or(|it| it.thread == thread.name);
        Ok(is_named && first.is_some() && own == first)
    }

    /// Whether any of its files holds the text.
    pub fn holds(&self, unwanted: &Unwanted) -> Result<bool> {
        let holds = |name| {
            for line in self.lines(name)? {
                if unwanted.is_in(&String::from_utf8_lossy(&line?)) {
                    return Ok(true);
                }
            }
            Ok(false)
        };
        for name in FILES {
            if unless_absent(holds(name)).map_err(self.failed())? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether the ledger's chain has been made anew within its range.
    pub fn is_outdated(&self) -> bool {
        self.envelope.as_ref().zip(self.range.as_ref()).is_some_and(|(it, now)| it.head != now.head)
    }

    /// Writes it anew from a ledger that is rid of the text, and tells whether that gave a clean
    /// bundle that verifies. One that was altered is left alone, since a new seal would hide that.
    pub fn rewrite(&self, ledger: &Ledger, unwanted: &Unwanted) -> Result<bool> {
        let (Some(envelope), Some(range)) = (&self.envelope, &self.range) else { return Ok(false) };
        let [sealed, brief, seed] =
            [ENVELOPE, BRIEF, SEED].map(|name| read_file(&self.path, name).unwrap_or_default());
        let is_intact = envelope.is_intact(&sealed)
            && sha256(&brief) == envelope.brief_sha256
            && sha256(&seed) == envelope.seed_sha256;
        let (true, Ok(brief)) = (is_intact, brief.parse::<Brief>()) else { return Ok(false) };

        let clean = |text: &str| unwanted.remove_from(text).into_owned();
        let (mut brief, seed) = (brief.map_text(clean), clean(&seed));
        let mut digest = RangeDigest::default();
        self.replace(LEDGER, |file| {
            ledger.lines(range, Order::After(0), |line| {
                digest.line(line);
                let written = file.write_all(line).and_then(|()| file.write_all(b"\n"));
                written.map(Continue).map_err(self.failed())
            })
        })?;
        brief.range = Some(digest.finish());
        let brief =
            serde_json::to_string_pretty(&brief).map_err(noloss_ledger::Error::from)? + "\n";
        let sealed = without_text(envelope.clone(), range.head, clean).sealed(&brief, &seed);
        let sealed = sealed.map_err(noloss_ledger::Error::from)?;
        for (name, text) in [(SEED, seed), (BRIEF, brief), (ENVELOPE, sealed)] {
            self.replace(name, |file| file.write_all(text.as_bytes()).map_err(self.failed()))?;
        }
        let passes = envelope.mode == Mode::Forced || verify_bundle(&self.path)?.ok;
        Ok(passes && !self.holds(unwanted)?)
    }

    /// Removes its files, and its folder unless the user keeps something else there.
    pub fn remove(&self) -> Result<()> {
        for name in FILES {
            unless_absent(fs::remove_file(self.path.join(name))).map_err(self.failed())?;
        }
        let _ = fs::remove_dir(&self.path);
        Ok(())
    }

    fn replace(&self, name: &str, write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
        let mut file = BufWriter::new(NamedTempFile::new_in(&self.path).map_err(self.failed())?);
        write(&mut file)?;
        let finish = || {
            let file = file.into_inner().map_err(io::IntoInnerError::into_error)?;
            file.as_file().sync_all()?;
            file.persist(self.path.join(name))?;
            Ok(())
        };
        finish().map_err(self.failed())
    }

    fn lines(&self, name: &str) -> io::Result<impl Iterator<Item = io::Result<Vec<u8>>>> {
        Ok(BufReader::new(File::open(self.path.join(name))?).split(b'\n'))
    }

    fn failed(&self) -> impl Fn(io::Error) -> Error {
        not_erased(&self.path)
    }
}

fn not_erased(path: &Path) -> impl Fn(io::Error) -> Error {
    move |cause| Error::NotErased { path: path.to_owned(), cause }
}

fn without_text(mut envelope: Envelope, head: Head, clean: impl Fn(&str) -> String) -> Envelope {
    let Envelope { phase, reason, role, writer, left_out, violations, .. } = &mut envelope;
    let texts = [phase, reason, role].into_iter().flatten().chain([writer]);
    let texts = texts.chain(left_out.iter_mut().map(|it| &mut it.what));
    for text in texts.chain(violations.iter_mut().map(|it| &mut it.detail)) {
        *text = clean(text);
    }
    Envelope { head, ..envelope }
}

/// A thread may have been taken in under another name than its bundles know, or under two.
fn recorded_range(ledger: &Ledger, envelope: &Envelope) -> Result<Option<Thread>> {
    let events = ledger.gate_events_about(&envelope.id.to_string())?;
    let accepted = events.into_iter().filter_map(|(thread, event)| match event.body {
        Gate::Outcome(outcome) if outcome.status == Status::Accepted => {
            Some((thread, outcome.head))
        }
        _ => None,
    });
    let own = accepted.max_by_key(|(thread, _)| *thread == envelope.thread);
    own.map(|(thread, head)| Ok(ledger.thread(&thread)?.up_to(head))).transpose()
}

fn id_of(line: &[u8]) -> Option<Id> {
    Line::read(line)?.id()
}

/// The folders in a folder.
fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let list = || fs::read_dir(folder.canonicalize()?)?.map(|it| Ok(it?.path())).collect();
    let mut paths: BTreeSet<PathBuf> = unless_absent(list()).map_err(not_erased(folder))?;
    paths.retain(|path| path.is_dir());
    Ok(paths)
}

fn unless_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|it| if it.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(it) })
}
