//! `completions` and `man`: the command line, described for shells and for people.

use std::fs;
use std::path::PathBuf;

use clap::Args;
use clap_complete::Shell;

use crate::args;
use crate::error::{Exit, Failure, Result};
use crate::output::Output;

#[derive(Args)]
pub(crate) struct Completions {
    /// The shell to complete for
    shell: Shell,
}

impl Completions {
    pub(super) fn run(self, out: &Output) -> Result<Exit> {
        out.refuse_json("a shell's script")?;
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut args::command(), "noloss", &mut script);
        let _ = out.bytes(&[&script]);
        Ok(Exit::Done)
    }
}

#[derive(Args)]
pub(crate) struct Man {
    /// Write a page for every command to this folder, such as ~/.local/share/man/man1
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Man {
    pub(super) fn run(self, out: &Output) -> Result<Exit> {
        out.refuse_json("a man page")?;
        let command = args::command().disable_help_subcommand(true);
        if let Some(folder) = self.out {
            fs::create_dir_all(&folder)
                .and_then(|()| clap_mangen::generate_to(command, &folder))
                .map_err(Failure::writing(&folder))?;
        } else {
            let mut page = Vec::new();
            clap_mangen::Man::new(command)
                .render(&mut page)
                .map_err(Failure::writing("-".as_ref()))?;
            let _ = out.bytes(&[&page]);
        }
        Ok(Exit::Done)
    }
}
