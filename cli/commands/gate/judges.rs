//! The judges that a flag or the settings name.

use std::num::NonZeroUsize;
use std::time::Duration;

use clap::Args;
use noloss_engines::ModelRef;
use noloss_review::ModelJudge;

use crate::commands::handoff::seconds;
use crate::context::Context;
use crate::engines::ENGINES;
use crate::error::{Failure, Result};
use crate::trust::Guarded;

/// The three runs of three criteria.
const CONCURRENCY: NonZeroUsize = NonZeroUsize::MIN.saturating_add(8);

#[derive(Args)]
pub(super) struct Judges {
    /// The judge: an engine, an OpenAI-compatible URL or a command line
    #[arg(long, value_name = "W")]
    judge: Option<String>,
    /// How long a judge may take over one answer [default: 300]
    #[arg(long, alias = "writer-timeout", value_name = "SECONDS", value_parser = seconds)]
    judge_timeout: Option<Duration>,
}

impl Judges {
    pub(super) fn judge(&self, context: &Context<'_>) -> Result<Option<ModelJudge>> {
        let setting = ("judges.judge", &context.settings()?.judges.judge);
        self.named(context, self.judge.as_ref(), setting)
    }

    /// The judge, for a command that can't do without one.
    pub(super) fn required(&self, context: &Context<'_>) -> Result<ModelJudge> {
        self.judge(context)?.ok_or_else(|| {
            Failure::invalid(
                "there is no judge; give --judge, or name one under [judges] in noloss.toml",
            )
        })
    }

    pub(super) fn named(
        &self,
        context: &Context<'_>,
        flag: Option<&String>,
        (key, setting): (&str, &Guarded<String>),
    ) -> Result<Option<ModelJudge>> {
        let spec = if flag.is_some() { flag } else { context.trusted(key, setting)? };
        let Some(spec) = spec else { return Ok(None) };
        let settings = &context.settings()?.judges;
        let access =
            context.access(self.judge_timeout.or(settings.timeout.map(Duration::from_secs)))?;
        let concurrency = settings.concurrency.unwrap_or(CONCURRENCY);
        Ok(Some(ModelJudge::new(ModelRef::parse(spec, &ENGINES)?, access, concurrency)))
    }
}
