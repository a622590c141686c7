//! `install`, `uninstall` and `doctor`.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::conversations::Transcript;
use crate::sandbox::{Ran, Sandbox, column, text};

const ENGINES: [&str; 8] =
    ["claude", "codex", "gemini", "opencode", "kilo", "pi", "qwen", "copilot"];
const SETTINGS: &str = r#"{
    // Mine.
    "zeta": [1, 2], /* and this */
    "hooks": {
        "Stop": [
            { "hooks": [{ "type": "command", "command": "say noloss hook" }] }
        ]
    },
    "alpha": "é"
}
"#;
const CONFIG: &str =
    "# Mine.\nmodel = 'm' # and this\n\n[mcp_servers.other]\ncommand = \"other\"\n";

impl Sandbox {
    fn standing(&self, engine: &str) -> Value {
        self.json(&["doctor"])["engines"][ENGINES.iter().position(|&it| it == engine).unwrap()]
            .take()
    }

    fn settings(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }
}

#[test]
fn twice_is_once_and_uninstalling_leaves_no_file() {
    for (engine, scope) in ENGINES.into_iter().flat_map(|it| [(it, "--project"), (it, "--user")]) {
        let sandbox = Sandbox::sqlite();
        let changed = |command, more: &[&str]| {
            column(&sandbox.json(&[&[command, engine, scope], more].concat())["changes"], "path")
        };
        let files = changed("install", &["--dry-run"]);
        let base = if scope == "--user" { &sandbox.home } else { &sandbox.project };
        assert!(!files.is_empty() && files.iter().all(|it| it.starts_with(base.to_str().unwrap())));
        let present = || files.iter().filter(|file| fs::exists(file).unwrap()).count();
        assert_eq!(present(), 0);
        assert_eq!(changed("install", &[]), files);
        assert_eq!(changed("install", &[]), [""; 0]);
        assert_eq!(column(&sandbox.standing(engine)["installed"], "addition"), ["hooks", "mcp"]);
        assert_eq!((changed("uninstall", &["--dry-run"]), present()), (files.clone(), files.len()));
        assert_eq!((changed("uninstall", &[]), present()), (files.clone(), 0));
        assert_eq!(changed("uninstall", &[]), [""; 0]);
    }
}

#[test]
fn the_users_settings_come_back_byte_for_byte() {
    let files = [
        ("claude", ".claude/settings.json", SETTINGS),
        ("codex", ".codex/hooks.json", SETTINGS),
        ("codex", ".codex/config.toml", CONFIG),
        ("codex", ".codex/config.toml", "mcp_servers = { other = { command = 'x' } }\n"),
        ("gemini", ".gemini/settings.json", SETTINGS),
        ("opencode", "opencode.jsonc", SETTINGS),
    ];
    for (engine, path, clean) in files {
        for saved in [clean.to_owned(), format!("\u{feff}{}", clean.replace('\n', "\r\n"))] {
            let sandbox = Sandbox::sqlite();
            sandbox.write(path, &saved);
            sandbox.run(&["install", engine, "--project"]).ok();
            let installed = sandbox.read(path);
            assert!(installed.len() > saved.len());
            assert_eq!(installed.contains("Mine."), saved.contains("Mine."));
            sandbox.run(&["uninstall", engine]).ok();
            assert_eq!(
                sandbox.read(path).replace(" }", "}"),
                saved.replace(" }", "}"),
                "{installed}"
            );
        }
    }
}

