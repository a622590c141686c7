//! Launching stand-in engines with a seed.

use std::ffi::OsString;
use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use noloss_engines::Surface::{Headless, Terminal};
use noloss_engines::{Environment, Launch, LaunchError, Registry, Surface};
use serde_json::Value;

use crate::stand_in::{Machine, RECORD, eventually};

/// On a terminal most engines inherit stdin, which a test must not read.
const RECORD_ARGS: &str = r#"printf '%s\0' "$@" > "$HOME/args""#;

pub(crate) fn seed(kilobytes: usize) -> String {
    let lines = "> --flag \"@notes.txt\" - $skill 日本語 /init !ls\n".repeat(kilobytes * 20);
    format!("[noloss seed A begins]\n{lines}[noloss seed A ends]\n")
}

fn unseeded(
    machine: &Machine,
    engine: &str,
    surface: Surface,
    args: &[OsString],
) -> Result<Launch, LaunchError> {
    let (engines, environment) = (Registry::builtin(), machine.environment());
    Launch::new(&engines, &crate::engine(engine), surface, args, machine.home(), &environment)
}

pub(crate) fn prepare(
    machine: &Machine,
    engine: &str,
    seed: &str,
    surface: Surface,
    args: &[&str],
) -> Result<Launch, LaunchError> {
    let args: Vec<OsString> = args.iter().map(Into::into).collect();
    unseeded(machine, engine, surface, &args)?.seeded(seed)
}

fn run(machine: &Machine, engine: &str, seed: &str, surface: Surface, args: &[&str]) {
    let launch = prepare(machine, engine, seed, surface, args).unwrap();
    assert!(launch.spawn().unwrap().wait().unwrap().success());
}

/// Fails unless `received` is the escaped seed, with the legend as its second line.
fn assert_whole(engine: &str, received: &str, seed: &str) {
    let escaping = crate::engine(engine).escaping();
    let legend = escaping.legend().map(|legend| format!("{legend}\n")).unwrap_or_default();
    let expected = escaping.apply(seed).replacen('\n', &format!("\n{legend}"), 1);
    assert!(received == expected, "{engine} got {received:.300}");
}

#[test]
fn a_headless_engine_gets_the_seed_on_stdin_and_only_the_users_arguments() {
    let cases: &[(&str, Surface, &[&str], &[&str])] = &[
        ("claude", Headless, &["--model", "m"], &["-p", "--model", "m"]),
        ("claude", Terminal, &["--print"], &["--print"]),
        ("codex", Headless, &["-p", "exec"], &["exec", "-p", "exec"]),
        ("codex", Terminal, &["-m", "m", "exec"], &["-m", "m", "exec"]),
        ("gemini", Terminal, &["-p", "--yolo"], &["--yolo"]),
        ("gemini", Terminal, &["-p", "Go on"], &["-p", "Go on"]),
        ("opencode", Headless, &[], &["run"]),
        ("opencode", Terminal, &["run", "--pure"], &["run", "--pure"]),
    ];
    let seed = seed(450);
    for &(engine, surface, args, expected) in cases {
        let machine = Machine::new().install(engine, RECORD);
        assert_eq!(prepare(&machine, engine, &seed, surface, args).unwrap().surface(), Headless);
        run(&machine, engine, &seed, surface, args);
        assert_eq!(machine.args(), expected);
        assert_whole(engine, &machine.read("stdin"), &seed);
    }
}

#[test]
fn a_headless_engine_resumes_by_its_own_words() {
    for (engine, expected) in [
        ("claude", "-p --resume S -m m"),
        ("codex", "exec -m m resume S -"),
        ("gemini", "--resume S -m m"),
    ] {
        let machine = Machine::new().install(engine, RECORD);
        let launch = prepare(&machine, engine, &seed(1), Headless, &["-m", "m"]).unwrap();
        launch.resuming("S").unwrap().spawn().unwrap().wait().unwrap();
        assert_eq!(machine.args().join(" "), expected);
    }
}

#[test]
fn claudes_interface_gets_the_seed_on_stdin() {
    let machine = Machine::new().install("claude", RECORD);
    run(&machine, "claude", &seed(450), Terminal, &["--model", "m"]);
    assert_eq!(machine.args(), ["--model", "m"]);
    assert_whole("claude", &machine.read("stdin"), &seed(450));
}

