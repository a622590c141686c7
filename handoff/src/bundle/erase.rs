//! Carrying an erasure over to the bundles on disk.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Write};
use std::ops::ControlFlow::Break;
use std::path::{Path, PathBuf};

use noloss_ledger::{Head, Id, Ledger, Line, Location, Mode, Order, Thread, Unwanted};
use noloss_platform::{real_path, replace_private_file};

use super::envelope::pretty;
use super::stored::recorded_range;
use super::verify::{Files, read_file};
use super::write::write_range;
use super::{BRIEF, Bundle, ENVELOPE, Envelope, HANDOFFS, LEDGER, SEED, STAGING_PREFIX};
use crate::error::{Error, Result};
use crate::replay::digest_thread;

/// Those that say whose bundle it is come last, so that a removal cut short can be finished.
const FILES: [&str; 4] = [SEED, BRIEF, LEDGER, ENVELOPE];
/// The ledger that a bundle of format 1 is taken to be from, relative to the bundle.
const LEDGER_OF_FORMAT_1: &str = "../../ledger.db";

/// The bundles that a ledger knows of.
#[derive(Default)]
#[non_exhaustive]
pub struct Bundles {
    /// Those that it wrote, or that came with it when it was moved or copied.
    pub own: Vec<OnDisk>,
    /// Those of another ledger that still exists, such as the one that this is a copy of. An
    /// erasure leaves them alone.
    pub foreign: Vec<OnDisk>,
}

/// A folder that holds a bundle, or a part of one.
pub struct OnDisk {
    /// The folder.
    pub path: PathBuf,
    envelope: Option<Envelope>,
    /// The range that the ledger has for its handoff. One that a crash left behind has none.
    range: Option<Thread>,
}

impl Bundles {
    /// Those in a project's private `folder`, and those that were written elsewhere.
    pub fn find(ledger: &Ledger, folder: &Path) -> Result<Self> {
        let mut private = entries(folder)?;
        private.retain(|path| {
            path.file_name().is_some_and(|name| name.to_string_lossy().starts_with(STAGING_PREFIX))
        });
        private.extend(entries(&folder.join(HANDOFFS))?);
        let mut recorded = ledger.exports()?;
        ledger.each_outcome(|outcome| recorded.extend(outcome.bundle.map(PathBuf::from)))?;
        let mut paths = private.clone();
        paths.extend(recorded.iter().filter_map(|path| real_path(path).ok()));

        let mut found = Self::default();
        for path in paths {
            let (is_private, bundle) = (private.contains(&path), OnDisk::read(ledger, path)?);
            // A recorded path may have been used for something else since.
            if bundle.range.is_none() && !is_private {
                continue;
            }
            let writer = bundle.written_by(is_private);
            match writer.is_some_and(|it| it != *ledger.location() && it.may_exist()) {
                true => found.foreign.push(bundle),
                false => found.own.push(bundle),
            }
        }
        Ok(found)
    }
}

impl OnDisk {
    fn read(ledger: &Ledger, path: PathBuf) -> Result<Self> {
        let envelope: Option<Envelope> =
            read_file(&path, ENVELOPE).ok().and_then(|text| serde_json::from_str(&text).ok());
        let named = || path.file_name()?.to_str()?.parse().ok();
        let id = envelope.as_ref().map(|it| it.id).or_else(named);
        let thread = envelope.as_ref().map(|it| it.thread.as_str());
        let range = id.map(|id| recorded_range(ledger, id, thread)).transpose()?.flatten();
        Ok(Self { path, envelope, range })
    }

    /// The ledger that wrote it to where it is, as far as that can be told.
    fn written_by(&self, is_private: bool) -> Option<Location> {
        match &self.envelope {
            Some(envelope) if envelope.origin.is_some() => envelope.ledger_of(&self.path).cloned(),
            _ if is_private => None,
            _ => Some(Location::of_file(&self.path.join(LEDGER_OF_FORMAT_1))),
        }
    }

    /// Whether it was made from this thread.
    pub fn is_of(&self, ledger: &Ledger, thread: &Thread) -> Result<bool> {
        match (&self.range, &self.envelope) {
            (Some(range), _) => return Ok(range.name == thread.name),
            (None, Some(envelope)) if envelope.thread != thread.name => return Ok(false),
            (None, Some(envelope)) if envelope.origin.is_some() => return Ok(true),
            _ => {}
        }
        let mut first = None;
        ledger.lines(thread, Order::After(0), |line| {
            first = id_of(line);
            Ok::<_, Error>(Break(()))
        })?;
        let own = self.lines(LEDGER).ok().and_then(|mut lines| id_of(&lines.next()?.ok()?));
        Ok(first.is_some() && own == first)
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

    /// Whether an erasure has changed the hashes within its range.
    pub fn is_outdated(&self) -> bool {
        self.envelope.as_ref().zip(self.range.as_ref()).is_some_and(|(it, now)| it.head != now.head)
    }

    /// Rewrites it from a ledger that the text has been erased from, and tells whether that gave a
    /// clean bundle that verifies. One that was altered is left alone, since a new seal would hide that.
    pub fn rewrite(&self, ledger: &Ledger, unwanted: &Unwanted) -> Result<bool> {
        let intact = Files::read(&self.path).ok().filter(|files| files.changed.is_empty());
        let Some((Files { envelope, brief, seed, .. }, range)) = intact.zip(self.range.as_ref())
        else {
            return Ok(false);
        };
        let clean = |text: &str| unwanted.remove_from(text).into_owned();
        let (mut brief, seed) = (brief.map_text(clean), clean(&seed));
        brief.range = Some(digest_thread(ledger, range)?);
        if !envelope.range_in_ledger {
            self.replace(LEDGER, |file| write_range(ledger, range, file, self.failed()))?;
        }
        let is_forced = envelope.mode == Mode::Forced;
        let brief = pretty(&brief).map_err(noloss_ledger::Error::from)?;
        let sealed = without_text(envelope, range.head, clean).sealed(&brief, &seed);
        let sealed = sealed.map_err(noloss_ledger::Error::from)?;
        for (name, text) in [(SEED, seed), (BRIEF, brief), (ENVELOPE, sealed)] {
            self.replace(name, |file| file.write_all(text.as_bytes()).map_err(self.failed()))?;
        }
        let passes = is_forced || Bundle::open(&self.path)?.verify(Some(ledger))?.ok;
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

    fn replace(&self, name: &str, write: impl FnOnce(&mut File) -> Result<()>) -> Result<()> {
        replace_private_file(&self.path.join(name), self.failed(), write)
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

fn id_of(line: &[u8]) -> Option<Id> {
    Line::read(line)?.id()
}

/// The folders in a folder.
fn entries(folder: &Path) -> Result<BTreeSet<PathBuf>> {
    let list = || fs::read_dir(real_path(folder)?)?.map(|it| Ok(it?.path())).collect();
    let mut paths: BTreeSet<PathBuf> = unless_absent(list()).map_err(not_erased(folder))?;
    paths.retain(|path| path.is_dir());
    Ok(paths)
}

fn unless_absent<T: Default>(result: io::Result<T>) -> io::Result<T> {
    result.or_else(|it| if it.kind() == ErrorKind::NotFound { Ok(T::default()) } else { Err(it) })
}
