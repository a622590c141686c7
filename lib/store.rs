//! Where a project's ledger is, and the open connections to it.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering};

use noloss_ledger::Ledger;
use parking_lot::Mutex;

use crate::folders::Folders;

/// No file's name has any of these.
const SERVER_SIGNS: [&str; 5] = ["://", "postgres:", "postgresql:", "dbname=", "password="];

/// Where a ledger is.
#[derive(Clone)]
pub(crate) enum Store {
    /// In the project's private folder.
    Default(PathBuf),
    /// In a file that the user named, which other projects may share.
    File(PathBuf),
    Postgres(String),
}

impl Store {
    pub(crate) fn named(db: Option<&str>, folders: &Folders) -> Self {
        match db {
            // Whatever else is meant for a server is refused there, without showing its password.
            Some(url) if SERVER_SIGNS.iter().any(|sign| url.contains(sign)) => {
                Self::Postgres(url.to_owned())
            }
            Some(path) => Self::File(folders.here.join(path)),
            None => Self::Default(folders.default_ledger()),
        }
    }

    pub(crate) fn file(&self) -> Option<&PathBuf> {
        match self {
            Self::Default(path) | Self::File(path) => Some(path),
            Self::Postgres(_) => None,
        }
    }

    /// What names it after `--db` from any folder, less any password. Of a URL, all else is kept,
    /// since the user and the parameters decide whether it connects.
    pub(crate) fn without_password(&self) -> String {
        let url = match self {
            Self::Default(path) | Self::File(path) => return path.display().to_string(),
            Self::Postgres(url) => url,
        };
        let (scheme, rest) = url.split_once("://").unwrap_or_default();
        let (login, rest) = rest.rsplit_once('@').unwrap_or(("", rest));
        let user = login.split(':').next().filter(|user| !user.is_empty());
        let (address, query) = rest.split_once('?').unwrap_or((rest, ""));
        let kept = query.split('&').filter(|pair| !pair.is_empty() && !pair.contains("password="));
        let (user, query) = (user.map(|user| format!("{user}@")), Vec::from_iter(kept).join("&"));
        let mark = if query.is_empty() { "" } else { "?" };
        format!("{scheme}://{}{address}{mark}{query}", user.unwrap_or_default())
    }

    /// Whether opening it would create it.
    pub(crate) fn is_absent(&self) -> bool {
        let is_empty = |file: std::fs::Metadata| file.is_file() && file.len() == 0;
        self.file().is_some_and(|path| !path.exists() || path.metadata().is_ok_and(is_empty))
    }
}

/// Whether two URLs differ, and only in their user and password.
#[cfg(feature = "postgres")]
pub(crate) fn is_other_login(first: &str, second: &str) -> bool {
    let place = |url: &str| {
        let url = Store::Postgres(url.to_owned()).without_password();
        url.rsplit_once('@').or(url.split_once("://")).map(|(_, place)| place.to_owned())
    };
    first != second && first.contains("://") && place(first) == place(second)
}

/// A connection serves one call at a time, so calls on several threads each take their own.
#[derive(Default)]
pub(crate) struct Pool {
    idle: Mutex<Vec<Ledger>>,
    secrets_redacted: AtomicU64,
}

impl Pool {
    pub(crate) fn take(&self) -> Option<Ledger> {
        self.idle.lock().pop()
    }

    pub(crate) fn put_back(&self, ledger: Ledger) {
        self.idle.lock().push(ledger);
    }

    pub(crate) fn count_redacted(&self, secrets: u64) {
        self.secrets_redacted.fetch_add(secrets, Ordering::Relaxed);
    }

    pub(crate) fn secrets_redacted(&self) -> u64 {
        self.secrets_redacted.load(Ordering::Relaxed)
    }
}

#[cfg(test)]
mod tests {
    use super::Store;

    #[test]
    fn a_url_loses_its_password_and_nothing_else() {
        for (url, shown) in [
            (
                "postgres://ann:s3:t@db:6/shop?sslmode=require",
                "postgres://ann@db:6/shop?sslmode=require",
            ),
            ("postgresql://db/shop?password=s3&user=ann", "postgresql://db/shop?user=ann"),
            ("postgres://:s3@db/shop?password=s3", "postgres://db/shop"),
        ] {
            assert_eq!(Store::Postgres(url.to_owned()).without_password(), shown);
        }
    }
}
