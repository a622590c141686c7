//! Each engine as a model, against a stand-in that prints what the real one does.

use noloss_engines::{ModelError, Registry};

use crate::stand_in::{Machine, RECORD};

const CLAUDE: &str = r#"{"is_error":false,"result":"","structured_output":{"a":1},"total_cost_usd":0.0031,"usage":{"input_tokens":10,"cache_read_input_tokens":90,"output_tokens":7}}"#;
const CODEX: &str = r#"{"type":"item.completed","item":{"type":"error","message":"A notice"}}
{"type":"item.completed","item":{"type":"agent_message","text":"{\"a\":1}"}}
{"type":"turn.completed","usage":{"input_tokens":100,"output_tokens":7}}"#;
const GEMINI: &str = r#"A notice
{
  "response": "```json\n{\"a\":1}\n```",
  "stats": {"models": {"m": {"tokens": {"prompt": 100, "candidates": 5, "thoughts": 2}}}}
}"#;
const OPENCODE: &str = r#"{"type":"step_start"}
{"type":"text","part":{"text":"{\"a\":1}"}}
{"type":"step_finish","part":{"cost":0.002,"tokens":{"input":10,"output":7,"cache":{"read":90}}}}"#;

fn printing(engine: &str, stdout: &str, then: &str) -> Machine {
    let script = format!(
        r#"[ "$1" = --version ] && exit; {RECORD}; pwd > "$HOME/cwd"; cat "$HOME/stdout"; {then}"#
    );
    let machine = Machine::new().install(engine, &script);
    machine.write("stdout", stdout);
    machine
}

#[tokio::test]
async fn each_engine_gives_its_answer_and_spend_from_a_folder_that_is_removed() {
    for (engine, stdout, micro_usd) in [
        ("claude", CLAUDE, Some(3100)),
        ("claude", &format!(r#"[{{"type":"system"}},{CLAUDE}]"#), Some(3100)),
        ("codex", CODEX, None),
        ("gemini", GEMINI, None),
        ("opencode", OPENCODE, Some(2000)),
    ] {
        let machine = printing(engine, stdout, "");
        let reply = machine.ask(engine, "/init").await.unwrap();
        assert_eq!(reply.json(), Some(r#"{"a":1}"#), "{engine}");
        let usage = reply.usage.unwrap();
        assert_eq!((usage.tokens_in, usage.tokens_out, usage.micro_usd), (100, 7, micro_usd));
        assert!(machine.read("stdin").ends_with("\n/init"), "{engine}");
        assert!(!std::path::Path::new(machine.read("cwd").trim()).exists());
    }
}

#[tokio::test]
async fn each_engine_tells_of_a_limit() {
    let logged = r#"echo 'message="stream error" error.error="Rate limit"' >&2; sleep 600"#;
    for (engine, stdout, then) in [
        ("claude", r#"{"is_error":true,"api_error_status":429,"result":"No"}"#, "exit 1"),
        ("codex", r#"{"type":"turn.failed","error":{"message":"Your usage limit"}}"#, "exit 1"),
        ("gemini", "", r#"printf 'trace\n{\n "error": {"message": "No"}\n}' >&2; exit 173"#),
        (
            "opencode",
            r#"{"type":"error","error":{"name":"E","data":{"statusCode":429}}}"#,
            "exit 1",
        ),
        ("opencode", "", logged),
    ] {
        let answer = printing(engine, stdout, then).ask(engine, "").await;
        assert!(matches!(answer, Err(ModelError::RateLimited { .. })), "{engine}: {answer:?}");
    }
}

#[tokio::test]
async fn an_engine_that_breaks_is_quoted() {
    for engine in Registry::builtin().iter().filter(|it| it.model().is_some()).map(|it| it.name()) {
        let error = printing(engine, "", "echo Sign in >&2; exit 1").ask(engine, "").await;
        assert_eq!(error.unwrap_err().to_string(), "failed: exited with status 1: Sign in");
    }
}

#[tokio::test]
async fn a_prompt_attaches_nothing() {
    for (engine, stdout, file, live) in [
        ("gemini", GEMINI, "stdin", r"\@notes $skill"),
        ("codex", CODEX, "stdin", r"@notes $\skill"),
        ("claude", CLAUDE, "env", "CLAUDE_CODE_DISABLE_ATTACHMENTS=1"),
    ] {
        let machine = printing(engine, stdout, "");
        machine.ask(engine, "@notes $skill").await.unwrap();
        assert!(machine.read(file).contains(live), "{engine}");
    }
}

#[tokio::test]
async fn gemini_has_the_users_sign_in_but_keeps_its_chat_elsewhere() {
    let chat = r#"cd "$GEMINI_CLI_HOME/.gemini"; mkdir -p tmp; touch tmp/chat; cp oauth_creds.json ~/seen"#;
    let machine = printing("gemini", GEMINI, chat);
    machine.write(".gemini/oauth_creds.json", "signed in");
    machine.write(".gemini/tmp/older", "");
    machine.ask("gemini", "").await.unwrap();
    assert_eq!(machine.read("seen"), "signed in");
    assert!(!machine.path(".gemini/tmp/chat").exists());
    assert!(machine.path(".gemini/oauth_creds.json").exists());
}

#[tokio::test]
async fn codex_runs_without_the_users_servers() {
    let machine = printing("codex", CODEX, "");
    machine.write(".codex/config.toml", "[mcp_servers.tracker]\ncommand = 'tracker'\n");
    machine.ask("codex", "").await.unwrap();
    assert!(machine.args().contains(&"mcp_servers.tracker.enabled=false".to_owned()));
}

#[tokio::test]
async fn opencode_keeps_the_users_inline_settings() {
    let inline =
        |settings| printing("opencode", OPENCODE, "").with("OPENCODE_CONFIG_CONTENT", settings);
    let machine = inline(r#"{"model": "mine", /* a comment */}"#);
    machine.ask("opencode", "").await.unwrap();
    let env = machine.read("env");
    assert!(env.contains(r#""model":"mine""#) && env.contains(r#""*":"deny""#));
    let error = inline(r#"{"agent": 1}"#).ask("opencode", "").await.unwrap_err();
    assert!(error.to_string().contains("OPENCODE_CONFIG_CONTENT"));
}
