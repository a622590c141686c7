//! Finding a folder's conversations, and the engine that calls.

use noloss_engines::{Environment, Registry};
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, jsonl, with};
use crate::{claude, codex, gemini};

fn sessions(engine: &str, environment: &Environment, cwd: &str) -> Vec<String> {
    let found = crate::engine(engine).find(environment, cwd.as_ref()).unwrap();
    found.into_iter().map(|conversation| conversation.session).collect()
}

fn claude_says(text: &str, more: Value) -> String {
    jsonl(&claude::chain([with(claude::user(text), more)]))
}

#[test]
fn an_empty_home_has_no_conversations() {
    let home = Home::new();
    for engine in Registry::builtin().iter() {
        assert_eq!(sessions(engine.name(), &home.environment(), CWD), [""; 0]);
        assert_eq!(engine.find_session(&home.environment(), "s1").unwrap(), None);
    }
}

#[test]
fn claude_lists_this_folders_own_conversations_by_their_last_message() {
    let home = Home::new();
    let save = |id: &str, text, more| {
        let content = claude_says(text, with(json!({"sessionId": id}), more));
        home.write(&format!("moved/projects/-srv-shop/{id}.jsonl"), content)
    };
    save("newer", "Hello.", json!({"timestamp": "2026-03-02T10:00:00Z"}));
    save("older", "Hello.", json!({}));
    save("namesake", "Hello.", json!({"cwd": "/srv-shop"}));
    save("helper", "Hello.", json!({"isSidechain": true}));
    save("blank", "<command-name>/exit</command-name>", json!({}));
    let environment = [("CLAUDE_CONFIG_DIR", home.path("moved"))].into_iter().collect();
    assert_eq!(sessions("claude", &environment, "/srv/shop/"), ["newer", "older"]);
    assert_eq!(sessions("claude", &environment, "/srv-shop"), ["namesake"]);
    assert!(crate::engine("claude").find_session(&environment, "blank").unwrap().is_some());
    assert!(
        crate::engine("claude").find_session(&environment, "../-srv-shop/older").unwrap().is_none()
    );
}

#[test]
fn claude_names_a_folder_by_utf16_units_and_cuts_a_long_one() {
    let home = Home::new();
    let long = format!("/{}", "a".repeat(250));
    for (cwd, name) in [("/é😀", "----".to_owned()), (&long, format!("-{}-1x2y", "a".repeat(199)))]
    {
        home.write(
            &format!(".claude/projects/{name}/s1.jsonl"),
            claude_says("Hello.", json!({"cwd": cwd})),
        );
        assert_eq!(sessions("claude", &home.environment(), cwd), ["s1"]);
    }
}

#[test]
fn codex_lists_archived_and_compressed_threads_but_no_sub_agent() {
    let home = Home::new();
    let id = |n| format!("01900000-0000-7000-8000-00000000000{n}");
    let rollout = |n, more| jsonl(&[codex::meta(&id(n), more), codex::typed("Hello.")]);
    let packed = zstd::encode_all(rollout(1, json!({})).as_bytes(), 0).unwrap();
    home.write(&format!("{}.zst", codex::name(&id(1))), packed);
    home.write(
        &format!(".codex/archived_sessions/rollout-0-{}.jsonl", id(2)),
        rollout(2, json!({})),
    );
    home.write(
        &codex::name(&id(3)),
        rollout(3, json!({"thread_source": "subagent", "session_id": id(1)})),
    );
    home.write(&codex::name(&id(4)), rollout(4, json!({"cwd": "/srv/other"})));
    home.write(&codex::name(&id(5)), [0x28, 0xB5, 0x2F, 0xFD, 0xFF]);
    home.write(".codex/session_index.jsonl", jsonl(&[json!({"id": id(1), "thread_name": "Shop"})]));
    let environment = [("CODEX_HOME", home.path(".codex"))].into_iter().collect();
    let mut found = sessions("codex", &environment, CWD);
    found.sort();
    assert_eq!(found, [id(1), id(2)]);
    let parent = crate::engine("codex").find_session(&environment, &id(3)).unwrap().unwrap();
    assert_eq!((parent.session, parent.title.as_deref()), (id(1), Some("Shop")));
}

#[test]
fn gemini_lists_chats_by_slug_or_hash_and_each_once() {
    const HASH_OF_CWD: &str = "e7c7ea0ba435fd310e06a812a878b49ac2e1ffa26f10919d35caaaa22b239a7e";
    let home = Home::new();
    let chat = |id, more, day| {
        let said = with(
            gemini::user("u1", &["Hello."]),
            json!({"timestamp": format!("2026-03-0{day}T10:00:00Z")}),
        );
        jsonl(&[with(gemini::header(id), more), said])
    };
    home.write(".gemini/projects.json", json!({"projects": {CWD: "shop"}}).to_string());
    home.write(".gemini/tmp/shop/chats/session-s2.jsonl", chat("s2", json!({}), 2));
    home.write(
        ".gemini/tmp/shop/chats/session-s3.jsonl",
        chat("s3", json!({"kind": "subagent"}), 3),
    );
    home.write(".gemini/tmp/shop-1/.project_root", "/home/shop");
    home.write(".gemini/tmp/shop-1/chats/session-s4.jsonl", chat("s4", json!({}), 4));
    let older = format!(".gemini/tmp/{HASH_OF_CWD}/chats/session-s1.json");
    home.write(&older, gemini::document(&[gemini::user("u1", &["Hello."])]));
    home.write(&format!("{older}l"), chat("s1", json!({}), 1));
    let environment = [("GEMINI_CLI_HOME", home.path(""))].into_iter().collect();
    assert_eq!(sessions("gemini", &environment, CWD), ["s2", "s1"]);
    let other = crate::engine("gemini").find_session(&environment, "s4").unwrap().unwrap();
    assert_eq!(other.cwd.as_deref(), Some("/home/shop".as_ref()));
}

#[test]
fn the_caller_is_the_engine_that_marked_the_environment() {
    let called = |vars: &[(&str, &str)]| {
        Registry::builtin()
            .caller(&vars.iter().copied().collect())
            .map(|caller| (caller.engine.name(), caller.session))
    };
    assert_eq!(called(&[("CODEX_HOME", "/x"), ("CLAUDECODE", "")]), None);
    assert_eq!(called(&[("GEMINI_CLI", "1")]), Some(("gemini", None)));
    let nested = [("CLAUDECODE", "1"), ("CODEX_THREAD_ID", "t1")];
    assert_eq!(called(&nested), Some(("codex", Some("t1".to_owned()))));
}
