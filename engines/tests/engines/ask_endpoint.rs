//! An OpenAI-compatible endpoint as a model, against a loopback mock.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use noloss_engines::{ModelError, Reply, Request};
use serde_json::{Value, json};

use crate::stand_in::{Machine, request};

const KEY: &str = "made-up-key-0001";
const ANSWER: (&str, &str) = (
    "200 OK",
    r#"{"choices":[{"message":{"content":"hi"}}],"usage":{"prompt_tokens":9,"completion_tokens":2}}"#,
);

struct Mock {
    url: String,
    requests: Receiver<(String, Value)>,
}

impl Mock {
    /// Each response is a status line, with any headers after it, and a body.
    fn serving(responses: &[(&'static str, &'static str)]) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (responses, (sender, requests)) = (responses.to_vec(), mpsc::channel());
        thread::spawn(move || {
            for (status, body) in responses {
                let mut stream = BufReader::new(listener.accept().unwrap().0);
                sender.send(read_request(&mut stream)).unwrap();
                let head = format!("HTTP/1.1 {status}\r\nContent-Length: {}", body.len());
                write!(stream.get_mut(), "{head}\r\n\r\n{body}").unwrap();
            }
        });
        Self { url, requests }
    }

    async fn ask_at(&self, path: &str, request: &Request) -> Result<Reply, ModelError> {
        let mut access = Machine::new().access();
        (access.http_model, access.http_key) = (Some("small".into()), Some(format!("{KEY}\n")));
        crate::parse_model(&format!("{}{path}", self.url)).unwrap().ask(request, &access).await
    }

    async fn ask(&self) -> Result<Reply, ModelError> {
        self.ask_at("/v1", &request("Write")).await
    }

    fn bodies(&self) -> Vec<Value> {
        self.requests.try_iter().map(|(_, body)| body).collect()
    }
}

fn read_request(stream: &mut BufReader<impl Read>) -> (String, Value) {
    let lines = stream.lines().map(|line| line.unwrap().to_lowercase());
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")).unwrap();
    let body = serde_json::from_reader(stream.take(length.parse().unwrap())).unwrap();
    (head.join("\n"), body)
}

#[tokio::test]
async fn the_request_has_the_model_the_key_and_the_schema() {
    let mock = Mock::serving(&[ANSWER]);
    let Reply { text, usage, .. } = mock.ask().await.unwrap();
    let usage = usage.unwrap();
    assert_eq!((&*text, usage.tokens_in, usage.tokens_out, usage.micro_usd), ("hi", 9, 2, None));
    let (head, body) = mock.requests.recv().unwrap();
    assert!(head.contains(&format!("authorization: bearer {KEY}")));
    assert_eq!((&body["model"], &body["temperature"]), (&json!("small"), &json!(0)));
    assert_eq!(body["messages"][0]["content"], "Write");
    assert_eq!(body["response_format"]["json_schema"]["schema"]["type"], "object");
}

