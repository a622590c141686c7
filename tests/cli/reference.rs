//! The parts of the manual that come from the code. `NOLOSS_BLESS=1` writes them anew.

use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use noloss::engines::{Addition, EngineRef, Environment, Registry, Scope, Setup};

use crate::sandbox::{Sandbox, text};

fn docs() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("docs")
}

#[track_caller]
fn require_current(name: &str, wanted: &str) {
    let path = docs().join(name);
    if std::env::var_os("NOLOSS_BLESS").is_some() {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, wanted).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|found| found == wanted);
    assert!(
        is_current,
        "docs/{name} is stale; run `NOLOSS_BLESS=1 cargo test --test cli reference`"
    );
}

/// The names under these headings of a help text.
fn listed(help: &str, is_list: impl Fn(&str) -> bool) -> Vec<String> {
    let lists = help.split("\n\n").filter(|part| part.lines().next().is_some_and(&is_list));
    let rows = lists.flat_map(|list| list.lines().skip(1)).filter(|row| !row.starts_with("   "));
    let names = rows.filter_map(|row| row.split_whitespace().next());
    names.filter(|name| *name != "help").map(str::to_owned).collect()
}

fn commands(help: &str) -> Vec<String> {
    listed(help, |heading| heading.ends_with(':') && !["Examples:", "Options:"].contains(&heading))
}

fn describe(sandbox: &Sandbox, command: &[&str], page: &mut String) {
    let help = sandbox.run(&[command, &["-h"]].concat()).ok();
    let own: Vec<_> =
        help.trim_end().split("\n\n").filter(|part| !part.starts_with("Global options:")).collect();
    let own = own.join("\n\n").lines().map(str::trim_end).collect::<Vec<_>>().join("\n");
    write!(page, "\n## {}\n\n```text\n{own}\n```\n", command.join(" ")).unwrap();
    for inner in listed(&help, |heading| heading == "Commands:") {
        describe(sandbox, &[command, &[&inner]].concat(), page);
    }
}

#[test]
fn the_command_reference_is_current() {
    let sandbox = Sandbox::new();
    let help = sandbox.run(&["-h"]).ok();
    let mut page =
        format!("# Commands\n\nThis page is made from `--help`.\n\n```text\n{help}```\n");
    for command in commands(&help) {
        describe(&sandbox, &[&command], &mut page);
    }
    assert!(page.contains("## handoff"));
    require_current("commands.md", &page);
}

const ENGINE_TABLE_HEAD: &str = "\
| Engine | Name | Read | Launched | Resumed | Hooks | MCP | Writer | Version last run |
|---|---|---|---|---|---|---|---|---|
";

fn engine_row(engine: &EngineRef) -> String {
    let environment = Environment::from_iter([("HOME", "/nowhere")]);
    let setup = Setup::new(engine, Scope::User, Path::new("/nowhere/project"), &environment).ok();
    let takes = |addition| {
        let both = engine.hooks().zip(setup.as_ref());
        both.is_some_and(|(hooks, setup)| hooks.settings(setup, addition).unwrap().is_some())
    };
    let abilities = [
        engine.transcripts().is_some(),
        engine.launcher().is_some(),
        engine.can_resume(),
        takes(Addition::Hooks),
        takes(Addition::Mcp),
        engine.model().is_some(),
    ];
    let abilities = abilities.map(|has| if has { "Yes" } else { "No" }).join(" | ");
    let version = engine.spec().tested_version.unwrap_or("Never run");
    format!("| {} | `{engine}` | {abilities} | {version} |\n", engine.title())
}

#[test]
fn the_table_of_engines_is_current() {
    let page = fs::read_to_string(docs().join("engines.md")).unwrap();
    let (before, rest) = page.split_once(ENGINE_TABLE_HEAD).unwrap();
    let (_, after) = rest.split_once("\n\n").unwrap();
    let engines = Registry::builtin();
    let rows = String::from_iter(engines.iter().filter(|it| it.has_ids()).map(engine_row));
    require_current("engines.md", &format!("{before}{ENGINE_TABLE_HEAD}{rows}\n{after}"));
}

#[test]
fn the_schemas_are_current() {
    let sandbox = Sandbox::new();
    let names = sandbox.json(&["schema"]);
    let names = names.as_array().unwrap();
    for name in names.iter().map(text) {
        require_current(&format!("schemas/{name}.json"), &sandbox.run(&["schema", &name]).ok());
    }
    assert_eq!(fs::read_dir(docs().join("schemas")).unwrap().count(), names.len());
}

#[test]
fn the_readme_links_every_page_and_every_link_leads_somewhere() {
    let readme = docs().with_file_name("README.md");
    let pages = fs::read_dir(docs()).unwrap().map(|entry| entry.unwrap().path());
    let pages: Vec<_> =
        pages.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    let front = fs::read_to_string(&readme).unwrap();
    for page in &pages {
        let link = format!("(docs/{})", page.file_name().unwrap().display());
        assert!(front.contains(&link), "the README lacks {link}");
    }
    let link = regex::Regex::new(r"\]\(([^):#]*)(?:#([^)]+))?\)").unwrap();
    let beside = ["CHANGELOG.md", "CONTRIBUTING.md", "SECURITY.md"];
    for page in pages.iter().chain(&beside.map(|it| readme.with_file_name(it))).chain([&readme]) {
        for found in link.captures_iter(&fs::read_to_string(page).unwrap()) {
            let target = if found[1].is_empty() { page } else { &page.with_file_name(&found[1]) };
            let is_heading = |anchor: regex::Match<'_>| has_heading(target, anchor.as_str());
            assert!(
                target.exists() && found.get(2).is_none_or(is_heading),
                "{page:?}: {}",
                &found[0]
            );
        }
    }
}

fn has_heading(page: &std::path::Path, anchor: &str) -> bool {
    let text = fs::read_to_string(page).unwrap().to_lowercase();
    let mut headings = text.lines().filter_map(|line| line.strip_prefix('#')?.split_once(' '));
    let is_dropped = |c: char| !c.is_alphanumeric() && !"-_ ".contains(c);
    headings.any(|(_, title)| title.replace(is_dropped, "").replace(' ', "-") == anchor)
}

#[test]
fn completions_and_man_pages_cover_every_command() {
    let sandbox = Sandbox::new();
    let commands = commands(&sandbox.run(&["-h"]).ok());
    for shell in ["bash", "zsh", "fish"] {
        let script = sandbox.run(&["completions", shell]).ok();
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
    }
    assert!(sandbox.run(&["man"]).ok().contains(".TH noloss 1"));
    sandbox.run(&["man", "--out", "man1"]).ok();
    for command in commands {
        assert!(sandbox.read(format!("man1/noloss-{command}.1")).contains("SYNOPSIS"));
    }
}
