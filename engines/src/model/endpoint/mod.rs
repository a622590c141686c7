//! Asks an OpenAI-compatible chat-completions endpoint.

mod completion;
mod field_order;

use std::fmt;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use serde_json::{Value, json};
use ureq::http::{StatusCode, Uri};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Access, MAX_REPLY_BYTES, ModelError, Reply, Request};
use completion::Completion;
use field_order::InFieldOrder;

const ROUTE: &str = "/chat/completions";
/// High enough for repeated requests to show a model's doubt.
const SAMPLING_TEMPERATURE: f64 = 0.7;
const MAX_RETRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(500);

/// A server that wants a longer pause is out of quota, and the next model should have its turn.
const MAX_PAUSE: Duration = Duration::from_secs(30);

/// Shorter values in a URL's query are options, and hiding them would garble messages.
const SHORTEST_QUERY_SECRET: usize = 8;

#[derive(Clone)]
pub(super) struct Endpoint {
    url: Uri,
    name: String,
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

impl Endpoint {
    /// Takes a server's root, its API base such as `/v1`, or the whole route.
    pub(super) fn parse(spec: &str) -> Result<Self, ModelError> {
        let invalid =
            |cause| ModelError::Invalid { cause: format!("the URL is malformed ({cause})") };
        let given = spec.parse::<Uri>().map_err(|error| invalid(error.to_string()))?;
        let authority = given.authority().filter(|authority| !authority.host().is_empty());
        let (Some(scheme), Some(authority)) = (given.scheme(), authority) else {
            return Err(invalid("no host".to_owned()));
        };
        let path = given.path().trim_end_matches('/');
        let base = if path.is_empty() { "/v1" } else { path.strip_suffix(ROUTE).unwrap_or(path) };
        let query = given.query().map(|query| format!("?{query}")).unwrap_or_default();
        let url = format!("{scheme}://{authority}{base}{ROUTE}{query}").parse::<Uri>();
        let port = authority.port().map(|port| format!(":{port}")).unwrap_or_default();
        Ok(Self {
            url: url.map_err(|error| invalid(error.to_string()))?,
            name: format!("{scheme}://{}{port}{path}", authority.host()),
        })
    }

    pub(super) fn name(&self) -> &str {
        &self.name
    }

    pub(super) async fn ask(
        &self,
        request: &Request,
        access: &Access,
    ) -> Result<Reply, ModelError> {
        let started = Instant::now();
        let time_left = || access.timeout.saturating_sub(started.elapsed());
        let mut body = chat_request(request, access);
        let mut retries = 0;
        loop {
            let response = self.post(&body, access, time_left()).await?;
            if response.status.is_success() {
                let completion: Completion =
                    serde_json::from_str(&response.body).map_err(|_| {
                        let said = format!("not a chat completion: {}", response.complaint());
                        self.error(&said, false, access)
                    })?;
                return completion.into_reply(|said| self.hide_secrets(said, access));
            }
            if response.is_rejection() && simplify(&mut body, &response.body) {
                continue;
            }
            let pause = response.retry_after.unwrap_or(FIRST_BACKOFF * 2u32.pow(retries));
            let affordable = retries < MAX_RETRIES && pause <= MAX_PAUSE && pause < time_left();
            if !(response.is_transient() && affordable) {
                let limited = response.status == StatusCode::TOO_MANY_REQUESTS;
                return Err(self.error(&response.complaint(), limited, access));
            }
            retries += 1;
            tokio::time::sleep(pause).await;
        }
    }

    /// Posts from a thread of its own: a runtime that shuts down would wait for a blocking task.
    async fn post(
        &self,
        body: &Value,
        access: &Access,
        time_left: Duration,
    ) -> Result<Response, ModelError> {
        let mut post = self.agent(time_left).post(&self.url).content_type("application/json");
        if let Some(key) = key(access) {
            post = post.header("Authorization", format!("Bearer {key}"));
        }
        let body = serde_json::to_string(&InFieldOrder::of(body)).map_err(ModelError::failed)?;
        let (sender, receiver) = tokio::sync::oneshot::channel();
        let exchange = move || drop(sender.send(post.send(body).and_then(Response::read)));
        std::thread::Builder::new().spawn(exchange).map_err(ModelError::failed)?;
        receiver.await.map_err(ModelError::failed)?.map_err(|error| match error {
            ureq::Error::Timeout(_) => ModelError::TimedOut { after: access.timeout },
            ureq::Error::BodyExceedsLimit(_) => ModelError::too_large(),
            error => {
                let said = format!("{error}; check the URL and that the server is running");
                self.error(&said, false, access)
            }
        })
    }