#[tokio::test]
async fn only_a_finished_answer_is_a_reply() {
    let parts = r#"[{"type":"thinking","thinking":[]},{"type":"text","text":"h"},{"type":"text","text":"i"}]"#;
    for (message, reason, expected) in [
        (format!(r#""content":{parts},"refusal":"""#), "stop", "hi"),
        (r#""content":"{}","refusal":"No.""#.into(), "stop", "refused: No."),
        (r#""content":[{"type":"refusal","refusal":"No."}]"#.into(), "stop", "refused: No."),
        (r#""content":"{}""#.into(), "content_filter", "refused: the server's content filter"),
        (r#""content":"{}""#.into(), "length", "was cut short"),
        (r#""content":null"#.into(), "tool_calls", "failed: it stopped without an answer"),
        (r#""content":"{}""#.into(), "error", "failed: it stopped without an answer"),
    ] {
        let body =
            format!(r#"{{"choices":[{{"message":{{{message}}},"finish_reason":"{reason}"}}]}}"#);
        let answer = Mock::serving(&[("200 OK", body.leak())]).ask().await;
        let said = answer.map_or_else(|error| error.to_string(), |reply| reply.text);
        assert!(said.starts_with(expected), "{message}, {reason}: {said}");
    }
}

#[tokio::test]
async fn a_url_is_a_root_a_base_or_the_route() {
    for (given, posted) in [
        ("", "/v1/chat/completions"),
        ("/api/v1/", "/api/v1/chat/completions"),
        ("/x/chat/completions?version=2", "/x/chat/completions?version=2"),
    ] {
        let mock = Mock::serving(&[ANSWER]);
        mock.ask_at(given, &request("")).await.unwrap();
        assert!(mock.requests.recv().unwrap().0.starts_with(&format!("post {posted} ")));
    }
}

#[tokio::test]
async fn strict_mode_is_asked_for_only_where_it_would_be_granted() {
    let object = |required: &[&str], a: Value| {
        let properties = json!({"a": a});
        json!({"type": "object", "properties": properties, "required": required, "additionalProperties": false})
    };
    let text = json!({"type": "string"});
    let optional_inside = json!({"type": "array", "items": object(&[], text.clone())});
    for (schema, strict) in [
        (object(&["a"], text.clone()), true),
        (object(&[], text), false),
        (object(&["a"], optional_inside), false),
    ] {
        let mock = Mock::serving(&[ANSWER]);
        mock.ask_at("", &Request::new(String::new(), schema)).await.unwrap();
        assert_eq!(mock.bodies()[0]["response_format"]["json_schema"]["strict"], strict);
    }
}

#[tokio::test]
async fn options_that_the_server_rejects_are_dropped() {
    let mock = Mock::serving(&[("400 Bad", "no temperature"), ("400 Bad", "what?"), ANSWER]);
    mock.ask().await.unwrap();
    let options = |body: &Value| ["temperature", "response_format"].map(|o| body.get(o).is_some());
    let sent: Vec<_> = mock.bodies().iter().map(options).collect();
    assert_eq!(sent, [[true, true], [false, true], [false, false]]);
}

#[tokio::test]
async fn retries_are_bounded() {
    let busy = ("429 Busy\r\nRetry-After: 0", "");
    let past = ("503 Busy\r\nRetry-After: Sun, 06 Nov 1994 08:49:37 GMT", "");
    assert!(Mock::serving(&[busy, past, busy, ANSWER]).ask().await.is_ok());
    let answer = Mock::serving(&[busy, busy, busy, busy, ANSWER]).ask().await;
    assert!(matches!(answer, Err(ModelError::RateLimited { .. })));
}

#[tokio::test]
async fn a_limit_that_will_not_lift_soon_is_not_retried() {
    for limit in [
        ("429 Busy\r\nRetry-After: 7200", ""),
        ("429 Busy\r\nRetry-After: Fri, 01 Jan 2100 00:00:00 GMT", ""),
        ("429 Busy", r#"{"error":{"code":"insufficient_quota"}}"#),
    ] {
        let answer = Mock::serving(&[limit, ANSWER]).ask().await;
        assert!(matches!(answer, Err(ModelError::RateLimited { .. })), "{answer:?}");
    }
}

#[tokio::test]
async fn a_redirect_or_a_web_page_is_a_failure() {
    for response in [("302 Found\r\nLocation: /other", ""), ("200 OK", "<html>")] {
        let answer = Mock::serving(&[response, ANSWER]).ask().await;
        assert!(matches!(answer, Err(ModelError::Failed { .. })), "{answer:?}");
    }
}

#[tokio::test]
async fn credentials_are_never_shown() {
    let model =
        crate::parse_model("https://me:hunter2@example.com:8443/v1?key=in-the-query").unwrap();
    assert_eq!(model.name(), "https://example.com:8443/v1");
    assert!(!format!("{model:?}").contains("hunter2"));
    let mock =
        Mock::serving(&[("401 No", r#"{"error":{"message":"made-up-key-0001 in-the-query"}}"#)]);
    let error = mock.ask_at("?key=in-the-query", &request("")).await.unwrap_err();
    assert_eq!(error.to_string(), "failed: [redacted] [redacted] (HTTP 401; check the key)");
}

#[tokio::test]
async fn a_silent_server_times_out() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let model = crate::parse_model(&format!("http://{}", listener.local_addr().unwrap())).unwrap();
    let mut access = Machine::new().access();
    access.timeout = Duration::from_millis(50);
    assert!(matches!(model.ask(&request(""), &access).await, Err(ModelError::TimedOut { .. })));
}
