//! `trust`.

use clap::Args;
use noloss::{Project, Trusted};

use crate::error::{Exit, Result};
use crate::output::{Output, safe};

#[derive(Args)]
pub(crate) struct Trust {
    /// Withdraw the trust
    #[arg(long)]
    revoke: bool,
}

impl Trust {
    pub(super) fn run(self, project: &Project, out: &Output) -> Result<Exit> {
        let result = if self.revoke { project.distrust()? } else { project.trust()? };
        out.report(&result, |Trusted { file, trusted, ledger, text, .. }| {
            let file = out.shown(file);
            match text {
                Some(text) if *trusted => out.say(format!(
                    "{}\n\nTrusted {file}, as above. After any change it needs trusting again.",
                    safe(text.trim_end())
                )),
                Some(_) => out.say(format!("{file} is no longer trusted.")),
                None => {}
            }
            match ledger.as_deref().map(|ledger| out.shown(ledger)) {
                Some(ledger) if *trusted => out.say(format!(
                    "Trusted {ledger}, which came with the repository. `noloss items` shows what it holds."
                )),
                Some(ledger) => out.say(format!("{ledger} is no longer trusted.")),
                None => {}
            }
        });
        Ok(Exit::Done)
    }
}
