//! Which project a thread of notes belongs to, where several projects share one file.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::Ledger;
use crate::error::Result;
use crate::store::params;

/// The project that first wrote to a thread.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Owner {
    /// Its given name or stored id. A plain folder has neither.
    pub project: Option<String>,
    /// Its root at the time.
    pub folder: PathBuf,
}

impl Ledger {
    /// The threads that have an owner, by name.
    pub fn owners(&self) -> Result<BTreeMap<String, Owner>> {
        let sql = "SELECT name, owner FROM threads WHERE project = ?1 AND owner IS NOT NULL";
        let rows = self
            .store
            .all(sql, params![&self.project], |row| Ok((row.parsed(0)?, row.json(1)?)))?;
        Ok(rows.into_iter().collect())
    }

    /// Gives a thread this owner unless it has one, and creates it if need be.
    pub fn claim_for(&self, thread: &str, owner: &Owner) -> Result<()> {
        let transaction = self.transaction()?;
        let (thread, owner) = (self.lock_thread(thread)?, serde_json::to_string(owner)?);
        let sql = "UPDATE threads SET owner = ?2 WHERE id = ?1 AND owner IS NULL";
        self.store.execute(sql, params![thread.row, &owner])?;
        transaction.commit()
    }
}
