//! A seed's bytes, read back into what they quote for each id.

use std::collections::{HashMap, HashSet};

use noloss_ledger::{Id, LeftOut, Mode};

use crate::quote::{USERS_ENTRY, as_quoted};

/// The text that a successor gets, and the terms on which it is gated.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Seed<'a> {
    /// The Markdown.
    pub text: &'a str,
    /// Which waiver it asks for, if any.
    pub mode: Mode,
    /// What it owns to leaving out.
    pub left_out: &'a [LeftOut],
}

impl<'a> Seed<'a> {
    /// A seed on these terms.
    pub fn new(text: &'a str, mode: Mode, left_out: &'a [LeftOut]) -> Self {
        Self { text, mode, left_out }
    }
}

pub(crate) struct Contents {
    pub(crate) mode: Mode,
    /// Each entry's quotes.
    entries: Vec<Vec<String>>,
    entries_of: HashMap<Id, Vec<usize>>,
    /// The quotes of each entry that is headed as the user's.
    users_words: HashSet<Vec<String>>,
    /// Messages that `left_out` names, with a command that the seed prints.
    named: HashSet<Id>,
}

impl Contents {
    pub(crate) fn read(seed: Seed<'_>) -> Self {
        let printed = seed
            .left_out
            .iter()
            .filter(|gap| !gap.messages.is_empty() && seed.text.contains(&gap.show));
        let named = printed.flat_map(|gap| gap.messages.iter().copied()).collect();
        let (mut entries, mut entries_of) =
            (vec![Vec::<String>::new()], HashMap::<_, Vec<_>>::new());
        let (mut users_entries, mut in_quote) = (Vec::new(), false);
        for line in seed.text.lines().map(str::trim_end) {
            let quoted = line.strip_prefix('>').map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
            if let (Some(text), Some(quotes)) = (quoted, entries.last_mut()) {
                match quotes.last_mut().filter(|_| in_quote) {
                    Some(quote) => quote.extend(["\n", text]),
                    None => quotes.push(text.to_owned()),
                }
            } else if line.starts_with("**") {
                for id in line.split('`').skip(1).step_by(2).filter_map(|word| word.parse().ok()) {
                    entries_of.entry(id).or_default().push(entries.len());
                }
                users_entries.extend(line.starts_with(USERS_ENTRY).then_some(entries.len()));
                entries.push(Vec::new());
            } else if line.starts_with('#') {
                entries.push(Vec::new());
            }
            in_quote = quoted.is_some();
        }
        let users_words = users_entries.into_iter().map(|entry| entries[entry].clone()).collect();
        Self { mode: seed.mode, entries, entries_of, users_words, named }
    }

    /// Whether the seed has an entry for this id.
    pub(crate) fn has(&self, id: Id) -> bool {
        self.entries_of.contains_key(&id)
    }

    /// Whether it quotes exactly this text under this id.
    pub(crate) fn quotes(&self, id: Id, text: &str) -> bool {
        let wanted = as_quoted(text);
        self.quotes_of(id).any(|quote| *quote == wanted)
    }

    /// Whether an entry of the user's quotes exactly these texts, under any id: what was said
    /// many times is printed once.
    pub(crate) fn quotes_user(&self, texts: &[&str]) -> bool {
        self.users_words.contains(&texts.iter().map(|text| as_quoted(text)).collect::<Vec<_>>())
    }

    /// Whether it quotes a text with this start and this end under this id.
    pub(crate) fn quotes_ends(&self, id: Id, head: &str, tail: &str) -> bool {
        let (head, tail) = (as_quoted(head), as_quoted(tail.trim_start()));
        self.quotes_of(id).any(|quote| quote.starts_with(&head) && quote.ends_with(&tail))
    }

    pub(crate) fn names_as_left_out(&self, message: Id) -> bool {
        self.named.contains(&message)
    }

    fn quotes_of(&self, id: Id) -> impl Iterator<Item = &String> {
        self.entries_of.get(&id).into_iter().flatten().flat_map(|&entry| &self.entries[entry])
    }
}
