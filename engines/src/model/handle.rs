//! A named model, however it is reached.

use std::fmt;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::command::CommandLine;
use super::{Access, Model, ModelError, PendingReply, Reply, Request};
use crate::{EngineRef, Registry};

/// A shared handle to a [`Model`]: an engine, an OpenAI-compatible endpoint, a command or your own.
#[derive(Clone)]
pub struct ModelRef {
    name: String,
    model: Arc<dyn Model>,
    engine: Option<EngineRef>,
    /// Where it runs, if not in the folder of the [`Access`].
    dir: Option<PathBuf>,
}

impl ModelRef {
    /// A model of your own. Its name is stored with what it writes.
    pub fn new(name: impl Into<String>, model: impl Model + 'static) -> Self {
        Self { name: name.into(), model: Arc::new(model), engine: None, dir: None }
    }

    /// A model that is a blocking function. It runs on a thread of its own, which is left to finish
    /// if the ask times out.
    pub fn from_fn(
        name: impl Into<String>,
        answer: impl Fn(&Request) -> Result<Reply, ModelError> + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, Function(Arc::new(answer)))
    }

    /// Reads an engine's name, an `http(s)` URL, or else a command line, which is split into
    /// words and run without a shell.
    pub fn parse(spec: &str, engines: &Registry) -> Result<Self, ModelError> {
        let spec = spec.trim();
        if let Some(engine) = engines.get(spec) {
            if engine.model().is_none() {
                let cause = format!("{} can't be asked for one answer", engine.title());
                return Err(ModelError::Invalid { cause });
            }
            let model = Self::new(engine.name(), OfEngine(engine.clone()));
            return Ok(Self { engine: Some(engine.clone()), ..model });
        }
        let scheme = spec.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
        match scheme.as_deref() {
            Some("http" | "https") => Self::endpoint(spec),
            _ => {
                let command = CommandLine::parse(spec)?;
                Ok(Self::new(command.without_keys(spec), command))
            }
        }
    }

    #[cfg(feature = "http")]
    fn endpoint(url: &str) -> Result<Self, ModelError> {
        let endpoint = super::endpoint::Endpoint::parse(url)?;
        Ok(Self::new(endpoint.name().to_owned(), endpoint))
    }

    #[cfg(not(feature = "http"))]
    fn endpoint(_: &str) -> Result<Self, ModelError> {
        let cause = "it is a URL, and noloss was built without the cargo feature `http`";
        Err(ModelError::Invalid { cause: cause.to_owned() })
    }

    /// A name to store and show. A URL loses its user, password and query.
    pub fn name(&self) -> String {
        self.name.clone()
    }

    /// The same model under another name, such as its command line with the secrets redacted.
    pub fn renamed(self, name: impl Into<String>) -> Self {
        Self { name: name.into(), ..self }
    }

    /// Has a command run in this folder, whichever the caller is in.
    #[must_use]
    pub fn run_in(self, dir: PathBuf) -> Self {
        Self { dir: Some(dir), ..self }
    }

    /// The engine that this model is, if it is one.
    pub fn engine(&self) -> Option<&EngineRef> {
        self.engine.as_ref()
    }

    /// Asks once. Needs a tokio runtime with I/O and time enabled.
    ///
    /// However the ask ends, also by dropping this future, the processes that it started end too.
    pub async fn ask(&self, request: &Request, access: &Access) -> Result<Reply, ModelError> {
        let moved = self.dir.clone().map(|dir| Access { dir, ..access.clone() });
        access.bounded(self.model.ask(request, moved.as_ref().unwrap_or(access))).await
    }

    /// [`ask`](Self::ask) on a runtime of its own, for code that is not async.
    pub fn ask_blocking(&self, request: &Request, access: &Access) -> Result<Reply, ModelError> {
        super::block_on(self.ask(request, access))
    }

    /// Asks each request, up to `concurrency` at once, on a runtime of its own. The replies are in
    /// the requests' order.
    pub fn ask_each_blocking(
        &self,
        requests: Vec<Request>,
        access: &Access,
        concurrency: NonZeroUsize,
    ) -> Result<Vec<Result<Reply, ModelError>>, ModelError> {
        let slots = Semaphore::new(concurrency.get().min(requests.len()));
        let shared = Arc::new((self.clone(), access.clone(), slots));
        let asks = requests.into_iter().enumerate().map(|(place, request)| {
            let shared = Arc::clone(&shared);
            async move {
                let (model, access, slots) = &*shared;
                let _slot = slots.acquire().await;
                (place, model.ask(&request, access).await)
            }
        });
        let mut replies = super::block_on(async { Ok(JoinSet::from_iter(asks).join_all().await) })?;
        replies.sort_by_key(|(place, _)| *place);
        Ok(replies.into_iter().map(|(_, reply)| reply).collect())
    }
}

impl fmt::Debug for ModelRef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ModelRef").field(&self.name).finish()
    }
}

struct OfEngine(EngineRef);

impl Model for OfEngine {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(async {
            let model = self.0.model().ok_or_else(|| ModelError::failed("it can't be asked"))?;
            model.ask(request, access).await
        })
    }
}

struct Function<F>(Arc<F>);

impl<F: Fn(&Request) -> Result<Reply, ModelError> + Send + Sync + 'static> Model for Function<F> {
    fn ask<'a>(&'a self, request: &'a Request, _: &'a Access) -> PendingReply<'a> {
        let (answer, request) = (Arc::clone(&self.0), request.clone());
        Box::pin(async move {
            tokio::task::spawn_blocking(move || answer(&request))
                .await
                .map_err(ModelError::failed)?
        })
    }
}

#[cfg(feature = "http")]
impl Model for super::endpoint::Endpoint {
    fn ask<'a>(&'a self, request: &'a Request, access: &'a Access) -> PendingReply<'a> {
        Box::pin(Self::ask(self, request, access))
    }
}
