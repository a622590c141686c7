//! Finding a folder's conversations, and the engine that calls.

use noloss_engines::{Driver, Environment, Registry, SearchScope};
use serde_json::{Value, json};

use crate::transcripts::{CWD, Home, jsonl, with};
use crate::{claude, codex, gemini};

fn sessions(engine: &str, environment: &Environment, cwd: &str) -> Vec<String> {
    let found = crate::engine(engine).find(environment, &SearchScope::tree(cwd)).unwrap();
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

fn claude_file(home: &Home, id: &str, rows: &[Value]) -> std::path::PathBuf {
    home.write(&format!(".claude/projects/-any/{id}.jsonl"), jsonl(rows))
}

fn said_in(id: &str, cwd: impl AsRef<std::path::Path>) -> Value {
    with(claude::user("Hello."), json!({"uuid": "u1", "sessionId": id, "cwd": cwd.as_ref()}))
}

#[test]
fn a_scope_has_subfolders_in_either_unicode_form_but_no_nested_project() {
    let home = Home::new();
    let root = home.path("cafe\u{301}");
    home.write("cafe\u{301}/vendor/lib/.git", "");
    home.write("cafe\u{301}/trees/one/.git", "");
    let scope =
        SearchScope::tree(&root).with_tree(&root.join("trees/one")).without_nested(&[".git"]);
    assert_eq!(scope.locate(&home.path("caf\u{e9}/api")), Some(root.join("api")));
    assert!(scope.contains(root.join("trees/one/api")));
    for outside in
        ["caf\u{e9}/vendor/lib", "caf\u{e9}/vendor/lib/src", "caf\u{e9}s", "caf\u{e9}/../x"]
    {
        assert!(!scope.contains(home.path(outside)), "{outside}");
    }
    let alone = SearchScope::default().with_folder(&root);
    assert!(alone.contains(&root) && !alone.contains(root.join("api")));
}

#[test]
fn claude_says_where_a_conversation_last_worked_and_who_drove_it() {
    let home = Home::new();
    let (shop, tree) = (home.path("shop"), home.path("shop/tree"));
    home.write("shop/tree/.git", "");
    home.write("shop/api/main.py", "");
    let long = json!({"message": {"role": "user", "content": "x".repeat(200_000)}});
    claude_file(&home, "shell", &[said_in("shell", &shop), said_in("shell", shop.join("api"))]);
    claude_file(&home, "tree", &[said_in("tree", &shop), with(said_in("tree", &tree), long)]);
    claude_file(
        &home,
        "cd",
        &[said_in("cd", "/srv/other"), json!({"type": "relocated", "relocatedCwd": shop})],
    );
    claude_file(&home, "sdk", &[with(said_in("sdk", &shop), json!({"entrypoint": "sdk-ts"}))]);
    let mut found =
        crate::engine("claude").find(&home.environment(), &SearchScope::tree(&shop)).unwrap();
    found.sort_by(|a, b| a.session.cmp(&b.session));
    let found: Vec<_> =
        found.iter().map(|it| (&*it.session, it.working_folder().unwrap(), it.driver)).collect();
    let (person, program) = (Driver::Person, Driver::Program);
    assert_eq!(
        found,
        [
            ("cd", &*shop, person),
            ("sdk", &shop, program),
            ("shell", &shop, person),
            ("tree", &tree, person)
        ]
    );
}

#[test]
fn a_transcript_that_was_moved_is_followed() {
    let home = Home::new();
    let moved = claude_file(&home, "s1", &[said_in("s1", CWD)]);
    let reopened =
        crate::engine("claude").reopen("s1", &home.path(".claude/projects/-old/s1.jsonl"));
    assert_eq!(reopened.unwrap().unwrap().path, moved);
}

#[test]
fn the_cache_is_private_holds_no_text_and_changes_no_result() {
    let home = Home::new();
    let id = |n| format!("01900000-0000-7000-8000-{n:012}");
    let rollout =
        |n| jsonl(&[codex::meta(&id(n), json!({"cwd": "/srv/other"})), codex::typed("Hello.")]);
    let paths: Vec<_> = (0..200).map(|n| home.write(&codex::name(&id(n)), rollout(n))).collect();
    let here = || sessions("codex", &home.environment(), CWD);
    assert_eq!(here(), [""; 0]);
    let cache =
        home.path(".cache/noloss/folders").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(!std::fs::read_to_string(&cache).unwrap().contains("Hello"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&cache.metadata().unwrap()) & 0o077, 0);

    // A file whose size and time are the same is not opened again.
    let written = paths[3].metadata().unwrap().modified().unwrap();
    let replace = |content: String| {
        std::fs::write(&paths[3], content).unwrap();
        std::fs::File::options()
            .write(true)
            .open(&paths[3])
            .unwrap()
            .set_modified(written)
            .unwrap();
    };
    replace(rollout(3).replace("/srv/other", "/srv/shop/"));
    assert_eq!(here(), [""; 0]);
    replace(rollout(3));

    let resumed = json!({"type": "turn_context", "payload": {"cwd": CWD}});
    let after = codex::typed(&"Go on. ".repeat(20_000));
    std::fs::write(&paths[7], rollout(7) + &jsonl(&[resumed, after])).unwrap();
    assert_eq!(here(), [id(7)]);
    std::fs::write(&cache, "[[").unwrap();
    assert_eq!(here(), [id(7)]);
    std::fs::remove_file(&cache).unwrap();
    assert_eq!(here(), [id(7)]);
}

#[test]
fn an_empty_twin_does_not_hide_a_gemini_chat() {
    let home = Home::new();
    home.write(".gemini/tmp/shop/.project_root", CWD);
    let real = jsonl(&[gemini::header("s1"), gemini::user("u1", &["Hello."])]);
    let real = home.write(".gemini/tmp/shop/chats/session-1-s1.jsonl", real);
    home.write(".gemini/tmp/shop/chats/session-2-s1.jsonl", jsonl(&[gemini::header("s1")]));
    assert_eq!(sessions("gemini", &home.environment(), CWD), ["s1"]);
    assert_eq!(crate::engine("gemini").reopen("s1", &real).unwrap().unwrap().path, real);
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
