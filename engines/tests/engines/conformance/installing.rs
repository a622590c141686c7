//! Installing twice is installing once, and uninstalling leaves the files as they were.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use noloss_engines::{Addition, Edit, Invocation, Repository, Scope, Setup};

use super::all;
use crate::transcripts::Home;

/// Settings of the user's own, for a file with this extension.
fn own_settings(path: &Path) -> Option<&'static str> {
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("json") => Some("{\n  \"mine\": [1, 2]\n}\n"),
        Some("toml") => Some("# Mine.\nmine = [1, 2]\n"),
        None => Some("*.log"),
        Some(_) => None,
    }
}

fn files_in(folder: &Path) -> BTreeMap<PathBuf, String> {
    let of_entry = |path: PathBuf| match path.is_dir() {
        true => files_in(&path),
        false => [(path.clone(), fs::read_to_string(path).unwrap())].into(),
    };
    folder.read_dir().unwrap().flat_map(|entry| of_entry(entry.unwrap().path())).collect()
}

fn apply(edits: Vec<Edit>) {
    edits.iter().try_for_each(Edit::apply).unwrap();
}

#[test]
fn an_installation_is_complete_and_reversible() {
    for (engine, _) in all().into_iter().filter(|(engine, _)| engine.hooks().is_some()) {
        for (&scope, has_settings) in Scope::ALL.iter().flat_map(|it| [(it, false), (it, true)]) {
            let (home, case) = (Home::new(), format!("{engine}, {scope:?}"));
            let (project, environment) = (home.path("project"), home.environment());
            let git_folder = project.join(".git");
            let repository =
                Repository { main_top: project.clone(), main_project: project.clone(), git_folder };
            let setup = Setup::new(&engine, scope, &project, &environment)
                .unwrap()
                .in_repository(Some(&repository));
            let noloss =
                Invocation::new("/my tools/noloss".as_ref(), Some("a b.db".into()), &environment)
                    .unwrap();
            let install = || setup.install(Addition::ALL, &noloss).unwrap();
            for edit in install().iter().filter(|_| has_settings) {
                own_settings(&edit.path).map(|text| home.write(edit.path.to_str().unwrap(), text));
            }
            let before = files_in(&home.path(""));

            apply(install());
            let hooks = setup.inspect(Addition::Hooks).unwrap().unwrap();
            assert!(hooks.current && install().is_empty(), "{case}");
            let text = fs::read_to_string(hooks.path).unwrap();
            assert!(text.contains("--engine") && text.contains(engine.name()), "{case}: {text}");

            apply(setup.uninstall().unwrap());
            assert_eq!(files_in(&home.path("")), before, "{case}");
        }
    }
}
