//! A seed reaches the engine whole, in an escaping that can be undone, and never in its arguments.

use std::fs;

use noloss_engines::Surface::{Headless, Terminal};
use noloss_engines::{EngineRef, Escaping, LaunchError};

use super::{SESSION, all};
use crate::launch::{prepare, seed};
use crate::stand_in::Machine;

/// Words of the seed that no escaping changes.
const WORDS: &str = "日本語";

/// Every run keeps its arguments, and what it is sent on stdin or in a private folder. The stdin
/// that an interface inherits from the test is not a regular file.
const RECORD_ARGS: &str = r#"printf '%s\0' "$@" >> "$HOME/args""#;
const RECORD_SENT: &str = r#"[ -f /dev/stdin ] && cat > "$HOME/sent.stdin"
    for file in "$TMPDIR"/noloss-*/*; do [ -f "$file" ] && cp "$file" "$HOME/sent.${file##*/}"; done; true"#;

/// Every text that the engine was sent: whole files, and the strings in those that are JSON.
fn sent_texts(machine: &Machine) -> Vec<String> {
    fn strings(value: serde_json::Value, found: &mut Vec<String>) {
        match value {
            serde_json::Value::String(text) => found.push(text),
            serde_json::Value::Array(values) => {
                values.into_iter().for_each(|it| strings(it, found))
            }
            serde_json::Value::Object(members) => {
                members.into_values().for_each(|it| strings(it, found))
            }
            _ => {}
        }
    }
    let mut found = Vec::new();
    for file in machine.home().read_dir().unwrap().flatten() {
        if file.file_name().to_string_lossy().starts_with("sent.") {
            let text = fs::read_to_string(file.path()).unwrap();
            strings(serde_json::from_str(&text).unwrap_or_else(|_| text.into()), &mut found);
        }
    }
    found
}

fn unescaped(escaping: Escaping, text: &str) -> String {
    let legend = escaping.legend().map(|legend| format!("{legend}\n"));
    escaping.reverse(&text.replacen(&legend.unwrap_or_default(), "", 1)).into_owned()
}

fn machine_with(engine: &EngineRef, helper_commands: &str) -> Machine {
    let script = format!("{RECORD_ARGS}\n{helper_commands}\n{RECORD_SENT}");
    let machine = Machine::new().install(engine.spec().programs[0], &script);
    machine.write("tmp/keep", "");
    let tmp = machine.path("tmp").display().to_string();
    machine.with("TMPDIR", &tmp)
}

#[test]
fn a_seed_arrives_whole_and_is_in_no_argument() {
    for (engine, fixtures) in all().into_iter().filter(|(engine, _)| engine.launcher().is_some()) {
        for (surface, resumes, kilobytes) in [
            (Headless, false, 450),
            (Headless, true, 1),
            (Terminal, false, 1),
            (Terminal, false, 450),
            (Terminal, true, 1),
        ] {
            let case = format!("{engine}, {surface:?}, resuming: {resumes}, {kilobytes} KB");
            let (machine, seed) =
                (machine_with(&engine, fixtures.helper_commands), seed(kilobytes));
            let launch = prepare(&machine, engine.name(), &seed, surface, &[]).unwrap();
            let launch = match if resumes { launch.resuming(SESSION) } else { Ok(launch) } {
                Err(LaunchError::CannotResume(_)) if !engine.can_resume() => continue,
                launch => launch.unwrap(),
            };
            let mut running = launch.spawn().unwrap();
            assert!(running.wait().unwrap().success(), "{case}");
            let (args, sent) = (machine.read("args"), sent_texts(&machine));
            assert!(sent.iter().any(|text| unescaped(engine.escaping(), text) == seed), "{case}");
            assert!(!args.contains(WORDS), "{case}");
            assert!(!resumes || args.contains(SESSION), "{case}");
            drop(running);
            assert_eq!(machine.path("tmp").read_dir().unwrap().count(), 1, "{case} left a file");
        }
    }
}

#[test]
fn a_session_id_cannot_pass_for_an_option() {
    for (engine, fixtures) in all().into_iter().filter(|(engine, _)| engine.launcher().is_some()) {
        let machine = machine_with(&engine, fixtures.helper_commands);
        let launch = prepare(&machine, engine.name(), &seed(1), Headless, &[]).unwrap();
        assert!(matches!(launch.resuming("--yolo"), Err(LaunchError::CannotResume(_))), "{engine}");
    }
}