#[test]
fn a_file_that_cannot_be_used_stops_every_change() {
    let flawed: [(&str, &str, &[u8], &str); 7] = [
        ("claude", ".mcp.json", b"{\"a\": 1 \"b\": 2}", "line 1"),
        ("claude", ".mcp.json", b"[]", "no JSON object"),
        ("claude", ".mcp.json", b"\xff\xfe{\0}\0", "UTF-8"),
        ("gemini", ".gemini/settings.json", br#"{"hooks": {}, "hooks": {}}"#, "twice"),
        ("gemini", ".gemini/settings.json", br#"{"hooks": {"AfterTool": 1}}"#, "not a list"),
        ("codex", ".codex/config.toml", b"a = 1\nb = ", "line 2"),
        ("opencode", ".opencode/plugins/noloss.js", b"export const Mine = 1", "did not write"),
    ];
    for (engine, path, content, cause) in flawed {
        let sandbox = Sandbox::sqlite();
        let file = sandbox.write(path, content);
        sandbox.run(&["install", engine, "--project"]).refused(&[path, cause, "left alone"]);
        assert_eq!(fs::read(file).unwrap(), content);
        assert_eq!(sandbox.standing(engine)["installed"], json!([]));
    }
}

#[test]
fn a_link_and_a_mode_stay_and_a_read_only_file_is_refused() {
    let sandbox = Sandbox::sqlite();
    let (real, link) =
        (sandbox.write("dotfiles/mcp.json", "{}"), sandbox.project.join(".mcp.json"));
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, Permissions::from_mode(0o440)).unwrap();
    sandbox.run(&["install", "claude", "--project"]).refused(&[".mcp.json", "permissions"]);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    sandbox.run(&["install", "claude", "--project"]).ok();
    assert_eq!(
        sandbox.settings("dotfiles/mcp.json")["mcpServers"]["noloss"]["args"],
        json!(["mcp"])
    );
    sandbox.run(&["uninstall", "claude"]).ok();
    assert!(link.is_symlink());
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn the_installed_line_runs_in_a_shell_with_the_ledger_that_was_named() {
    let sandbox = Sandbox::sqlite();
    let db = "it's my $ledger.db";
    sandbox.run(&["install", "claude", "--project", "--no-mcp", "--db", db]).ok();
    assert!(!sandbox.project.join(".mcp.json").exists());
    assert_eq!(sandbox.standing("claude")["last_worked"], Value::Null);
    let line =
        &sandbox.settings(".claude/settings.json")["hooks"]["Stop"][0]["hooks"][0]["command"];
    let transcript = sandbox.claude(Transcript::new("one").user("Stay offline."));
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", &text(line)]).env_clear().env("HOME", &sandbox.home);
    shell.env("CLAUDE_PROJECT_DIR", &sandbox.project).current_dir(&sandbox.home);
    let input = json!({"hook_event_name": "Stop", "transcript_path": transcript, "cwd": "/"});
    Ran::of(shell, &input.to_string()).ok();
    assert!(sandbox.run(&["log", "--db", db]).ok().contains("Stay offline."));
    assert_eq!(sandbox.standing("claude")["last_worked"]["event"], "Stop");
    sandbox.run(&["install", "claude", "--db", "postgres://me:pw@db/x"]).refused(&["PGPASSWORD"]);
}

#[test]
fn doctor_finds_a_stale_installation_and_installing_mends_it() {
    let sandbox = Sandbox::sqlite();
    let hook = |command: &str| json!({"hooks": [{"type": "command", "command": command}]});
    let hooks = json!({"hooks": {"Stop": [hook("/gone/noloss hook"), hook("mine")]}});
    sandbox.write(".claude/settings.json", hooks.to_string());
    let wrapper = r#"{"mcpServers": {"noloss": {"command": "docker", "args": ["run"]}}}"#;
    sandbox.write(".mcp.json", wrapper);
    let doctor = sandbox.run(&["doctor"]);
    assert_eq!(doctor.status, 1);
    for problem in ["`/gone/noloss` is not there", "out of date"] {
        assert!(doctor.stdout.contains(problem), "{doctor:?}");
    }
    sandbox.run(&["install", "claude"]).ok();
    assert!(sandbox.run(&["doctor"]).ok().contains("not yet seen working"));
    assert_eq!(sandbox.settings(".claude/settings.json")["hooks"]["Stop"][1], hook("mine"));
    assert_eq!(sandbox.read(".mcp.json"), wrapper);
    sandbox.write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    assert_eq!(sandbox.standing("claude")["trusted"], false);
}

#[test]
fn codex_trusts_only_the_hooks_that_were_accepted() {
    let mut sandbox = Sandbox::sqlite();
    symlink(env!("CARGO_BIN_EXE_noloss"), sandbox.home.join("noloss")).unwrap();
    sandbox.env.push(("PATH".into(), text(&json!(sandbox.home))));
    assert!(sandbox.run(&["install", "codex", "--user"]).ok().contains("Left to do"));
    let hooks = sandbox.home.join(".codex/hooks.json");
    sandbox.write(&hooks, sandbox.read(&hooks).replacen(": 60", ": 90", 1));
    assert_eq!(sandbox.standing("codex")["installed"][0]["current"], true);
    // Two hooks of noloss 0.1.0, and what Codex 0.177 wrote when they were accepted.
    let uncapped = json!({"type": "command", "command": "noloss hook --uncapped", "timeout": 60, "additionalContextLimit": 0});
    let plain = json!({"type": "command", "command": "noloss hook", "timeout": 60});
    let groups = json!({"SessionStart": [{"matcher": "compact", "hooks": [uncapped]}], "Stop": [{"hooks": [plain]}]});
    sandbox.write(&hooks, json!({"hooks": groups}).to_string());
    let accepted = [
        ("session_start", "8a3c60421325e9171ace4bdd7f6b9e2b88abf6ca7b7995c9ce6b89a70e1fb074"),
        ("stop", "c45dc4b5f1928859c489704265c86d791f96a42ce132e78e4fdef90cd6742968"),
    ];
    let state = accepted.map(|(event, hash)| {
        let key = format!("{}:{event}:0:0", hooks.display());
        format!("[hooks.state.'{key}']\ntrusted_hash = 'sha256:{hash}'\n")
    });
    sandbox.write(sandbox.home.join(".codex/config.toml"), state.concat());
    assert_eq!(sandbox.standing("codex")["trusted"], true);
    sandbox.write(&hooks, sandbox.read(&hooks).replacen(":60", ":90", 1));
    assert_eq!(sandbox.standing("codex")["trusted"], false);
}

#[test]
fn gemini_trusts_by_the_nearest_rule() {
    let sandbox = Sandbox::sqlite();
    sandbox.run(&["install", "gemini"]).ok();
    let [project, home] = [&sandbox.project, &sandbox.home].map(|path| text(&json!(path)));
    for (rules, trusted) in [
        (json!({}), false),
        (json!({home: "TRUST_PARENT"}), true),
        (json!({"/": "TRUST_FOLDER", project: "DO_NOT_TRUST"}), false),
    ] {
        sandbox.write(sandbox.home.join(".gemini/trustedFolders.json"), rules.to_string());
        assert_eq!(sandbox.standing("gemini")["trusted"], trusted, "{rules}");
    }
}

#[test]
fn a_subfolder_that_the_projects_settings_do_not_reach_is_named() {
    let sandbox = Sandbox::sqlite();
    let file = sandbox.write("services/api/main.rs", "");
    let below = |args: &[&str]| {
        let mut command = sandbox.command(args);
        command.current_dir(file.parent().unwrap());
        Ran::of(command, "")
    };
    assert!(below(&["install", "claude", "--project"]).ok().contains("only if it starts in"));
    assert_eq!((below(&["doctor"]).status, sandbox.run(&["doctor"]).status), (1, 0));
    below(&["install", "claude", "--user"]).ok();
    below(&["doctor"]).ok();
}

#[test]
fn a_hook_that_the_user_added_to_is_theirs() {
    for line in [
        "NOLOSS hook && notify-send done",
        "cd ~/noloss && NOLOSS_THREAD=x timeout 30 NOLOSS hook",
        "NOLOSS --thread x hook",
        "~/bin/noloss hook",
    ] {
        let sandbox = Sandbox::sqlite();
        let line = line.replace("NOLOSS ", concat!(env!("CARGO_BIN_EXE_noloss"), " "));
        let hooks = json!({"hooks": {"Stop": [{"hooks": [{"type": "command", "command": line}]}]}});
        sandbox.write(".claude/settings.json", hooks.to_string());
        sandbox.run(&["install", "claude"]).ok();
        assert_eq!(
            sandbox.settings(".claude/settings.json")["hooks"]["Stop"],
            hooks["hooks"]["Stop"]
        );
        sandbox.run(&["doctor"]).ok();
        assert!(sandbox.run(&["uninstall", "claude"]).ok().contains("that you edited"), "{line}");
        assert_eq!(sandbox.settings(".claude/settings.json"), hooks);
    }
}

#[test]
fn a_server_that_the_user_added_to_is_theirs() {
    let json =
        json!({"mcpServers": {"noloss": {"command": "noloss", "args": ["mcp", "--thread", "x"]}}});
    let toml =
        "[mcp_servers.noloss]\ncommand = 'noloss'\nargs = ['mcp']\nenv = { NOLOSS_DB = 'a.db' }\n";
    for (engine, file, text) in
        [("claude", ".mcp.json", &*json.to_string()), ("codex", ".codex/config.toml", toml)]
    {
        let sandbox = Sandbox::sqlite();
        sandbox.write(file, text);
        sandbox.run(&["install", engine, "--project"]).ok();
        assert!(sandbox.run(&["uninstall", engine, "--project"]).ok().contains("that you edited"));
        assert_eq!(sandbox.read(file), text);
    }
}

#[test]
fn uninstalling_copes_with_what_the_user_wrote_since() {
    let sandbox = Sandbox::sqlite();
    for engine in ["codex", "opencode"] {
        sandbox.run(&["install", engine, "--project"]).ok();
    }
    let config = ".codex/config.toml";
    sandbox.write(config, format!("# model = 'm'\n\n{}", sandbox.read(config)));
    sandbox.write("opencode.jsonc", "{}");
    for engine in ["codex", "opencode"] {
        sandbox.run(&["uninstall", engine]).ok();
    }
    assert_eq!(sandbox.read(config), "# model = 'm'\n");
    assert!(!sandbox.project.join("opencode.json").exists());
}

#[test]
fn a_dangling_link_or_a_password_is_refused_before_anything_is_written() {
    let sandbox = Sandbox::sqlite();
    for db in ["host=db dbname=x password=hunter2", "postgres:/me:hunter2@db/x"] {
        let ran = sandbox.run(&["install", "claude", "--db", db]);
        ran.refused(&["postgres://"]);
        assert!(!ran.stderr.contains("hunter2"));
    }
    symlink("gone", sandbox.project.join(".mcp.json")).unwrap();
    sandbox.run(&["install", "claude", "--project"]).refused(&[".mcp.json", "link to nothing"]);
    assert!(!sandbox.project.join(".claude").exists());
}

#[test]
fn by_default_git_sees_no_change_for_claude_and_every_worktree_is_covered() {
    let sandbox = Sandbox::sqlite();
    let git = |line: &str| {
        let mut git = sandbox.like_noloss("git");
        git.args(["-c", "user.name=A", "-c", "user.email=a@example.com"]).args(line.split(' '));
        Ran::of(git, "").ok()
    };
    let linked = sandbox.home.join("linked");
    for line in
        ["init", "commit --allow-empty -m Start", &format!("worktree add {}", linked.display())]
    {
        git(line);
    }
    let in_linked = |args: &[&str]| {
        let mut command = sandbox.command(&[args, &["--json"]].concat());
        command.current_dir(&linked);
        Ran::of(command, "").json()
    };
    assert_eq!(in_linked(&["install", "claude"])["scope"], "local");
    assert!(sandbox.read(".claude/settings.local.json").contains("hook --engine claude"));
    let state = sandbox.settings(sandbox.home.join(".claude.json").to_str().unwrap());
    assert!(
        state["projects"][sandbox.project.to_str().unwrap()]["mcpServers"]["noloss"].is_object()
    );
    assert_eq!(git("status --short"), "");
    assert_eq!(column(&in_linked(&["doctor"])["engines"][0]["installed"], "scope"), ["local"; 2]);

    assert_eq!(sandbox.json(&["install", "gemini"])["scope"], "project");
    let files = [&sandbox.project, &linked].map(|root| root.join(".gemini/settings.json"));
    assert!(files.iter().all(|file| file.exists()));
    in_linked(&["uninstall"]);
    assert!(!files.iter().any(|file| file.exists()));
    assert!(!sandbox.read(".git/info/exclude").contains("claude"));

    sandbox.run(&["install", "claude"]).ok();
    let mut personal = sandbox.settings(".claude/settings.local.json");
    personal["env"] = json!({"TOKEN": "mine"});
    sandbox.write(".claude/settings.local.json", personal.to_string());
    in_linked(&["uninstall"]);
    assert!(sandbox.read(".claude/settings.local.json").contains("mine"));
    assert_eq!(git("status --short"), "");
}
