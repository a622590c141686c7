//! Which transitions a judge sees.

use serde::{Deserialize, Serialize};

use crate::{GateSettings, Share};

/// The draw for one transition.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Sample {
    /// The gate's rate, less what the producer has earned.
    pub(super) rate: Share,
    pub(super) drawn: bool,
}

/// What is known of a producer and its record at one gate.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct TrackRecord {
    /// The producer's judged passes since its last return.
    pub(super) streak: u32,
    /// Whether a judge, a person or a recipient has doubted this record since it last passed.
    pub(super) doubted: bool,
}

impl Sample {
    /// The draw rests on the two names alone, so rewording a record can't take it out of the
    /// sample. A doubted record is always in it, unless the gate judges nothing.
    pub(super) fn draw(
        (gate, record): (&str, &str),
        full_rate: Share,
        track_record: TrackRecord,
        settings: &GateSettings,
    ) -> Self {
        let halvings = settings.halve_after.map_or(0, |run| track_record.streak / run);
        let halved = full_rate.0 * 0.5_f64.powf(halvings.into());
        let rate = halved.max(settings.min_sample_rate.0).min(full_rate.0);
        let drawn = position(gate, record) < rate || (track_record.doubted && rate > 0.0);
        Self { rate: Share(rate), drawn }
    }
}

/// A number from 0 up to 1, the same on every machine.
fn position(gate: &str, record: &str) -> f64 {
    let mut hasher = blake3::Hasher::new_derive_key("noloss gate sampling 1");
    hasher.update(blake3::hash(gate.as_bytes()).as_bytes()).update(record.as_bytes());
    let mut bytes = [0; 4];
    hasher.finalize_xof().fill(&mut bytes);
    f64::from(u32::from_le_bytes(bytes)) / (f64::from(u32::MAX) + 1.0)
}
