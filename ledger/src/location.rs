//! Where a ledger is, and where its bundles have been written.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Ledger;
use crate::error::Result;
use crate::store::params;

/// Tells a ledger from its copies.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Location {
    /// A SQLite file, by its real path.
    File(String),
    /// A PostgreSQL database, by its URL with no user or password.
    Server(String),
    /// The memory of one process.
    Memory,
}

impl Location {
    /// The location of a ledger in this file.
    pub fn of_file(path: &Path) -> Self {
        Self::File(
            noloss_platform::real_path(path).as_deref().unwrap_or(path).display().to_string(),
        )
    }

    /// Whether a ledger may still be there. A server is not asked.
    pub fn may_exist(&self) -> bool {
        match self {
            Self::File(path) => Path::new(path).is_file(),
            Self::Server(_) => true,
            Self::Memory => false,
        }
    }
}

impl Ledger {
    /// Notes that a bundle has been exported to this folder, so that an erasure can reach it.
    ///
    /// It is no event, because the folder means nothing to another ledger that the thread moves to.
    pub fn record_export(&self, folder: &Path) -> Result<()> {
        let transaction = self.transaction()?;
        self.store.execute(
            "INSERT INTO exports (project, folder) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            params![&self.project, &folder.display().to_string()],
        )?;
        transaction.commit()
    }

    /// The folders that bundles have been exported to.
    pub fn exports(&self) -> Result<Vec<PathBuf>> {
        let sql = "SELECT folder FROM exports WHERE project = ?1";
        self.store.all(sql, params![&self.project], |row| row.parsed(0))
    }
}
