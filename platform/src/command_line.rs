//! Command lines in flags and settings.

/// A line's words, with quotes read as a POSIX shell reads them. `None` if a quote is never closed.
///
/// On Windows a backslash is a part of a path, and escapes nothing.
pub fn split_command_line(line: &str) -> Option<Vec<String>> {
    if cfg!(windows) { split_keeping_backslashes(line) } else { shlex::split(line) }
}

fn split_keeping_backslashes(line: &str) -> Option<Vec<String>> {
    // No argument can hold a NUL, so it is free to stand in.
    let words = shlex::split(&line.replace('\\', "\0"))?;
    Some(words.iter().map(|word| word.replace('\0', "\\")).collect())
}

/// A line that has a shell run these words, if one can be written.
///
/// On Windows the shell may be cmd, PowerShell or Git Bash. No way to quote a program's own path
/// suits all three, so there it must need none.
pub fn join_command_line(words: &[String]) -> Option<String> {
    match cfg!(windows) {
        true => join_for_windows(words),
        false => shlex::try_join(words.iter().map(String::as_str)).ok(),
    }
}

/// A path as every shell of this system reads it: Git Bash takes a backslash for an escape.
pub fn path_for_shell(path: &str) -> String {
    if cfg!(windows) { path.replace('\\', "/") } else { path.to_owned() }
}

fn join_for_windows(words: &[String]) -> Option<String> {
    let written = words.iter().enumerate().map(|(place, word)| {
        if word.chars().all(|c| c.is_alphanumeric() || "-_.:/~".contains(c)) {
            return Some(word.clone());
        }
        (place > 0 && !word.contains(['"', '$', '`', '%'])).then(|| format!("\"{word}\""))
    });
    Some(written.collect::<Option<Vec<_>>>()?.join(" "))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_windows_line_suits_all_three_shells_or_is_refused() {
        let join = |words: [&str; 2]| super::join_for_windows(&words.map(String::from));
        let line = join(["C:/Users/Zoë/noloss.exe", "D:/my work/a.db"]);
        assert_eq!(line.unwrap(), r#"C:/Users/Zoë/noloss.exe "D:/my work/a.db""#);
        assert_eq!(join(["C:/Program Files/noloss.exe", "hook"]), None);
        assert_eq!(join(["noloss", "D:/$work/a.db"]), None);
    }

    #[test]
    fn a_windows_path_keeps_its_backslashes_however_it_is_quoted() {
        let words = super::split_keeping_backslashes(r#"C:\bin\a.exe "C:\my work\" '\\host\b'"#);
        assert_eq!(words.unwrap(), [r"C:\bin\a.exe", r"C:\my work\", r"\\host\b"]);
    }
}
