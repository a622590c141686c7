//! The README's handoff, as a program: `cargo run --example handoff -- TRANSCRIPT`.

#![expect(clippy::print_stdout, reason = "a program prints its result")]

use noloss::ledger::Status;
use noloss::{HandoffRequest, Project};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let transcript = std::env::args().nth(1).ok_or("give a transcript's path")?;
    let project = Project::builder(".").environment(std::env::vars_os()).open()?;

    let handoff = project.handoff(HandoffRequest::to("codex").from_file(transcript))?;

    if handoff.status != Status::Accepted {
        return Err(format!("handoff {} waits for a person", handoff.id).into());
    }
    for gap in &handoff.left_out {
        println!("Left out: {}", gap.what);
    }
    println!("{}", project.seed(handoff.id)?);
    Ok(())
}
