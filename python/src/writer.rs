//! Writers that are given as a name, a URL or a command line, or as a Python function.

use noloss::Project;
use noloss::engines::{ModelError, ModelRef, Reply, Request};
use pyo3::exceptions::PyException;
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub(crate) enum Writer {
    Named(String),
    /// Its name, and a function from the request's JSON to the reply's text.
    Function((String, Py<PyAny>)),
}

impl Writer {
    pub(crate) fn into_model(self, project: &Project) -> noloss::Result<ModelRef> {
        match self {
            Self::Named(spec) => project.model(&spec),
            Self::Function((name, function)) => {
                Ok(ModelRef::from_fn(name, move |request| ask(&function, request)))
            }
        }
    }
}

/// An exception makes the writer yield to the next. One that is meant to end the program ends the handoff.
fn ask(function: &Py<PyAny>, request: &Request) -> Result<Reply, ModelError> {
    let request = request.to_line()?;
    Python::attach(|py| {
        let reply = function.call1(py, (request,)).and_then(|reply| reply.extract::<String>(py));
        reply.map(Reply::new).map_err(|error| match error.is_instance_of::<PyException>(py) {
            true => ModelError::failed(error),
            false => ModelError::Interrupted,
        })
    })
}
