//! Starting, resuming and asking stand-ins for each version.

use std::fs;
use std::path::Path;

use noloss_engines::Surface::{Headless, Terminal};
use noloss_engines::{LaunchError, ModelError};
use serde_json::Value;

use super::upgrade::{upgrade, written_by_version_1};
use super::{v1, v2};
use crate::launch::{prepare, seed};
use crate::stand_in::Machine;

const ONE: &str = "1.19.5";
const TWO: &str = "opencode v2.2.5";

fn machine(engine: &str, version: &str, then: &str) -> Machine {
    let script = format!(
        r#"[ "$1" = --version ] && echo '{version}' && exit
        printf '%s\0' "$@" > "$HOME/args"; env > "$HOME/env"; {then}"#
    );
    Machine::new().install(engine, &script)
}

fn variable(machine: &Machine, name: &str) -> Option<String> {
    machine.read("env").lines().find_map(|line| Some(line.strip_prefix(name)?[1..].to_owned()))
}

#[test]
fn an_interface_gets_the_seed_from_a_plugin_that_is_removed() {
    let (store, _) = written_by_version_1();
    for (engine, version, resume, expected) in [
        ("opencode", ONE, None, "--auto --prompt"),
        ("opencode", ONE, Some("s1"), "--auto --session s1"),
        ("opencode", TWO, None, "--auto --standalone --prompt"),
        ("opencode", TWO, Some("s1"), "--auto --session s1 --standalone --prompt"),
        ("kilo", "7.7.9", None, "--auto --prompt"),
        ("kilo", "7.7.9", Some("s1"), "--auto --session s1"),
    ] {
        let settings = format!("{}_CONFIG_CONTENT", engine.to_uppercase());
        let machine = machine(engine, version, "").with(&settings, r#"{"plugin":["mine"]}"#);
        let machine = machine.with("OPENCODE_DB", store.path.to_str().unwrap());
        let mut launch = prepare(&machine, engine, &seed(450), Terminal, &["--auto"]).unwrap();
        if let Some(session) = resume {
            launch = launch.resuming(session).unwrap();
        }
        let mut running = launch.spawn().unwrap();
        running.wait().unwrap();

        let settings: Value =
            serde_json::from_str(&variable(&machine, &settings).unwrap()).unwrap();
        assert_eq!(settings["plugin"][0], "mine");
        let plugin = Path::new(settings["plugin"][1].as_str().unwrap());
        let file = |name| fs::read_to_string(plugin.join(name)).unwrap();
        let (told, mut args) =
            (serde_json::from_str::<Value>(&file("launch.json")).unwrap(), machine.args());
        if expected.ends_with("--prompt") {
            assert_eq!((&told["placeholder"], &told["resume"]), (&args.pop().into(), &Value::Null));
        } else {
            assert_eq!(told["resume"], "s1");
        }
        assert_eq!(args.join(" "), expected);
        assert!(file("seed.md") == seed(450) && !machine.args().concat().contains("notes.txt"));
        assert_eq!(variable(&machine, "KILO_NO_DAEMON").is_some(), engine == "kilo");
        drop(running);
        assert!(!plugin.exists());
    }
}

#[test]
fn a_choice_that_would_lose_the_seed_is_refused() {
    for (version, option) in [(ONE, "--pure"), (ONE, "-c"), (ONE, "attach"), (TWO, "--server")] {
        let machine = machine("opencode", version, "");
        let launch = prepare(&machine, "opencode", &seed(1), Terminal, &[option]).unwrap();
        assert!(launch.spawn().err().unwrap().to_string().contains(&format!("`{option}`")));
        assert!(!machine.path("args").exists());
    }
}

#[test]
fn a_supervised_version_2_runs_a_server_of_its_own() {
    let machine = machine("opencode", TWO, "");
    let launch = prepare(&machine, "opencode", &seed(1), Headless, &["--", "-x"]).unwrap();
    launch.self_contained().spawn().unwrap().wait().unwrap();
    assert_eq!(machine.args(), ["run", "--standalone", "--", "-x"]);
}

#[test]
fn a_version_resumes_only_a_session_of_which_it_sees_every_prompt() {
    let (store, _) = written_by_version_1();
    let resumable = |session| {
        [ONE, TWO].map(|version| {
            let machine =
                machine("opencode", version, "").with("OPENCODE_DB", store.path.to_str().unwrap());
            let launch = prepare(&machine, "opencode", &seed(1), Headless, &[]).unwrap();
            !matches!(launch.resuming(session), Err(LaunchError::CannotResume(_)))
        })
    };
    assert_eq!(resumable("s1"), [true, true]);
    upgrade(&store);
    assert_eq!(resumable("s1"), [true, true]);
    store.save_v2("s1", &[v2::user(110, "New.")]);
    assert_eq!(resumable("s1"), [false, true]);
    store.save("s2", &[v1::user(120, &[v1::text("Old.")])]);
    assert_eq!(resumable("s2"), [true, false]);
    assert!(!resumable("unknown")[1]);
}

#[tokio::test]
async fn version_2_is_asked_with_its_own_options_and_tells_of_a_limit() {
    let limit =
        r#"{"type":"error","error":{"type":"provider.rate-limit","message":"No","status":429}}"#;
    let machine = machine("opencode", TWO, &format!("echo '{limit}'; exit 1"));
    assert!(matches!(machine.ask("opencode", "").await, Err(ModelError::RateLimited { .. })));
    let has = |option: &str| machine.args().contains(&option.to_owned());
    assert!(has("--standalone") && !has("--pure"));
}
