//! `noloss._native`: [`noloss::Project`] for the Python package, which is its only caller.
//!
//! Results cross as the JSON that the command line prints. Every call releases the GIL.

mod error;
mod history;
mod thread;
mod writer;

use std::ffi::OsString;
use std::path::PathBuf;

use pyo3::prelude::*;

/// Runs the `noloss` command, and gives its exit status.
#[pyfunction]
fn run_command(py: Python<'_>, args: Vec<OsString>, executable: PathBuf) -> u8 {
    py.detach(|| noloss::cli::run(args, Ok(executable)))
}

#[pymodule]
fn _native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("VERSION", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<history::History>()?;
    module.add_class::<thread::Thread>()?;
    module.add_function(wrap_pyfunction!(run_command, module)?)
}
