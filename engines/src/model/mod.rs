//! The one way to ask a model, whether it writes a brief, extracts items or judges work.

mod child;
mod endpoint;
mod error;
pub(crate) mod headless;
mod interrupt;
mod reply;
mod request;

use std::path::PathBuf;
use std::time::Duration;

use crate::{Engine, Environment};
use child::Job;
use endpoint::Endpoint;
pub use error::ModelError;
pub use interrupt::Interrupt;
pub use reply::Reply;
pub use request::Request;

/// Set to `1` in every process that is asked, so that noloss's hooks stay quiet there.
pub const INSIDE_MODEL: &str = "NOLOSS_INSIDE_MODEL";

/// Something that answers a [`Request`]: an engine, an OpenAI-compatible endpoint or a command.
#[derive(Clone, Debug)]
pub struct Model(Kind);

#[derive(Clone, Debug)]
enum Kind {
    Engine(Engine),
    Endpoint(Endpoint),
    Command { line: String, program: String, args: Vec<String> },
}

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
    environment: Environment,
    dir: PathBuf,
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

    /// Runs a program that is no model, such as a build, within the same bounds as an ask. Any
    /// exit status but 0 is an error, which holds the end of what the program printed.
    #[doc(hidden)]
    pub async fn run(&self, program: &str, args: &[String]) -> Result<(), ModelError> {
        let mut job = Job::new(program, &self.dir, &self.environment)?;
        job.command.args(args);
        let mut output = self.bounded(job.run("")).await?;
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

impl Model {
    /// The most bytes that a model may answer with.
    pub(crate) const MAX_REPLY_BYTES: usize = 16 << 20;

    /// Reads an engine's name, an `http(s)` URL, or else a command line, which is split into
    /// words and run without a shell.
    pub fn parse(spec: &str) -> Result<Self, ModelError> {
        let spec = spec.trim();
        if let Ok(engine) = spec.parse() {
            return Ok(Self(Kind::Engine(engine)));
        }
        if Endpoint::is_url(spec) {
            return Ok(Self(Kind::Endpoint(Endpoint::parse(spec)?)));
        }
        let invalid = |cause: &str| ModelError::Invalid { cause: cause.to_owned() };
        let words = shlex::split(spec).ok_or_else(|| invalid("a quote is never closed"))?;
        let mut words = words.into_iter();
        let program = words.next().ok_or_else(|| invalid("it is empty"))?;
        Ok(Self(Kind::Command { line: spec.to_owned(), program, args: words.collect() }))
    }

    /// A name to store and show. A URL loses its user, password and query.
    pub fn name(&self) -> String {
        match &self.0 {
            Kind::Engine(engine) => engine.name().to_owned(),
            Kind::Endpoint(endpoint) => endpoint.name().to_owned(),
            Kind::Command { line, .. } => line.clone(),
        }
    }

    /// The engine that this model is, if it is one.
    pub fn engine(&self) -> Option<Engine> {
        match self.0 {
            Kind::Engine(engine) => Some(engine),
            Kind::Endpoint(_) | Kind::Command { .. } => None,
        }
    }

    /// Asks once. Needs a tokio runtime with I/O and time enabled.
    ///
    /// However the ask ends, also by dropping this future, the child's process group ends with it.
    pub async fn ask(&self, request: &Request, access: &Access) -> Result<Reply, ModelError> {
        access.bounded(self.answer(request, access)).await
    }

    /// [`ask`](Self::ask) on a runtime of its own, for code that is not async.
    pub fn ask_blocking(&self, request: &Request, access: &Access) -> Result<Reply, ModelError> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()
            .map_err(ModelError::failed)?;
        let reply = runtime.block_on(self.ask(request, access));
        // An endpoint that never answers still holds its thread.
        runtime.shutdown_background();
        reply
    }

    async fn answer(&self, request: &Request, access: &Access) -> Result<Reply, ModelError> {
        match &self.0 {
            Kind::Engine(engine) => headless::ask(*engine, request, &access.environment).await,
            Kind::Endpoint(endpoint) => endpoint.ask(request, access).await,
            Kind::Command { program, args, .. } => {
                let mut job = Job::new(program, &access.dir, &access.environment)?;
                job.command.args(args);
                let output = job.run(&request.to_line()?).await?;
                if !output.status.success() {
                    return Err(output.failure());
                }
                Ok(Reply::new(output.stdout))
            }
        }
    }
}
