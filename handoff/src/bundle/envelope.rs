//! `envelope.json`: what a bundle is, and the digests that bind its files together.

use std::path::Path;

use jiff::Timestamp;
use noloss_engines::{EngineRef, Escaping};
use noloss_ledger::{Head, Id, Ledger, LeftOut, Location, Mode, Violation};
use noloss_platform::real_path;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Contents, Destination};

/// The format of the bundles that this version writes, and the newest that it reads.
pub(super) const FORMAT: u64 = 2;
/// What stands in the seal's place while the seal is computed.
const BLANK_SEAL: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// A bundle's description of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Envelope {
    /// The bundle's format version.
    pub format: u64,
    /// The handoff's id.
    pub id: Id,
    /// The thread.
    pub thread: String,
    /// When the bundle was made.
    #[schemars(with = "String")]
    pub at: Timestamp,
    /// The outgoing engine.
    pub from: Option<String>,
    /// The successor.
    pub to: String,
    /// The phase of the work.
    pub phase: Option<String>,
    /// Why the work changed hands.
    pub reason: Option<String>,
    /// The successor's role.
    pub role: Option<String>,
    /// The successor's conversation that the seed is a catch-up for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub resumes: Option<String>,
    /// The terms on which it was gated.
    pub mode: Mode,
    /// Who wrote the brief.
    pub writer: String,
    /// The end of the range.
    pub head: Head,
    /// Whether the range was left in the ledger. If not, it is in `ledger.jsonl`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub range_in_ledger: bool,
    /// Where the bundle was written, and from which ledger. Format 1 doesn't say.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
    /// What the seed does not hold.
    pub left_out: Vec<LeftOut>,
    /// What had failed, if it was forced.
    pub violations: Vec<Violation>,
    /// The reversible escaping that a launch applies to the seed. `seed.md` itself has none.
    pub escaping: String,
    /// The SHA-256 of `seed.md`.
    pub seed_sha256: String,
    /// The SHA-256 of `brief.json`.
    pub brief_sha256: String,
    /// The SHA-256 of this file with these 64 digits set to zero. It shows damage, not forgery.
    pub seal: String,
}

/// Where a bundle came from. Copies of a ledger know the same handoffs, and this tells their bundles
/// apart.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Origin {
    /// The ledger that wrote it.
    pub ledger: Location,
    /// The folder that it was written to.
    pub folder: String,
}

impl Envelope {
    /// An envelope whose digests are still to be set by [`Envelope::sealed`].
    pub(super) fn new(
        ledger: &Ledger,
        contents: &Contents<'_>,
        destination: Destination<'_>,
        folder: &Path,
    ) -> Self {
        let Contents { range, outcome, violations, engines, .. } = *contents;
        let launched = engines.get(&outcome.route.to).filter(|_| !outcome.compaction);
        let origin =
            Origin { ledger: ledger.location().clone(), folder: folder.display().to_string() };
        Self {
            format: FORMAT,
            id: outcome.handoff,
            thread: range.name.clone(),
            at: ledger.now(),
            from: outcome.route.from.clone(),
            to: outcome.route.to.clone(),
            phase: outcome.route.phase.clone(),
            reason: outcome.reason.clone(),
            role: outcome.role.clone(),
            resumes: outcome.resumes.clone(),
            mode: outcome.mode,
            writer: outcome.writer.clone(),
            head: outcome.head,
            range_in_ledger: matches!(destination, Destination::BesideLedger(_)),
            origin: Some(origin),
            left_out: outcome.left_out.clone(),
            violations: violations.to_vec(),
            escaping: launched.map_or(Escaping::None, EngineRef::escaping).name().to_owned(),
            seed_sha256: String::new(),
            brief_sha256: String::new(),
            seal: String::new(),
        }
    }

    /// The ledger that wrote the bundle in `folder`, unless the bundle has been moved or copied there.
    pub(super) fn ledger_of(&self, folder: &Path) -> Option<&Location> {
        let origin = self.origin.as_ref()?;
        let is_in_place = real_path(origin.folder.as_ref()).ok()? == real_path(folder).ok()?;
        is_in_place.then_some(&origin.ledger)
    }

    /// The file's text, bound to this brief and this seed.
    pub(super) fn sealed(self, brief: &str, seed: &str) -> serde_json::Result<String> {
        let blank = Self {
            brief_sha256: sha256(brief),
            seed_sha256: sha256(seed),
            seal: BLANK_SEAL.to_owned(),
            ..self
        };
        let seal = sha256(pretty(&blank)?);
        pretty(&Self { seal, ..blank })
    }

    /// The names of the files that are not as they were written. `file` is this envelope's text.
    pub(super) fn changed_files(&self, file: &str, brief: &str, seed: &str) -> Vec<&'static str> {
        let is_sealed = self.seal.len() == BLANK_SEAL.len()
            && sha256(file.replace(&self.seal, BLANK_SEAL)) == self.seal;
        let intact = [
            (super::ENVELOPE, is_sealed),
            (super::BRIEF, sha256(brief) == self.brief_sha256),
            (super::SEED, sha256(seed) == self.seed_sha256),
        ];
        intact.into_iter().filter_map(|(name, is_intact)| (!is_intact).then_some(name)).collect()
    }
}

/// The text of one of a bundle's JSON files.
pub(super) fn pretty(value: &impl Serialize) -> serde_json::Result<String> {
    Ok(serde_json::to_string_pretty(value)? + "\n")
}

fn sha256(bytes: impl AsRef<[u8]>) -> String {
    const_hex::encode(Sha256::digest(bytes))
}
