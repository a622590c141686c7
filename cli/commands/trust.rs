//! `trust`.

use std::path::PathBuf;

use clap::Args;
use serde::Serialize;

use crate::context::Context;
use crate::error::{Exit, Failure, Result};
use crate::output::safe;
use crate::settings;

#[derive(Args)]
pub(crate) struct Trust {
    /// Withdraw the trust
    #[arg(long)]
    revoke: bool,
}

#[derive(Serialize)]
struct Report {
    file: PathBuf,
    trusted: bool,
}

impl Trust {
    pub(super) fn run(self, context: &Context<'_>) -> Result<Exit> {
        let file = context.project.root.join(settings::FILE);
        let Some(text) = &context.settings()?.text else {
            return Err(Failure::invalid(format!(
                "there is no {} to trust; run this in the project that has one",
                file.display()
            )));
        };
        if !self.revoke {
            context.person("trust settings")?;
        }
        context.set_trust(!self.revoke)?;
        context.out.report(&Report { file, trusted: !self.revoke }, |Report { file, trusted }| {
            let file = context.shown(file);
            context.out.say(match trusted {
                true => format!(
                    "{}\n\nTrusted {file}, as above. After any change it needs trusting again.",
                    safe(text.trim_end())
                ),
                false => format!("{file} is no longer trusted."),
            });
        });
        Ok(Exit::Done)
    }
}
