//! A seed's bytes, read back into what they quote for each id.

use std::collections::{HashMap, HashSet};

use noloss_ledger::{EventKind, Id, ItemKind, LeftOut, Line, Mode, Rule, Violation};

use crate::quote::{SHORT_ID_CHARS, USERS_ENTRY, as_quoted, item_title};
use crate::seen::Seen;

/// The text that a successor gets, and the terms on which it is gated.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Seed<'a> {
    /// The Markdown.
    pub text: &'a str,
    /// Which waiver it asks for, if any.
    pub mode: Mode,
    /// The omissions that it declares.
    pub left_out: &'a [LeftOut],
    resumes: Option<(&'a str, &'a str)>,
}

impl<'a> Seed<'a> {
    /// A seed on these terms.
    pub fn new(text: &'a str, mode: Mode, left_out: &'a [LeftOut]) -> Self {
        Self { text, mode, left_out, resumes: None }
    }

    /// The same as a catch-up, if there is a `session` of `engine`'s that it resumes. It may then
    /// leave out the messages that the range shows that conversation to hold.
    #[must_use]
    pub fn resuming(self, engine: &'a str, session: Option<&'a str>) -> Self {
        Self { resumes: session.map(|session| (engine, session)), ..self }
    }

    pub(crate) fn seen(self) -> Option<Seen> {
        self.resumes.map(|(engine, session)| Seen::new(engine, session))
    }
}

pub(crate) struct Contents {
    pub(crate) mode: Mode,
    /// The ids that it shows as open items.
    pub(crate) shown_open: Vec<Id>,
    /// How many lapsed items `left_out` counts, with a command that the seed prints.
    pub(crate) lapsed_counted: u64,
    /// Each entry's quotes.
    entries: Vec<Vec<String>>,
    entries_of: HashMap<Id, Vec<usize>>,
    /// The quotes of each entry that is headed as the user's.
    users_words: HashSet<Vec<String>>,
    /// Messages that `left_out` names, with a command that the seed prints.
    left_out: HashSet<Id>,
    /// The ids that start the lines of its lists.
    listed: HashSet<Id>,
    /// Its other ids, whole or short, that the range has yet to show, by their short form.
    unmet: HashMap<String, Vec<String>>,
}

impl Contents {
    pub(crate) fn read(seed: Seed<'_>) -> Self {
        let declared = seed.left_out.iter().filter(|gap| {
            (gap.lapsed > 0 || !gap.messages.is_empty()) && seed.text.contains(&gap.show)
        });
        let mut contents = Self {
            mode: seed.mode,
            shown_open: Vec::new(),
            lapsed_counted: declared.clone().fold(0, |sum, gap| gap.lapsed.saturating_add(sum)),
            entries: vec![Vec::new()],
            entries_of: HashMap::new(),
            users_words: HashSet::new(),
            left_out: declared.flat_map(|gap| gap.messages.iter().copied()).collect(),
            listed: HashSet::new(),
            unmet: HashMap::new(),
        };
        let (mut users_entries, mut in_quote, mut in_entry) = (Vec::new(), false, false);
        for line in seed.text.lines().map(str::trim_end) {
            let quoted = line.strip_prefix('>').map(|rest| rest.strip_prefix(' ').unwrap_or(rest));
            match quoted {
                Some(text) if in_entry => contents.quote(text, in_quote),
                Some(text) => contents.list_line(text),
                None if line.starts_with("**") => {
                    users_entries
                        .extend(line.starts_with(USERS_ENTRY).then_some(contents.entries.len()));
                    contents.entry(line);
                    in_entry = true;
                }
                None => in_entry &= !line.starts_with('#'),
            }
            in_quote = quoted.is_some();
        }
        let users_words = users_entries.into_iter().map(|entry| contents.entries[entry].clone());
        contents.users_words = users_words.collect();
        contents
    }

