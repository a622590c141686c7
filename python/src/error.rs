//! The library's errors as the package's exception.

use pyo3::prelude::*;
use serde::Serialize;

pyo3::import_exception!(noloss._errors, Error);

/// Runs a call of the library without the GIL.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    call: impl FnOnce() -> noloss::Result<T> + Send,
) -> PyResult<T> {
    py.detach(call).map_err(|error| Error::new_err((error.to_string(), error.code())))
}

/// The same, with the result as JSON.
pub(crate) fn json<T: Serialize>(
    py: Python<'_>,
    call: impl FnOnce() -> noloss::Result<T> + Send,
) -> PyResult<String> {
    detached(py, || Ok(serde_json::to_string(&call()?).map_err(noloss::ledger::Error::from)?))
}

pub(crate) fn invalid(cause: impl ToString) -> noloss::Error {
    noloss::Error::Invalid(cause.to_string())
}
