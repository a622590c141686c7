//! `schema`.

use clap::Args;
use clap::builder::PossibleValuesParser;
use noloss::handoff::{Envelope, Receipt};
use noloss::ledger::{Ask, Event, Hash, Input, Item};
use noloss::review::{record, route, score, step};
use noloss::settings::Settings;
use noloss::verifier::{Brief, Verdict};
use schemars::{JsonSchema, schema_for};

use crate::error::{Exit, Result};
use crate::output::Output;

type Generate = fn() -> schemars::Schema;

const FORMATS: &[(&str, Generate)] = &[
    ("append", || schema_for!(Input)),
    ("event", || schema_for!(ExportedEvent)),
    ("item", || schema_for!(Item)),
    ("status", || schema_for!(noloss::Status)),
    ("brief", || schema_for!(Brief)),
    ("verdict", || schema_for!(Verdict)),
    ("handoff", || schema_for!(super::launch::Report<'_>)),
    ("envelope", || schema_for!(Envelope)),
    ("receipt", || schema_for!(Receipt)),
    ("run", || schema_for!(noloss::RunReport)),
    ("ask", || schema_for!(Ask)),
    ("gates", record::Gates::schema),
    ("contract", || schema_for!(score::Contract)),
    ("review", step::schema),
    ("result", route::schema),
    ("gate-record", || schema_for!(record::Write)),
    ("gate-show", || schema_for!(record::Standing)),
    ("gate-calibrate", || schema_for!(record::Calibration)),
    ("gate-score", || schema_for!(score::Scored)),
    ("gate-review", || schema_for!(step::Checked)),
    ("gate-route", || schema_for!(route::Routed)),
    ("settings", || schema_for!(Settings)),
];

/// One line of an export.
#[derive(JsonSchema)]
#[expect(dead_code, reason = "it exists for its schema")]
struct ExportedEvent {
    #[serde(flatten)]
    event: Event,
    /// BLAKE3 over the previous hash's 32 bytes, then this line up to the comma before this field.
    hash: Hash,
}

#[derive(Args)]
pub(crate) struct Schema {
    /// The format [default: list them]
    #[arg(value_parser = PossibleValuesParser::new(FORMATS.iter().map(|(name, _)| *name)))]
    name: Option<String>,
}

impl Schema {
    pub(super) fn run(self, out: &Output) -> Result<Exit> {
        match FORMATS.iter().find(|(name, _)| Some(*name) == self.name.as_deref()) {
            Some((_, generate)) => out.pretty_json(&generate()),
            None => {
                let names: Vec<_> = FORMATS.iter().map(|(name, _)| *name).collect();
                out.report(&names, |names| out.say(names.join("\n")));
            }
        }
        Ok(Exit::Done)
    }
}
