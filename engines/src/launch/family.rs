//! The processes that make up a running engine.

use rustix::process::Pid;

/// `root` and those of its descendants that are in its process group.
///
/// Gemini's launcher passes no signal on to the process that does its work. The group itself can't
/// be signalled, since it is ours too. What has left it, such as Codex's shared server, is spared.
pub(super) fn of(root: Pid) -> Vec<Pid> {
    let processes = processes();
    let group = processes.iter().find(|process| process.id == root).map(|root| root.group);
    let mut family = vec![root];
    let mut visited = 0;
    while let Some(&parent) = family.get(visited) {
        let children = processes.iter().filter(|process| process.parent == parent);
        family.extend(children.filter(|child| Some(child.group) == group).map(|child| child.id));
        visited += 1;
    }
    family
}

/// Whether any of `family` is still running.
pub(super) fn lives(family: &[Pid]) -> bool {
    processes().iter().any(|process| family.contains(&process.id))
}

/// A process that is not a zombie.
struct Process {
    id: Pid,
    parent: Pid,
    /// In a container this is 0, which is no `Pid`, if the group's leader is outside.
    group: u32,
}

impl Process {
    /// Reads `STATE PARENT GROUP …`.
    fn parse(id: &str, fields: &str) -> Option<Self> {
        let pid = |text: &str| Pid::from_raw(text.parse().ok().filter(|&id| id > 0)?);
        let mut fields = fields.split_whitespace();
        fields.next().filter(|state| !state.starts_with('Z'))?;
        Some(Self {
            id: pid(id)?,
            parent: pid(fields.next()?)?,
            group: fields.next()?.parse().ok()?,
        })
    }
}

fn processes() -> Vec<Process> {
    if cfg!(target_os = "linux") { from_proc() } else { from_ps() }.unwrap_or_default()
}

fn from_proc() -> Option<Vec<Process>> {
    let read = |entry: std::fs::DirEntry| {
        let stat = std::fs::read_to_string(entry.path().join("stat")).ok()?;
        Process::parse(entry.file_name().to_str()?, stat.rsplit_once(')')?.1)
    };
    Some(std::fs::read_dir("/proc").ok()?.flatten().filter_map(read).collect())
}

fn from_ps() -> Option<Vec<Process>> {
    let columns = ["-A", "-o", "pid=", "-o", "state=", "-o", "ppid=", "-o", "pgid="];
    let table = std::process::Command::new("/bin/ps").args(columns).output().ok()?.stdout;
    let table = String::from_utf8_lossy(&table);
    let rows = table.lines().filter_map(|row| row.trim_start().split_once(' '));
    Some(rows.filter_map(|(id, fields)| Process::parse(id, fields)).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_process_whose_group_is_outside_its_container_is_read() {
        assert_eq!(Process::parse("7", " S 2 0 0 -1").map(|process| process.group), Some(0));
    }
}
