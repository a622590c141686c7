//! One thread of a project's ledger.

use std::collections::HashMap;
use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use noloss::ledger::{By, Id};
use noloss::{Author, HandoffRequest, ImportRequest, Note, Project, Shown, Source, Which, Within};
use pyo3::prelude::*;

use crate::error::{detached, invalid, json};
use crate::history::History;
use crate::writer::Writer;

#[pyclass(frozen, module = "noloss._native")]
pub(crate) struct Thread(Project);

/// `noloss.Options`.
#[derive(FromPyObject)]
struct Options {
    max_bytes: Option<usize>,
    window_bytes: Option<usize>,
    writer_timeout: Option<f64>,
    phase: Option<String>,
    git_state: bool,
}

/// The keyword arguments of one handoff.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Request {
    to: Option<String>,
    writers: Vec<Writer>,
    options: Options,
    note: Option<String>,
    reason: Option<String>,
    key: Option<String>,
    out: Option<PathBuf>,
}

#[pymethods]
impl Thread {
    #[new]
    fn new(
        py: Python<'_>,
        name: String,
        db: Option<String>,
        folder: PathBuf,
        environment: HashMap<OsString, OsString>,
    ) -> PyResult<Self> {
        let builder = Project::builder(folder).environment(environment).thread(name);
        detached(py, || db.into_iter().fold(builder, noloss::Builder::db).open().map(Self))
    }

    /// Opens an item, and gives its id.
    #[expect(clippy::too_many_arguments, reason = "they are the keyword arguments of `note`")]
    fn note(
        &self,
        py: Python<'_>,
        kind: &str,
        text: String,
        why: Option<String>,
        refs: Vec<String>,
        supersedes: Option<String>,
        by: Option<&str>,
    ) -> PyResult<String> {
        detached(py, || {
            let mut note = Note::new(kind.parse().map_err(invalid)?, text);
            (note.why, note.refs, note.supersedes) = (why, refs, supersedes);
            // A program notes its rules each time that it starts.
            (note.author, note.reuse_same) = (author(by)?, true);
            Ok(self.0.note(note)?.subject.to_string())
        })
    }

    fn close(
        &self,
        py: Python<'_>,
        ids: Vec<String>,
        note: Option<&str>,
        by: Option<&str>,
    ) -> PyResult<()> {
        detached(py, || self.0.close(&ids, note, &author(by)?).map(drop))
    }

    fn reopen(&self, py: Python<'_>, ids: Vec<String>, by: Option<&str>) -> PyResult<()> {
        detached(py, || self.0.reopen(&ids, &author(by)?).map(drop))
    }

    fn take_back(&self, py: Python<'_>, json: &str) -> PyResult<()> {
        detached(py, || self.0.take_back(noloss::engines::History::parse(json)?))
    }

    fn forget_conversation(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.forget_conversation())
    }

    fn items(&self, py: Python<'_>, all: bool) -> PyResult<String> {
        let which = if all { Which::All } else { Which::Open };
        json(py, || or_nothing_yet(self.0.items(which).map(|found| found.items)))
    }

    fn search(&self, py: Python<'_>, text: &str) -> PyResult<String> {
        json(py, || or_nothing_yet(self.0.search(text, Within::Thread)))
    }

    fn show(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        json(py, || self.0.event(id))
    }

    fn record(&self, py: Python<'_>, history: &History) -> PyResult<u64> {
        let mut request = ImportRequest::default();
        request.from = Some(Source::History(history.0.clone()));
        detached(py, || Ok(self.0.import(&request)?.events))
    }

    fn handoff(
        &self,
        py: Python<'_>,
        history: Option<&History>,
        request: Request,
    ) -> PyResult<String> {
        json(py, || {
            let mut request = self.request(request)?;
            request.from = history.map(|history| Source::History(history.0.clone()));
            self.0.handoff(request)
        })
    }

    fn compact(&self, py: Python<'_>, history: &History, request: Request) -> PyResult<String> {
        json(py, || Ok(self.0.compact(&history.0, self.request(request)?)?.handoff))
    }

    fn seed(&self, py: Python<'_>, handoff: &str) -> PyResult<String> {
        detached(py, || self.0.seed(handoff))
    }

    /// Why the handoff that an ask is about was parked.
    fn diagnosis(&self, py: Python<'_>, ask: &str) -> PyResult<String> {
        detached(py, || match self.0.show(ask)? {
            Shown::Ask(ask) => Ok(ask.diagnosis),
            _ => Err(noloss::Error::UnknownId(ask.to_owned())),
        })
    }

    /// Whether `text` is exactly the seed of this handoff of this thread.
    fn is_own_seed(&self, py: Python<'_>, handoff: &str, text: &str) -> PyResult<bool> {
        let Ok(id) = handoff.parse::<Id>() else { return Ok(false) };
        detached(py, || match self.0.find_handoff(id) {
            Ok(found) => {
                Ok(Some(&*found.thread) == self.0.named_thread() && self.0.seed(id)? == text)
            }
            Err(noloss::Error::Ledger(noloss::ledger::Error::UnknownId { .. })) => Ok(false),
            Err(error) => Err(error),
        })
    }

    fn brief(&self, py: Python<'_>) -> PyResult<String> {
        json(py, || self.0.brief())
    }

    fn verify_brief(&self, py: Python<'_>, brief: &str) -> PyResult<String> {
        json(py, || self.0.verify_brief(&brief.parse()?))
    }

    fn verify_handoff(&self, py: Python<'_>, id: &str) -> PyResult<String> {
        json(py, || self.0.verify_handoff(id))
    }
}

impl Thread {
    fn request(&self, given: Request) -> noloss::Result<HandoffRequest> {
        let (mut request, options) = (HandoffRequest::default(), given.options);
        request.to = given.to;
        let writers = given.writers.into_iter().map(|writer| writer.into_model(&self.0));
        request.models.writers = writers.collect::<Result<_, _>>()?;
        let timeout = options.writer_timeout.map(Duration::try_from_secs_f64);
        request.models.timeout = timeout.transpose().map_err(invalid)?;
        (request.max_bytes, request.window_bytes) = (options.max_bytes, options.window_bytes);
        (request.phase, request.without_git_state) = (options.phase, !options.git_state);
        (request.note, request.reason) = (given.note, given.reason);
        (request.key, request.out) = (given.key, given.out);
        Ok(request)
    }
}

/// A thread is stored at its first write, and until then it is empty.
fn or_nothing_yet<T: Default>(read: noloss::Result<T>) -> noloss::Result<T> {
    match read {
        Err(noloss::Error::Ledger(noloss::ledger::Error::UnknownThread(_))) => Ok(T::default()),
        read => read,
    }
}

fn author(by: Option<&str>) -> noloss::Result<Author> {
    Ok(by.map(str::parse::<By>).transpose().map_err(invalid)?.map(Author::from).unwrap_or_default())
}
