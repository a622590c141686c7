//! The flags that name models, which several commands share.

use std::time::Duration;

use clap::Args;
use noloss::engines::ModelRef;
use noloss::{Judges, Models, Project};

use crate::error::Result;

#[derive(Args)]
pub(super) struct Drafting {
    /// A model to draft the brief: an engine, a URL or a command. Repeat it for fallbacks
    #[arg(long = "writer", value_name = "W")]
    writers: Vec<String>,
    #[command(flatten)]
    extraction: Extraction,
}

impl Drafting {
    pub(super) fn models(&self, project: &Project) -> Result<Models> {
        let mut models = Models::default();
        models.writers =
            self.writers.iter().map(|spec| project.model(spec)).collect::<Result<_, _>>()?;
        models.extractor = model(project, self.extraction.extractor.as_deref())?;
        models.timeout = self.extraction.writer_timeout;
        Ok(models)
    }
}

#[derive(Args)]
pub(super) struct Extraction {
    /// A model to propose more items, each quoting its source
    #[arg(long, value_name = "W")]
    pub(super) extractor: Option<String>,
    /// How long a writer or extractor may take [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub(super) writer_timeout: Option<Duration>,
}

#[derive(Args)]
pub(super) struct Judging {
    /// The judge: an engine, an OpenAI-compatible URL or a command line
    #[arg(long, value_name = "W")]
    judge: Option<String>,
    /// How long a judge may take over one answer [default: 300]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    judge_timeout: Option<Duration>,
}

impl Judging {
    pub(super) fn judges(&self, project: &Project) -> Result<Judges> {
        let mut judges = Judges::default();
        (judges.judge, judges.timeout) =
            (model(project, self.judge.as_deref())?, self.judge_timeout);
        Ok(judges)
    }
}

pub(super) fn model(project: &Project, spec: Option<&str>) -> Result<Option<ModelRef>> {
    Ok(spec.map(|spec| project.model(spec)).transpose()?)
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let duration = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.filter(|duration| !duration.is_zero()).ok_or("expected a number of seconds above zero")
}
