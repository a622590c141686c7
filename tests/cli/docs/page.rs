//! The code blocks of a page.

use std::fs;
use std::path::{Path, PathBuf};

use regex::{Captures, Regex};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

const INVOCATION: &str = r#"(?x)
    (?: ^ | [|;&(] ) \s* (?: \w+=[^\s(]* \s+ )*
    ( noloss \s (?: '[^']*' | "(?:\\.|[^"\\])*" | [^'"|;&()<>] )*? )
    (?: \s\d> | [<>|;&()] | $ )"#;

pub(super) struct Page {
    pub(super) name: String,
    text: String,
}

/// A command of a `console` block, and the lines under it.
pub(super) struct Step {
    pub(super) line: usize,
    pub(super) command: String,
    pub(super) output: Vec<String>,
}

impl Page {
    pub(super) fn new(name: &str, text: String) -> Self {
        Self { name: name.to_owned(), text }
    }

    pub(super) fn all() -> Vec<Self> {
        let manual = fs::read_dir(Path::new(ROOT).join("docs")).unwrap();
        let paths =
            manual.map(|file| file.unwrap().path()).chain([Path::new(ROOT).join("README.md")]);
        let pages = paths.filter(|path| path.is_file() && path.extension() == Some("md".as_ref()));
        let read = |path: PathBuf| {
            let name = path.strip_prefix(ROOT).unwrap().to_str().unwrap();
            Self::new(name, fs::read_to_string(&path).unwrap())
        };
        pages.map(read).collect()
    }

    pub(super) fn example_folder(&self) -> Option<PathBuf> {
        let stem = Path::new(&self.name).file_stem()?.to_str()?.to_lowercase();
        Some(Path::new(ROOT).join(format!("docs/{stem}-example"))).filter(|it| it.is_dir())
    }

    /// A command goes on after a `\`, and through a here-document.
    pub(super) fn steps(&self) -> Vec<Step> {
        let here_document = Regex::new(r#"<<\s*['"]?(\w+)"#).unwrap();
        let is_open = |command: &str| match here_document.captures(command) {
            Some(opened) => !command.ends_with(&format!("\n{}", &opened[1])),
            None => command.ends_with('\\'),
        };
        let mut steps: Vec<Step> = Vec::new();
        for (line, text) in self.lines_in("console") {
            match (steps.last_mut(), text.strip_prefix("$ ")) {
                (Some(step), _) if is_open(&step.command) => step.command += &format!("\n{text}"),
                (_, Some(command)) => {
                    steps.push(Step { line, command: command.to_owned(), output: Vec::new() });
                }
                (Some(step), None) => step.output.push(text.to_owned()),
                (None, None) => panic!("{}:{line}: output with no `$ command`", self.name),
            }
        }
        steps
    }

    /// The line and the words of each `noloss` command in the `sh` blocks.
    pub(super) fn invocations(&self) -> Vec<(usize, Vec<String>)> {
        let invocation = Regex::new(INVOCATION).unwrap();
        let (mut found, mut joined) = (Vec::new(), String::new());
        for (line, text) in self.lines_in("sh") {
            let code = text.split(" # ").next().unwrap_or(text);
            joined += code.trim_end_matches('\\');
            if !code.ends_with('\\') {
                let words = |hit: Captures<'_>| (line, shlex::split(&hit[1]).unwrap());
                found.extend(invocation.captures_iter(&joined).map(words));
                joined.clear();
            }
        }
        found
    }

    /// The numbered lines of the blocks in this language, less their fences' indentation.
    fn lines_in(&self, language: &str) -> Vec<(usize, &str)> {
        let (mut lines, mut open) = (Vec::new(), None);
        for (number, line) in (1..).zip(self.text.lines()) {
            let text = line.trim_start();
            let info = text.trim_start_matches('`');
            let (indent, ticks) = (line.len() - text.len(), text.len() - info.len());
            match open {
                None if ticks >= 3 => open = Some((indent, ticks, info == language)),
                Some((_, fence, _)) if ticks >= fence && info.is_empty() => open = None,
                Some((indent, _, true)) => lines.push((number, line.get(indent..).unwrap_or(""))),
                _ => {}
            }
        }
        lines
    }
}