#[test]
fn geminis_interface_keeps_the_users_node_options() {
    let script = format!(r#"{RECORD_ARGS}; echo "$NODE_OPTIONS" > options"#);
    let machine = Machine::new().install("gemini", &script).with("NODE_OPTIONS", "--no-warnings");
    run(&machine, "gemini", &seed(1), Terminal, &["-m", "m"]);
    assert!(machine.read("options").starts_with("--no-warnings --require \""));
    let args = machine.args();
    assert_eq!([&args[0], &args[2], &args[3]], ["--prompt-interactive", "-m", "m"]);
}

#[test]
fn geminis_interface_opens_only_once_it_has_taken_the_catch_up() {
    for (status, runs) in [(0, "--resume S --prompt\n--resume S \n"), (42, "--resume S --prompt\n")]
    {
        let script = format!(r#"echo "$1 $2 $3" >> runs; exit {status}"#);
        let machine = Machine::new().install("gemini", &script);
        let launch = prepare(&machine, "gemini", &seed(1), Terminal, &[]).unwrap();
        let started = launch.resuming("S").unwrap().spawn().map(|mut it| it.wait().unwrap());
        assert_eq!((started.is_ok(), &*machine.read("runs")), (status == 0, runs));
    }
}

#[test]
fn codexs_interface_resumes_a_thread_that_holds_the_seed() {
    let server = r#"
        echo '{"id":"initialize","result":{}}'; echo '{"method":"a/notice"}'
        echo '{"id":"thread/start","result":{"thread":{"id":"T"}}}'
        echo '{"id":"thread/inject_items","result":{}}'; tail -n 1 > injected"#;
    let script = format!("if [ $1 = app-server ]; then {server}; else {RECORD_ARGS}; fi");
    let machine = Machine::new().install("codex", &script);
    run(&machine, "codex", &seed(450), Terminal, &["-m", "m"]);
    let request: Value = serde_json::from_str(&machine.read("injected")).unwrap();
    let text = request["params"]["items"][0]["content"][0]["text"].as_str().unwrap();
    assert_whole("codex", text, &seed(450));
    let args = machine.args();
    assert_eq!(args[..5], ["resume", "T", "-m", "m", "--"]);
    assert!(args[5].starts_with("[noloss seed A begins]") && args[5].ends_with("A ends]"));
}

#[test]
fn codex_is_not_started_without_its_seed() {
    let refusal = r#"echo '{"id":"initialize","error":{"message":"Too old"}}'; cat > /dev/null"#;
    let machine = Machine::new().install("codex", refusal);
    let error = prepare(&machine, "codex", &seed(200), Terminal, &[]).unwrap().spawn();
    assert!(error.unwrap_err().to_string().contains("Too old"));
}

#[test]
fn what_could_not_arrive_safely_is_refused() {
    let machine = Machine::new().install("codex", "");
    let refusal = |seed: &str| prepare(&machine, "codex", seed, Headless, &[]).err();
    for command in ["", "!ls", "/init", " /init", "--yolo"] {
        assert!(matches!(refusal(command), Some(LaunchError::NotASeed)));
    }
    assert!(matches!(refusal(&seed(1200)), Some(LaunchError::TooLarge { .. })));
}

#[test]
fn a_missing_engine_comes_with_how_to_install_it() {
    let machine = Machine::new();
    let environment: Environment = [("PATH", machine.home())].into_iter().collect();
    assert!(!crate::engine("codex").is_installed(&environment));
    let error = unseeded(&machine.with("PATH", "/nowhere"), "codex", Terminal, &[]).err().unwrap();
    assert!(error.to_string().contains("npm install -g @openai/codex"));
}

#[test]
fn the_successor_does_not_inherit_the_old_conversations_id() {
    let machine = Machine::new().with("CODEX_THREAD_ID", "old").install("claude", RECORD);
    run(&machine, "claude", &seed(1), Headless, &[]);
    assert!(!machine.read("env").contains("CODEX_THREAD_ID"));
}

#[test]
fn ending_an_engine_ends_the_process_that_it_launched() {
    for (trap, grace, signal) in [("", 60_000, 15), ("trap '' TERM;", 50, 9)] {
        let script = format!("{trap} sleep 600 & echo $! > pid; wait");
        let machine = Machine::new().install("gemini", &script);
        let launch = prepare(&machine, "gemini", &seed(1), Headless, &[]);
        let mut running = launch.unwrap().spawn().unwrap();
        eventually(|| machine.has_pid());
        assert_eq!(running.end(Duration::from_millis(grace)).unwrap().signal(), Some(signal));
        machine.assert_process_ends();
    }
}

#[test]
fn a_self_contained_codex_stays_off_the_shared_server() {
    let machine = Machine::new().install("codex", RECORD_ARGS);
    let args_on = |surface| {
        let launch = unseeded(&machine, "codex", surface, &[]);
        launch.unwrap().self_contained().spawn().unwrap().wait().unwrap();
        machine.args()
    };
    assert_eq!(args_on(Terminal), ["-c", "features.daemon_auto_start=false"]);
    machine.write(".codex/app-server-control/socket", "");
    assert_eq!(args_on(Terminal), ["--no-daemon"]);
    assert_eq!(args_on(Headless), ["exec"]);
}

#[test]
#[cfg(target_os = "linux")]
fn codex_is_in_the_conversation_whose_rollout_it_holds_open_for_writing() {
    let script = r#"for id in own other; do
            echo '{"type":"session_meta","payload":{"id":"'$id'","cwd":"/"}}' > rollout-$id.jsonl
        done
        sleep 600 3>> rollout-own.jsonl 4< rollout-other.jsonl & echo $! > pid; wait"#;
    let machine = Machine::new().install("codex", script);
    let mut running = prepare(&machine, "codex", &seed(1), Headless, &[]).unwrap().spawn().unwrap();
    eventually(|| machine.has_pid() && running.session().is_some());
    let session = running.session();
    running.end(Duration::from_secs(60)).unwrap();
    assert_eq!(session.as_deref(), Some("own"));
}

#[test]
fn claude_says_which_conversation_it_is_in_also_behind_a_wrapper() {
    let script = r#"mkdir -p .claude/sessions; sleep 600 &
        echo '{"sessionId":"S"}' > .claude/sessions/$!.json; echo $! > pid; wait"#;
    let machine = Machine::new().install("claude", script);
    let launch = prepare(&machine, "claude", &seed(1), Headless, &[]);
    let mut running = launch.unwrap().spawn().unwrap();
    eventually(|| machine.has_pid());
    let session = running.session();
    running.end(Duration::from_secs(60)).unwrap();
    assert_eq!(session.as_deref(), Some("S"));
}
