//! What knows a vendor is in `engines/`, and what knows an operating system is in `platform/`.

use std::fs;
use std::path::{Path, PathBuf};

use noloss::engines::Registry;
use regex::Regex;

const SOURCES: [&str; 9] = [
    "cli",
    "engines/src",
    "handoff/src",
    "ledger/src",
    "lib",
    "platform/src",
    "review/src",
    "src",
    "verifier/src",
];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(_) if path.ends_with("tests") => Vec::new(),
        Ok(folder) => folder.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) if path.extension() == Some("rs".as_ref()) => vec![path.to_owned()],
        Err(_) => Vec::new(),
    }
}

/// The lines that match, outside `allowed`, tests and comments.
fn lines_matching(pattern: &str, allowed: &[&str]) -> Vec<String> {
    let (root, pattern) = (Path::new(env!("CARGO_MANIFEST_DIR")), Regex::new(pattern).unwrap());
    let mut found = Vec::new();
    for file in SOURCES.iter().flat_map(|folder| rust_files(&root.join(folder))) {
        if allowed.iter().any(|it| file.starts_with(root.join(it))) || file.ends_with("tests.rs") {
            continue;
        }
        let text = fs::read_to_string(&file).unwrap();
        let code = text.lines().take_while(|line| !line.starts_with("mod tests {"));
        let code = code.filter(|line| !line.trim_start().starts_with("//"));
        let hits = code.filter(|line| pattern.is_match(line));
        found.extend(hits.map(|line| format!("{}: {line}", file.display())));
    }
    found
}

#[test]
fn only_the_engines_and_the_help_text_name_a_vendor() {
    let registry = Registry::builtin();
    // The other engines' names are ordinary words, such as "messages" and "cursor".
    let launched = registry.iter().filter(|engine| engine.launcher().is_some());
    let names = Vec::from_iter(launched.map(|engine| engine.name()));
    let pattern = format!(r"(?i)\b({})\b", names.join("|"));
    assert_ne!(lines_matching(&pattern, &[]), [""; 0]);
    assert_eq!(lines_matching(&pattern, &["engines", "cli/args.rs"]), [""; 0]);
}

#[test]
fn only_the_platform_crate_calls_the_operating_system() {
    // On Windows, `canonicalize` gives a form of path that no engine records.
    let pattern = r"\bos::(unix|windows)\b|\b(libc|nix|rustix)::|\bcanonicalize\(|cfg!\(";
    assert_ne!(lines_matching(pattern, &[]), [""; 0]);
    assert_eq!(lines_matching(pattern, &["platform"]), [""; 0]);
}
