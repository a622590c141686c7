//! Command lines that users write in flags and settings.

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

#[cfg(test)]
mod tests {
    #[test]
    fn a_windows_path_keeps_its_backslashes_however_it_is_quoted() {
        let words = super::split_keeping_backslashes(r#"C:\bin\a.exe "C:\my work\" '\\host\b'"#);
        assert_eq!(words.unwrap(), [r"C:\bin\a.exe", r"C:\my work\", r"\\host\b"]);
    }
}
