//! A process and its descendants.

use std::io;
use std::process::{Child, ExitStatus};
use std::thread;
use std::time::{Duration, Instant};

use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, Signal, System};

const POLL: Duration = Duration::from_millis(50);

/// Asks a child and its descendants to exit, and kills those that are left after `grace`.
///
/// Each is signalled by itself: a launcher script may pass no signal on, and their process group is
/// ours too. A descendant that has left the group, such as a shared server, is spared.
pub fn end_process_tree(child: &mut Child, grace: Duration) -> io::Result<ExitStatus> {
    if child.try_wait()?.is_none() {
        let tree = process_tree(child)?;
        for signal in [Signal::Term, Signal::Kill] {
            let system = look_at(ProcessesToUpdate::Some(&tree))?;
            // Parents first, so that none carries on because its child has ended.
            for process in tree.iter().filter_map(|&id| system.process(id)) {
                // Windows has no way to ask.
                process.kill_with(signal).unwrap_or_else(|| process.kill());
            }
            if ends_within(&tree, grace)? {
                break;
            }
        }
    }
    // In case the system did not list it.
    child.kill()?;
    child.wait()
}

/// The child, then those of its descendants that are in its process group.
pub(super) fn process_tree(child: &Child) -> io::Result<Vec<Pid>> {
    let (system, root) = (look_at(ProcessesToUpdate::All)?, Pid::from_u32(child.id()));
    let (mut tree, mut visited) = (vec![root], 0);
    while let Some(&id) = tree.get(visited) {
        visited += 1;
        let Some(parent) = system.process(id) else { continue };
        let children = system.processes().values().filter(|it| it.parent() == Some(id));
        tree.extend(children.filter(|child| stays_with(child, parent)).map(Process::pid));
    }
    Ok(tree)
}

#[cfg(unix)]
fn stays_with(child: &Process, parent: &Process) -> bool {
    // rustix can't give the group 0, which one has in a container if the leader is outside it.
    let group = |process: &Process| {
        nix::unistd::getpgid(Some(nix::unistd::Pid::from_raw(process.pid().as_u32().cast_signed())))
    };
    group(child) == group(parent)
}

/// Windows reuses the id of a dead parent, and its orphans go on naming that id.
#[cfg(windows)]
fn stays_with(child: &Process, parent: &Process) -> bool {
    child.start_time() > parent.start_time()
        || (child.start_time() == parent.start_time() && parent.parent() != Some(child.pid()))
}

fn ends_within(tree: &[Pid], time: Duration) -> io::Result<bool> {
    let since = Instant::now();
    let is_running = |process: &Process| process.status() != ProcessStatus::Zombie;
    while look_at(ProcessesToUpdate::Some(tree))?.processes().values().any(is_running) {
        if since.elapsed() >= time {
            return Ok(false);
        }
        thread::sleep(POLL);
    }
    Ok(true)
}

fn look_at(which: ProcessesToUpdate<'_>) -> io::Result<System> {
    let mut system = System::new().map_err(|error| io::Error::other(error.to_string()))?;
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
    Ok(system)
}
