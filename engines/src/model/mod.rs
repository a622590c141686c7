//! The one way to ask a model, whether it writes a brief, extracts items or judges work.

mod child;
mod command;
#[cfg(feature = "http")]
mod endpoint;
mod error;
mod handle;
pub(crate) mod headless;
mod interrupt;
mod reply;
mod request;

use std::path::PathBuf;
use std::pin::Pin;
use std::time::Duration;

use crate::Environment;
use child::Job;
pub use error::ModelError;
pub use handle::ModelRef;
pub use interrupt::Interrupt;
pub use reply::Reply;
pub use request::Request;

/// Set to `1` in every process that is asked, so that noloss's hooks stay quiet there.
pub const INSIDE_MODEL: &str = "NOLOSS_INSIDE_MODEL";

/// The most bytes that a model may answer with.
const MAX_REPLY_BYTES: usize = 16 << 20;

/// Something that answers a [`Request`]. Callers go through a [`ModelRef`], which applies the
/// timeout and the interrupt by dropping the future.
pub trait Model: Send + Sync {
    /// Asks once.
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a>;
}

/// The future that [`Model::ask`] returns.
pub type PendingReply<'a> = Pin<Box<dyn Future<Output = Result<Reply, ModelError>> + Send + 'a>>;

/// What a model is reached with, and for how long.
#[derive(Clone)]
#[non_exhaustive]
pub struct Access {
    /// How long one ask may take, retries included. Five minutes unless set.
    pub timeout: Duration,
    /// The model that an endpoint is asked for. Without one, the server chooses.
    pub http_model: Option<String>,
    /// An endpoint's bearer token.
    pub http_key: Option<String>,
    /// Stops every ask that shares it.
    pub interrupt: Interrupt,
    /// What engines and commands run with.
    pub environment: Environment,
    /// The folder that commands run in.
    pub dir: PathBuf,
}

impl Access {
    /// Engines and commands get `environment`. Commands run in `dir`.
    pub fn new(environment: Environment, dir: PathBuf) -> Self {
        Self {
            timeout: Duration::from_secs(300),
            http_model: None,
            http_key: None,
            interrupt: Interrupt::default(),
            environment,
            dir,
        }
    }

    /// Runs a program that is not a model, such as a build, within the same bounds as an ask. Any
    /// exit status but 0 is an error, which holds the end of what the program printed. It blocks.
    pub fn run(&self, program: &str, args: &[String], input: &str) -> Result<(), ModelError> {
        let mut job = Job::new(program, &self.dir, &self.environment)?;
        job.command.args(args);
        let mut output = block_on(self.bounded(job.run(input)))?;
        if output.status.success() {
            return Ok(());
        }
        output.stderr_tail = format!("{}\n{}", output.stdout, output.stderr_tail);
        Err(output.failure())
    }

    async fn bounded<T>(
        &self,
        work: impl Future<Output = Result<T, ModelError>>,
    ) -> Result<T, ModelError> {
        let _busy = self.interrupt.busy();
        tokio::select! {
            biased;
            () = self.interrupt.wait() => Err(ModelError::Interrupted),
            done = tokio::time::timeout(self.timeout, work) => {
                done.unwrap_or(Err(ModelError::TimedOut { after: self.timeout }))
            }
        }
    }
}

/// Runs `work` on a runtime of its own.
fn block_on<T>(work: impl Future<Output = Result<T, ModelError>>) -> Result<T, ModelError> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(ModelError::failed)?;
    let result = runtime.block_on(work);
    // An endpoint or function that never answers still holds its thread.
    runtime.shutdown_background();
    result
}
