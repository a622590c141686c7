//! The registry, and an engine that is defined outside the crate.

use std::ops::ControlFlow::Continue;
use std::path::Path;

use noloss_engines::reading::Sink;
use noloss_engines::{
    Conversation, Cursor, Engine, Environment, HookCall, HookEvent, Launch, LaunchError, ModelRef,
    ReadError, Registry, Reply, Spec, Surface, Transcripts, Via,
};
use serde_json::json;

use crate::stand_in::{Machine, request};
use crate::transcripts::{Home, told};

/// Keeps one message of the user's on each line, under a heading.
struct Diary;

const DIARY: Spec = Spec {
    aliases: &["journal"],
    shell_variables: &["GEMINI_CLI", "DIARY"],
    ..Spec::new("diary", "My Diary")
};

impl Engine for Diary {
    fn spec(&self) -> &Spec {
        &DIARY
    }

    fn transcripts(&self) -> Option<&dyn Transcripts> {
        Some(self)
    }
}

impl Transcripts for Diary {
    fn recognise(&self, path: &Path, _: Option<&str>) -> Result<Option<Conversation>, ReadError> {
        let is_own = std::fs::read(path).map_err(ReadError::io(path))?.starts_with(b"# Diary");
        is_own.then(|| Conversation::in_file(Self, "today", path)).transpose()
    }

    fn read(&self, _: &Cursor, sink: &mut Sink<'_>) -> Result<Cursor, ReadError> {
        let text = std::fs::read_to_string(&sink.conversation.path).unwrap();
        for (number, line) in text.lines().enumerate().skip(1) {
            sink.begin(&[&number.to_string()], None);
            sink.user(line, Via::Prompt);
        }
        Ok(Cursor::default())
    }
}

#[test]
fn an_engine_from_outside_is_named_recognised_and_read() {
    let (engines, home) = (Registry::builtin().with(Diary), Home::new());
    let path = home.write("notes.md", "# Diary\nStay offline.\n");
    assert!(Registry::builtin().recognise(&path, None).is_err());
    let (conversation, mut entries) = (engines.recognise(&path, None).unwrap(), Vec::new());
    assert_eq!(Some(&conversation.engine), engines.get("Journal"));
    let reading = conversation.read(&Cursor::default(), &mut |entry| {
        entries.push(entry);
        Continue(())
    });
    assert!(reading.is_ok());
    assert_eq!(told(&entries), ["Prompt: Stay offline."]);
    let error = engines.recognise(&home.write("other.md", "Other"), None).unwrap_err();
    assert!(error.to_string().contains("or My Diary wrote"), "{error}");
}

#[test]
fn what_an_engine_cannot_do_is_refused_by_name() {
    let engines = Registry::empty().with(Diary).with(Diary);
    assert_eq!(engines.names(|_| true), "diary");
    let (diary, environment) = (engines.named("diary").unwrap(), Environment::default());
    let launch = Launch::new(&engines, diary, Surface::Headless, &[], "/".as_ref(), &environment);
    assert!(matches!(launch, Err(LaunchError::Unsupported(_))));
    assert!(ModelRef::parse("diary", &engines).unwrap_err().to_string().contains("My Diary"));
}

#[test]
fn a_misspelt_name_gets_a_suggestion_and_a_strange_one_does_not() {
    let engines = Registry::builtin();
    for (typed, meant) in [("cluade", Some("claude")), ("Codx", Some("codex")), ("aider", None)] {
        assert_eq!(engines.suggestion(typed).map(|engine| engine.name()), meant);
        let message = engines.named(typed).unwrap_err().to_string();
        assert_eq!(message.contains("did you mean"), meant.is_some(), "{message}");
    }
}

#[test]
fn a_fork_that_sets_its_originals_variables_too_is_told_apart() {
    let engines = Registry::builtin().with(Diary);
    let caller = |names: &[&str]| {
        engines.caller(&names.iter().map(|name| (name, "1")).collect()).unwrap().engine.name()
    };
    assert_eq!([caller(&["GEMINI_CLI"]), caller(&["GEMINI_CLI", "DIARY"])], ["gemini", "diary"]);
}

#[test]
fn an_mcp_client_is_known_by_its_name_or_its_metadata() {
    let caller = |name, meta: serde_json::Value| {
        let caller = Registry::builtin().mcp_caller(name, meta.as_object().unwrap())?;
        Some((caller.engine.name(), caller.session))
    };
    assert_eq!(caller("claude-code", json!({"threadId": "t"})), Some(("claude", None)));
    assert_eq!(caller("", json!({"threadId": "t"})), Some(("codex", Some("t".into()))));
    assert_eq!(caller("an editor", json!({})), None);
}

#[test]
fn a_hook_is_the_engines_that_it_names_or_else_whose_input_it_has() {
    let read = |engine, event, json: &str| {
        let call =
            HookCall::read(&Registry::builtin(), engine, event, json, &Environment::default());
        call.ok().map(|call| (call.engine.name(), call.event))
    };
    let stop = r#"{"hook_event_name": "Stop", "transcript_path": "/a.jsonl", "prompt": "\ud83d"}"#;
    assert_eq!(read(None, None, stop), Some(("claude", HookEvent::Progress)));
    assert_eq!(read(Some("codex"), None, stop), Some(("codex", HookEvent::Progress)));
    assert_eq!(read(None, Some("BeforeAgent"), "{}"), Some(("gemini", HookEvent::BeforeRequest)));
    assert_eq!([read(Some("nobody"), None, stop), read(Some("codex"), None, "{}")], [None, None]);
}

#[test]
fn a_function_can_be_a_model() {
    let model = ModelRef::from_fn("echo", |request| Ok(Reply::new(request.prompt().to_owned())));
    let reply = model.ask_blocking(&request("Hello."), &Machine::new().access()).unwrap();
    assert_eq!((&*model.name(), &*reply.text), ("echo", "Hello."));
}