    fn agent(&self, time_left: Duration) -> ureq::Agent {
        #[allow(deprecated, reason = "the post-quantum provider needs a long C build")]
        let provider = rustls::crypto::ring::default_provider();
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(provider))
            .build();
        // A redirect would send the conversation somewhere that the user never named.
        let config = ureq::Agent::config_builder()
            .tls_config(tls)
            .max_redirects(0)
            .http_status_as_error(false)
            .timeout_global(Instant::now().checked_add(time_left).map(|_| time_left));
        if self.is_local() { config.proxy(None) } else { config }.build().into()
    }

    fn is_local(&self) -> bool {
        let host = self.url.host().unwrap_or_default().trim_matches(['[', ']']);
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
    }

    /// An error in the server's words.
    fn error(&self, said: &str, rate_limited: bool, access: &Access) -> ModelError {
        ModelError::reported(&self.hide_secrets(said, access), rate_limited)
    }

    /// Removes any credential that the server echoed.
    fn hide_secrets(&self, said: &str, access: &Access) -> String {
        let user = self.url.authority().and_then(|authority| authority.as_str().rsplit_once('@'));
        let password = user.and_then(|(user, _)| user.rsplit(':').next());
        let query = self.url.query().unwrap_or_default().split('&');
        let values = query.filter_map(|pair| pair.split_once('=')).map(|(_, value)| value);
        let secrets = values.filter(|value| value.len() >= SHORTEST_QUERY_SECRET);
        let secrets = secrets.chain(password).chain(key(access)).filter(|each| !each.is_empty());
        secrets.fold(said.to_owned(), |said, secret| said.replace(secret, "[redacted]"))
    }
}

fn key(access: &Access) -> Option<&str> {
    access.http_key.as_deref().map(str::trim).filter(|key| !key.is_empty())
}

fn chat_request(request: &Request, access: &Access) -> Value {
    let temperature = if request.is_sampled() { json!(SAMPLING_TEMPERATURE) } else { json!(0) };
    let messages = json!([{"role": "user", "content": request.prompt()}]);
    let mut body = json!({"messages": messages, "temperature": temperature});
    if let Some(model) = &access.http_model {
        body["model"] = json!(model);
    }
    if let Some(schema) = request.object_schema() {
        let strict = request.strict_schema().is_some();
        let format = json!({"name": "reply", "schema": schema, "strict": strict});
        body["response_format"] = json!({"type": "json_schema", "json_schema": format});
    }
    body
}

/// Drops an option that the server may have rejected; false when there is none left to drop.
fn simplify(body: &mut Value, complaint: &str) -> bool {
    let Some(options) = body.as_object_mut() else { return false };
    (complaint.contains("temperature") && options.remove("temperature").is_some())
        || options.remove("response_format").is_some()
}

struct Response {
    status: StatusCode,
    retry_after: Option<Duration>,
    body: String,
}

impl Response {
    fn read(mut response: ureq::http::Response<ureq::Body>) -> Result<Self, ureq::Error> {
        let header = response.headers().get("retry-after").and_then(|value| value.to_str().ok());
        let retry_after = header.and_then(pause_until);
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES as u64);
        let body = String::from_utf8_lossy(&body.read_to_vec()?).into_owned();
        Ok(Self { status: response.status(), retry_after, body })
    }

    /// Whether the request's form was at fault. Some servers report that as their own error.
    fn is_rejection(&self) -> bool {
        let about_format = || ["response_format", "schema"].iter().any(|s| self.body.contains(s));
        matches!(self.status.as_u16(), 400 | 422)
            || (self.status.is_server_error() && about_format())
    }

    fn is_transient(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 500 | 502..=504 | 529)
            && !self.body.contains("insufficient_quota")
    }

    fn complaint(&self) -> String {
        let body = serde_json::from_str::<Value>(&self.body).unwrap_or_default();
        let said = body["error"]["message"].as_str().unwrap_or(&self.body);
        let remedy = match (self.status.as_u16(), self.retry_after) {
            (_, Some(pause)) => format!("; retry in {} s", pause.as_secs()),
            (401 | 403, _) => "; check the key".to_owned(),
            (300..=399 | 404, _) => "; check the URL and the model's name".to_owned(),
            _ => String::new(),
        };
        format!("{said} (HTTP {}{remedy})", self.status.as_u16())
    }
}

/// Reads `Retry-After`, which is in seconds or a date.
fn pause_until(header: &str) -> Option<Duration> {
    if let Ok(seconds) = header.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = DateTimeParser::new().parse_timestamp(header).ok()?;
    Some(date.duration_since(Timestamp::now()).try_into().unwrap_or_default())
}
