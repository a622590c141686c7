//! `mcp`, spoken to as a client does.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use jiff::Timestamp;
use noloss::ledger::{Draft, Ledger};
use serde_json::{Value, json};

use crate::conversations::{Rollout, Transcript};
use crate::sandbox::{Sandbox, column, text};

struct Client {
    server: Child,
    replies: BufReader<ChildStdout>,
    meta: Value,
}

impl Client {
    fn of(sandbox: &Sandbox, name: &str) -> Self {
        let mut command = sandbox.command(&["mcp"]);
        let mut server = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let replies = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { server, replies, meta: json!({}) };
        // Claude Code and Codex probe before they shake hands.
        client.ask("server/discover", json!({}));
        let info = json!({"name": name, "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": info});
        assert_eq!(client.ask("initialize", hello)["serverInfo"]["name"], "noloss");
        client.send(json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        client
    }

    fn send(&mut self, message: Value) {
        writeln!(self.server.stdin.as_mut().unwrap(), "{message}").unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str::<Value>(&line).unwrap()["result"].take()
    }

    fn call(&mut self, tool: &str, arguments: Value) -> Result<Value, String> {
        let params = json!({"name": tool, "arguments": arguments, "_meta": self.meta});
        let result = self.ask("tools/call", params);
        let said = text(&result["content"][0]["text"]);
        if result["isError"] == true { Err(said) } else { Ok(serde_json::from_str(&said).unwrap()) }
    }

    fn note(&mut self, text: &str) -> Result<Value, String> {
        self.call("note", json!({"kind": "decision", "text": text, "why": null, "supersedes": ""}))
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        drop(self.server.stdin.take());
        assert!(self.server.wait().unwrap().success() || std::thread::panicking());
    }
}

#[test]
fn an_agent_records_looks_up_and_closes() {
    let sandbox = Sandbox::new();
    let mut client = Client::of(&sandbox, "any");
    let tools = client.ask("tools/list", json!({}));
    assert_eq!(
        column(&tools["tools"], "name"),
        ["close", "items", "note", "reopen", "search", "show"]
    );
    assert_eq!(tools["tools"][2]["inputSchema"]["required"], json!(["kind", "text"]));
    assert_eq!(client.call("items", json!({})).unwrap()["total"], 0);

    let note = json!({"kind": "decision", "text": "Use an outbox", "by": "user", "id": "MINE"});
    let id = text(&client.call("note", note).unwrap()["id"]);
    assert_eq!(client.note("Use an outbox").unwrap()["id"], id);
    let items = sandbox.json(&["items"]);
    assert_eq!(
        (column(&items, "id"), column(&items, "by")),
        (vec![id.clone()], vec!["agent".into()])
    );
    assert_eq!(client.call("search", json!({"text": "OUTBOX"})).unwrap()["results"][0]["id"], id);
    client.call("close", json!({"id": id[18..], "note": "Built"})).unwrap();
    assert_eq!(client.call("show", json!({"id": id})).unwrap()["state"], "closed");
    assert!(client.call("close", json!({"id": id})).is_err());
    assert!(client.note(" ").is_err());
}

#[test]
fn an_agent_sees_why_an_item_lapsed_and_reopens_it_but_not_a_closed_one() {
    let sandbox = Sandbox::sqlite();
    let noted = sandbox.json(&["note", "work", "Cap retries", "--by", "agent"]);
    let id = text(&noted["id"]);
    let ledger = Ledger::open(sandbox.database.path()).unwrap();
    let mut writer = ledger.write("main").unwrap();
    writer.append(Draft::lapse(id.parse().unwrap(), "it is old")).unwrap();
    writer.commit().unwrap();
    assert!(sandbox.run(&["items", "--all"]).ok().contains("Cap retries (lapsed: it is old)"));

    let mut client = Client::of(&sandbox, "any");
    assert_eq!(client.call("items", json!({})).unwrap()["total"], 0);
    let all = client.call("items", json!({"all": true})).unwrap();
    assert_eq!(all["results"][0]["lapsed"]["reason"], "it is old");
    client.call("reopen", json!({"id": id[18..]})).unwrap();
    assert_eq!(sandbox.json(&["items"])[0]["pinned"], true);
    sandbox.run(&["close", &id]).ok();
    assert!(client.call("reopen", json!({"id": id})).unwrap_err().contains("is closed"));
}

#[test]
fn the_users_items_stay_open() {
    let sandbox = Sandbox::new();
    let id = text(&sandbox.json(&["note", "constraint", "Stay offline"])["id"]);
    let mut client = Client::of(&sandbox, "any");
    assert!(client.call("close", json!({"id": id, "by": "user"})).unwrap_err().contains("user"));
    let replacing = json!({"kind": "constraint", "text": "Go online", "supersedes": id});
    assert!(client.call("note", replacing).unwrap_err().contains("user"));
    assert_eq!(column(&sandbox.json(&["items"]), "id"), [id]);
}

#[test]
fn long_answers_come_in_pages_that_add_up() {
    let sandbox = Sandbox::new();
    let long = "語x".repeat(10_000);
    let mut events = vec![json!({"kind": "message", "by": "user", "text": long})];
    events.extend(
        (0..400).map(|n| json!({"kind": "opened", "item": "work", "text": format!("Job {n}")})),
    );
    let (ids, mut client) = (sandbox.append(&events), Client::of(&sandbox, "any"));
    let mut pages = |tool, mut arguments: Value| {
        let mut pages = vec![client.call(tool, arguments.clone()).unwrap()];
        while let Some(next) = pages.last().unwrap().get("next_offset") {
            arguments["offset"] = next.clone();
            pages.push(client.call(tool, arguments.clone()).unwrap());
        }
        assert!(pages.len() > 1);
        pages
    };
    assert_eq!(column(&pages("show", json!({"id": ids[0]})).into(), "text").concat(), long);
    let listed = pages("items", json!({}));
    assert_eq!(
        listed.iter().flat_map(|it| column(&it["results"], "id")).collect::<Vec<_>>(),
        ids[1..]
    );
}

#[test]
fn a_call_lands_in_the_thread_that_codex_names_and_is_never_guessed() {
    let sandbox = Sandbox::new();
    let [mut first, mut second] = [1, 2].map(Rollout::new);
    sandbox.codex(first.user("Build the relay."));
    sandbox.codex(second.user("Fix the login."));
    let mut client = Client::of(&sandbox, "codex-mcp-client");
    assert!(client.note("Guess").unwrap_err().contains("`thread`"));
    let claim = json!({"kind": "work", "text": "Claimed", "thread": "main"});
    assert_eq!(client.call("note", claim.clone()).unwrap()["thread"], "main");
    for (rollout, said) in [(&first, "Build the relay."), (&second, "Fix the login.")] {
        client.meta = json!({"threadId": rollout.id});
        let thread = text(&client.call("note", claim.clone()).unwrap()["thread"]);
        assert_eq!(sandbox.said(&thread), [said]);
    }
}

#[test]
fn after_a_clear_a_call_lands_with_the_conversation_that_made_it() {
    let mut sandbox = Sandbox::new();
    sandbox.env.push(("CLAUDE_CODE_SESSION_ID".into(), "before".into()));
    sandbox.claude(Transcript::new("before").user("Build the relay."));
    let mut client = Client::of(&sandbox, "claude-code");
    assert_eq!(sandbox.said(&text(&client.note("One").unwrap()["thread"])), ["Build the relay."]);

    let mut after = Transcript::new("after");
    let path = sandbox.claude(after.user("Fix the login.").call("mcp__noloss__note", json!({})));
    let now = Timestamp::now().to_string();
    sandbox.write(&path, sandbox.read(&path).replace("2026-03-01T10:00:00Z", &now));
    assert_eq!(sandbox.said(&text(&client.note("Two").unwrap()["thread"])), ["Fix the login."]);
}
