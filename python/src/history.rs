//! A parsed message history.

use std::sync::Arc;

use pyo3::prelude::*;

use crate::error::detached;

#[pyclass(frozen, module = "noloss._native")]
pub(crate) struct History(pub(crate) Arc<noloss::engines::History>);

#[pymethods]
impl History {
    #[new]
    fn new(py: Python<'_>, json: &str) -> PyResult<Self> {
        detached(py, || Ok(Self(Arc::new(noloss::engines::History::parse(json)?))))
    }

    /// Where the system prompt ends, and where the part that a compaction keeps begins.
    fn kept(&self, py: Python<'_>, seed: &str, tail_bytes: Option<usize>) -> (usize, usize) {
        let kept = py.detach(|| self.0.kept(seed, tail_bytes.unwrap_or(noloss::TAIL_BYTES)));
        (kept.prompt.end, kept.tail.start)
    }

    /// The JSON of a message that holds a seed, in this history's form.
    fn seed_message(&self, seed: &str) -> String {
        self.0.seed_message(seed).to_string()
    }
}
