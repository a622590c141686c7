//! The user's name and folders.

use std::path::{Path, PathBuf};

use crate::Environment;

/// The user's home folder. On Windows, engines ignore the `HOME` that Git's shell sets.
pub fn home_folder(environment: &Environment) -> Option<PathBuf> {
    environment.path(if cfg!(windows) { "USERPROFILE" } else { "HOME" })
}

/// The path with a leading `~` replaced by the home folder, if there is one.
pub fn expand_home(path: &Path, environment: &Environment) -> PathBuf {
    let below_home = home_folder(environment).zip(path.strip_prefix("~").ok());
    below_home.map_or_else(|| path.to_owned(), |(home, rest)| home.join(rest))
}

/// Where desktop applications keep their settings. Each system's folder is given on all of them, so
/// that a home folder which was copied or mounted from another is read too.
pub fn application_folders(environment: &Environment) -> Vec<PathBuf> {
    let in_home = |name| Some(home_folder(environment)?.join(name));
    let folders = [
        environment.path("XDG_CONFIG_HOME").or_else(|| in_home(".config")),
        in_home("Library/Application Support"),
        environment.path("APPDATA").or_else(|| in_home("AppData/Roaming")),
    ];
    folders.into_iter().flatten().collect()
}

/// Where programs keep the user's data. macOS gets the XDG folder, as its command-line tools do.
pub fn data_folder(environment: &Environment) -> Option<PathBuf> {
    base_folder(environment, "XDG_DATA_HOME", ".local/share")
}

/// Where programs keep what they can make again.
pub fn cache_folder(environment: &Environment) -> Option<PathBuf> {
    base_folder(environment, "XDG_CACHE_HOME", ".cache")
}

/// Where temporary files go.
pub fn temp_folder(environment: &Environment) -> PathBuf {
    environment
        .path(if cfg!(windows) { "TEMP" } else { "TMPDIR" })
        .unwrap_or_else(std::env::temp_dir)
}

fn base_folder(environment: &Environment, variable: &str, in_home: &str) -> Option<PathBuf> {
    let absolute = |name| environment.path(name).filter(|path| path.is_absolute());
    absolute(variable)
        .or_else(|| absolute("LOCALAPPDATA").filter(|_| cfg!(windows)))
        .or_else(|| Some(home_folder(environment)?.join(in_home)))
}

/// The user's login name or, if the environment has none, something else that identifies them.
pub fn user_name(environment: &Environment) -> String {
    let named = ["USER", "LOGNAME", "USERNAME"].into_iter().find_map(|name| environment.text(name));
    named.map_or_else(unnamed_user, str::to_owned)
}

#[cfg(unix)]
fn unnamed_user() -> String {
    format!("uid {}", rustix::process::getuid().as_raw())
}

#[cfg(windows)]
fn unnamed_user() -> String {
    "an unnamed user".to_owned()
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_relative_xdg_folder_is_ignored() {
        let data =
            |xdg| data_folder(&[("HOME", "/h"), ("XDG_DATA_HOME", xdg)].into_iter().collect());
        assert_eq!(data("/d"), Some("/d".into()));
        assert_eq!(data("d"), Some("/h/.local/share".into()));
        assert_eq!(data_folder(&Environment::default()), None);
    }
}
