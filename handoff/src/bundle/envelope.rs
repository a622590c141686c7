//! `envelope.json`: what a bundle is, and the digests that bind its files together.

use jiff::Timestamp;
use noloss_engines::{EngineRef, Escaping};
use noloss_ledger::{Head, Id, LeftOut, Mode, Violation};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::seed::{Seed, Subject};

/// The format of the bundles that this version writes, and the newest that it reads.
pub(super) const FORMAT: u64 = 1;
/// What stands in the seal's place while the seal is worked out.
const BLANK_SEAL: &str = "0000000000000000000000000000000000000000000000000000000000000000";

/// What a bundle says of itself.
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

impl Envelope {
    /// An envelope whose digests are still to be set by [`Envelope::sealed`].
    pub(crate) fn new(
        subject: &Subject<'_>,
        writer: &str,
        seed: &Seed,
        violations: &[Violation],
    ) -> Self {
        let Subject { handoff, options, route, survey, .. } = subject;
        let escaping = options
            .engines
            .get(&route.to)
            .filter(|_| !options.follows_compaction())
            .map_or(Escaping::None, EngineRef::escaping);
        Self {
            format: FORMAT,
            id: *handoff,
            thread: survey.thread.name.clone(),
            at: Timestamp::now(),
            from: route.from.clone(),
            to: route.to.clone(),
            phase: route.phase.clone(),
            reason: options.reason.clone(),
            role: options.role.clone(),
            resumes: options.resumes().map(str::to_owned),
            mode: seed.mode,
            writer: writer.to_owned(),
            head: survey.thread.head,
            left_out: seed.left_out.clone(),
            violations: violations.to_vec(),
            escaping: escaping.name().to_owned(),
            seed_sha256: String::new(),
            brief_sha256: String::new(),
            seal: String::new(),
        }
    }

    /// The file's text, bound to this brief and this seed.
    pub(super) fn sealed(self, brief: &str, seed: &str) -> serde_json::Result<String> {
        let blank = Self {
            brief_sha256: sha256(brief),
            seed_sha256: sha256(seed),
            seal: BLANK_SEAL.to_owned(),
            ..self
        };
        let seal = sha256(serde_json::to_string_pretty(&blank)? + "\n");
        Ok(serde_json::to_string_pretty(&Self { seal, ..blank })? + "\n")
    }

    /// Whether `file`, which this envelope was read from, is as it was written.
    pub(super) fn is_intact(&self, file: &str) -> bool {
        self.seal.len() == BLANK_SEAL.len()
            && sha256(file.replace(&self.seal, BLANK_SEAL)) == self.seal
    }
}

pub(super) fn sha256(bytes: impl AsRef<[u8]>) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}
