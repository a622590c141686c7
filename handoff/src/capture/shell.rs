//! As much of a shell's grammar as it takes to tell which programs a command line runs.

/// Whether the line can succeed though one of its commands failed.
pub(super) fn may_hide_status(line: &str) -> bool {
    line.trim().contains(['|', ';', '\n'])
}

/// The first program that a command line runs, other than a change of folder.
pub(super) fn program(line: &str) -> &str {
    let first_words = simple_commands(line)
        .filter_map(|command| command.split_whitespace().find(|word| !word.contains('=')));
    first_words.map(program_name).find(|&word| word != "cd").unwrap_or_default()
}

/// Splits at the shell's operators, outside quotes.
pub(super) fn simple_commands(line: &str) -> impl Iterator<Item = &str> {
    let mut quote = None;
    line.split(move |c| {
        match quote {
            Some(open) if open == c => quote = None,
            None if c == '"' || c == '\'' => quote = Some(c),
            _ => {}
        }
        quote.is_none() && matches!(c, ';' | '&' | '|' | '\n')
    })
}

/// The line less its here-documents, which are data.
pub(super) fn without_here_documents(line: &str) -> String {
    let (mut commands, mut rows) = (String::new(), line.lines());
    while let Some(row) = rows.next() {
        let opening = row.split_once("<<").filter(|(_, rest)| !rest.starts_with('<'));
        let end = opening.and_then(|(_, rest)| {
            rest.split(|c: char| !c.is_alphanumeric() && c != '_').find(|word| !word.is_empty())
        });
        commands.extend([row, "\n"]);
        if let Some(end) = end {
            rows.find(|row| row.trim() == end);
        }
    }
    commands
}

/// A program's name, less its folder, a Windows ending and an interpreter's version.
pub(super) fn program_name(path: &str) -> &str {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    match name.rsplit_once('.') {
        _ if name.starts_with("python3.") => "python3",
        Some((name, "exe" | "cmd" | "bat")) => name,
        _ => name,
    }
}