    fn entry(&mut self, line: &str) {
        let title = line.split("**").nth(1);
        let is_item = ItemKind::ALL.iter().any(|&kind| Some(item_title(kind)) == title);
        for word in line.split('`').skip(1).step_by(2) {
            let id = word.parse().ok();
            if let Some(id) = id {
                self.entries_of.entry(id).or_default().push(self.entries.len());
            }
            match id {
                Some(id) if is_item => self.shown_open.push(id),
                _ => self.cite(word),
            }
        }
        self.entries.push(Vec::new());
    }

    fn quote(&mut self, line: &str, goes_on: bool) {
        let Some(quotes) = self.entries.last_mut() else { return };
        match quotes.last_mut().filter(|_| goes_on) {
            Some(quote) => quote.extend(["\n", line]),
            None => quotes.push(line.to_owned()),
        }
    }

    fn list_line(&mut self, line: &str) {
        let word = line.strip_prefix("- `").and_then(|rest| rest.split('`').next());
        if let Some((word, id)) = word.and_then(|word| Some((word, word.parse().ok()?))) {
            self.listed.insert(id);
            self.cite(word);
        }
    }

    /// Notes a word as one that the range must hold, if it is an id or the short form of one.
    fn cite(&mut self, word: &str) {
        let is_id = [SHORT_ID_CHARS, Id::LEN].contains(&word.len())
            && word.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if is_id {
            let word = word.to_ascii_uppercase();
            self.unmet.entry(short(&word).to_owned()).or_default().push(word);
        }
    }

    /// Takes note that the range holds this event.
    pub(crate) fn meet(&mut self, line: &Line<'_>) {
        let is_tools = matches!(line.kind(), Some(EventKind::Call | EventKind::Result));
        // Only a full transcript cites a tool's input or output, and those are most of a range.
        if self.mode != Mode::FullTranscript && is_tools {
            return;
        }
        let id = line.id_text();
        if let Some(words) = self.unmet.get_mut(short(id)) {
            words.retain(|word| !id.ends_with(word));
        }
    }

    /// The ids that it cites and the range doesn't hold.
    pub(crate) fn invented(&self) -> impl Iterator<Item = Violation> {
        self.unmet.values().flatten().map(|word| {
            let detail = format!("the seed cites {word}, which is no event of the range");
            Violation::new(Rule::R6, word.parse().ok(), detail)
        })
    }

    /// Whether the seed has an entry for this id.
    pub(crate) fn has(&self, id: Id) -> bool {
        self.entries_of.contains_key(&id)
    }

    /// Whether a line of one of its lists starts with this id.
    pub(crate) fn lists(&self, id: Id) -> bool {
        self.listed.contains(&id)
    }

    /// Whether it quotes exactly this text under this id.
    pub(crate) fn quotes(&self, id: Id, text: &str) -> bool {
        let wanted = as_quoted(text);
        self.quotes_of(id).any(|quote| *quote == wanted)
    }

    /// Whether an entry of the user's quotes exactly these texts. It goes by the words and not by
    /// an id, since what was said many times is printed once.
    pub(crate) fn quotes_user(&self, texts: &[&str]) -> bool {
        self.users_words.contains(&texts.iter().map(|text| as_quoted(text)).collect::<Vec<_>>())
    }

    /// Whether it quotes a text with this start and this end under this id.
    pub(crate) fn quotes_ends(&self, id: Id, head: &str, tail: &str) -> bool {
        let (head, tail) = (as_quoted(head), as_quoted(tail.trim_start()));
        self.quotes_of(id).any(|quote| quote.starts_with(&head) && quote.ends_with(&tail))
    }

    pub(crate) fn names_as_left_out(&self, message: Id) -> bool {
        self.left_out.contains(&message)
    }

    fn quotes_of(&self, id: Id) -> impl Iterator<Item = &String> {
        self.entries_of.get(&id).into_iter().flatten().flat_map(|&entry| &self.entries[entry])
    }
}

fn short(id: &str) -> &str {
    id.get(id.len().saturating_sub(SHORT_ID_CHARS)..).unwrap_or(id)
}
