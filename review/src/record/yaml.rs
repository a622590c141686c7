//! Reading YAML, with the line of each mistake.

use std::path::Path;

use serde::de::DeserializeOwned;

use crate::error::{Error, Result};

pub(super) fn parse<T: DeserializeOwned>(file: &Path, yaml: &str) -> Result<T> {
    // Without strict booleans, a state named `no` or `on` would never match a record's.
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    serde_saphyr::from_str_with_options(yaml, options).map_err(|error| {
        let line = error.location().map_or(1, |location| location.line());
        let message = error.render_with_formatter(&serde_saphyr::UserMessageFormatter);
        let cause = message.rsplit_once(" at line ").map_or(&*message, |(cause, _)| cause);
        // The parser blames a tab on the value before it.
        let tabbed = (1..).zip(yaml.lines()).find(|(number, text)| {
            *number >= line
                && cause.contains("a tab")
                && text.trim_start_matches(' ').starts_with('\t')
        });
        match tabbed {
            Some((line, _)) => Error::mistake(file, line, "a tab can't indent YAML; use spaces"),
            None => Error::mistake(file, line, plainly(cause)),
        }
    })
}

/// The parser's words for its own events, as an author of YAML would put them.
fn plainly(cause: &str) -> &str {
    match cause {
        "expected sequence start" => "expected a list; write [a, b], or begin each item with `- `",
        "expected mapping start" => "expected keys and values, such as `field: state`",
        "unexpected end of file" => "the file is empty or cut short; complete it",
        other => other,
    }
}
