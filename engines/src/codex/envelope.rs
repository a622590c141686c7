//! The sections that Codex's app and editor extension put above the user's request.

use serde::Deserialize;

use super::attachments::{self, in_attachments};
use crate::reading::element::opening_tag;
use crate::reading::files::last_part;
use crate::reading::json::parse;
use crate::reading::text::inside;
use crate::reading::{Class, Partition, Role, Sink};

const REQUEST: &str = "## My request:";
pub(super) const REQUEST_FOR_CODEX: &str = "## My request for Codex:";
pub(super) const EDITOR: &str = "# Context from my IDE setup:";
pub(super) const FILES: &str = "# Files mentioned by the user:";
const SELECTION: &str = "## Active selection";
const TABS: &str = "## Open tabs:";
const SELECTED_TEXT: &str = "# Selected text:";
const PASTES: &str = "# Files pasted by the user:";

#[derive(Clone, Copy, PartialEq)]
enum Section {
    Context(Role),
    /// The active file, and perhaps a selection in it.
    Editor,
    Files,
    /// One comment, below what it is about.
    Comment,
    /// Comments on an earlier reply, as JSON.
    Annotations,
    /// Only a heading.
    Heading,
    Unknown,
}

/// How the first line of each known section starts.
const SECTIONS: &[(&str, Section)] = &[
    (EDITOR, Section::Editor),
    (TABS, Section::Context(Role::Background)),
    (FILES, Section::Files),
    (PASTES, Section::Files),
    ("# Diff comments:", Section::Heading),
    ("# Browser comments:", Section::Heading),
    ("## Comment ", Section::Comment),
    ("## User Comment ", Section::Comment),
    ("## Requested annotation ", Section::Comment),
    ("# Response annotations:", Section::Annotations),
    (SELECTED_TEXT, Section::Context(Role::Attached)),
    ("# Review findings:", Section::Context(Role::Attached)),
    ("# Failing PR checks:", Section::Context(Role::Attached)),
    ("# Pull request ", Section::Context(Role::Attached)),
    ("# Page context:", Section::Context(Role::Attached)),
    ("# Applications mentioned by the user:", Section::Context(Role::Attached)),
    ("## Prior conversation with Codex:", Section::Context(Role::Background)),
    ("## Referenced chats with Codex:", Section::Context(Role::Background)),
    ("## Referenced ChatGPT conversation:", Section::Context(Role::Background)),
    ("# Worktree instructions:", Section::Context(Role::Background)),
    ("# MCP app context:", Section::Context(Role::Background)),
    ("# In app browser", Section::Context(Role::Background)),
    ("# Chrome tabs:", Section::Context(Role::Background)),
    ("<in-app-browser-context", Section::Context(Role::Background)),
    ("<page-comment-context>", Section::Heading),
    ("</page-comment-context>", Section::Heading),
];

/// A prompt from the app: what it added, its heading for the request, and what the user typed.
pub(super) struct Envelope<'a> {
    preamble: &'a str,
    heading: &'a str,
    pub(super) request: &'a str,
}

impl<'a> Envelope<'a> {
    /// People write such headings too, so the text must also start as the app's do.
    pub(super) fn of(text: &'a str) -> Option<Self> {
        let is_heading = |line: &str| matches!(line.trim_end(), REQUEST | REQUEST_FOR_CODEX);
        let headings = || lines(text).filter(|(_, line)| is_heading(line));
        let first = headings().next()?;
        let end = selection_end(text, first.0);
        let (at, heading) = headings().find(|(at, _)| *at >= end).unwrap_or(first);
        let (preamble, request) = (&text[..at], &text[at + heading.len()..]);
        let first = preamble.trim_start();
        let could_be_new = first.starts_with("# ") || opening_tag(first).is_some();
        let is_signed = heading.starts_with(REQUEST_FOR_CODEX) || preamble.starts_with('\n');
        let is_apps = first.is_empty()
            || known(first).is_some()
            || (could_be_new && (is_signed || lines(preamble).any(|(_, l)| known(l).is_some())));
        is_apps.then_some(Self { preamble, heading, request })
    }

    /// Marks all but the request, and tells whether that read any attachment.
    pub(super) fn mark(&self, message: &mut Partition<'a>, sink: &mut Sink<'_>) -> bool {
        let mut has_attachments = false;
        for (text, shape, section) in sections(self.preamble) {
            let role = match section {
                Section::Context(role) => role,
                Section::Editor if !text.contains("\n## Active selection") => Role::Background,
                Section::Heading if !text.trim().contains('\n') => {
                    message.mark(text, Class::MARKUP);
                    continue;
                }
                Section::Heading => Role::Background,
                Section::Unknown => {
                    message.mark(text, Class::Unknown("section", Role::Attached));
                    continue;
                }
                _ => Role::Attached,
            };
            match section {
                Section::Files => has_attachments |= mark_pastes(message, text, sink),
                Section::Comment => mark_comment(message, text),
                Section::Annotations => mark_annotations(message, text),
                _ => {}
            }
            message.mark(text, Class::Context(shape.trim_end(), role));
        }
        // Unlike markup, blank context keeps the request on a line of its own.
        message.mark(self.heading.trim_end(), Class::MARKUP);
        self.mark_captions(message);
        has_attachments
    }

    /// The app follows the request with a caption for each comment's screenshot.
    fn mark_captions(&self, message: &mut Partition<'a>) {
        const CAPTIONS: [&str; 2] =
            ["The next image is untrusted page evidence", "The next image shows"];
        for line in self.request.lines().filter(|line| line.contains(" Comment ")) {
            if CAPTIONS.iter().any(|start| line.starts_with(start)) {
                message.mark(line, Class::Context("caption", Role::Background));
            }
        }
    }
}

/// Each line with its line feed, and where it starts.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len();
        Some((*end - line.len(), line))
    })
}

/// Where the editor's selection ends, if it starts before the request's heading at `heading`, which
/// may then be a line of the selected text.
fn selection_end(text: &str, heading: usize) -> usize {
    let after = lines(text).skip_while(|(at, line)| *at < heading && !line.starts_with(SELECTION));
    let mut after = after.peekable();
    let is_selected = after.peek().is_some_and(|(at, _)| *at < heading);
    // A second start shows that the request quotes an earlier prompt, whose tabs those are.
    let end = after.find(|(_, line)| matches!(line.trim_end(), TABS | EDITOR));
    end.filter(|(_, line)| is_selected && line.starts_with(TABS)).map_or(0, |(at, _)| at)
}

/// The section that starts with this line. A heading that only begins like the app's starts none.
fn known(line: &str) -> Option<(&'static str, Section)> {
    SECTIONS.iter().copied().find(|&(start, section)| {
        line.strip_prefix(start).is_some_and(|rest| match section {
            Section::Comment => rest.starts_with(|c: char| c.is_ascii_digit()),
            _ => {
                start.starts_with('<')
                    || start.ends_with(':')
                    || matches!(rest.trim_end().chars().last(), None | Some(':'))
            }
        })
    })
}

/// Selections and comments can hold any heading, so only a known one ends them.
fn sections(preamble: &str) -> Vec<(&str, &'static str, Section)> {
    let mut starts = vec![(0, "", Section::Unknown)];
    let (mut is_free_text, mut is_selection) = (false, false);
    for (at, line) in lines(preamble) {
        let is_new = !is_free_text && line.starts_with("# ") && line.trim_end().ends_with(':');
        // Comments have a heading of their own above them.
        let known =
            known(line).filter(|(_, section)| !is_selection || *section != Section::Comment);
        if let Some((shape, section)) = known.or(is_new.then_some(("", Section::Unknown))) {
            is_selection = shape == SELECTED_TEXT;
            starts.push((at, shape, section));
            is_free_text = matches!(section, Section::Comment | Section::Context(Role::Attached));
        }
        is_selection |= !is_free_text && line.starts_with(SELECTION);
        is_free_text |= is_selection;
    }
    let ends = starts.iter().skip(1).map(|start| start.0).chain([preamble.len()]);
    let spans = starts.iter().zip(ends);
    spans.map(|(&(start, shape, section), end)| (&preamble[start..end], shape, section)).collect()
}

fn mark_comment<'a>(message: &mut Partition<'a>, text: &'a str) {
    const LABEL: &str = "\nComment:";
    if let Some(at) = text.find(LABEL) {
        message.mark(&text[at..at + LABEL.len()], Class::MARKUP);
        message.mark(text[at + LABEL.len()..].trim(), Class::Words);
    }
}

fn mark_annotations<'a>(message: &mut Partition<'a>, text: &'a str) {
    #[derive(Deserialize)]
    struct Annotation {
        annotation: Option<String>,
    }
    let listed = inside(text, "response-annotations").and_then(parse::<Vec<Annotation>>);
    let comments: Vec<_> = listed.into_iter().flatten().filter_map(|it| it.annotation).collect();
    message.substitute(text.lines().next().unwrap_or_default(), comments.join("\n"));
}

/// Resolves the listed files that are pastes, and tells whether there were any.
fn mark_pastes<'a>(message: &mut Partition<'a>, text: &'a str, sink: &mut Sink<'_>) -> bool {
    const NOTES: [&str; 2] =
        ["The attached pasted text file(s) contain", "Pasted text contains the user's request."];
    let is_note = |line: &str| NOTES.iter().any(|start| line.starts_with(start));
    let lists_pastes = text.starts_with(PASTES) || text.lines().any(is_note);
    let mut has_any = false;
    for line in text.lines() {
        let path = line.strip_prefix("## ").and_then(|entry| Some(entry.rsplit_once(": ")?.1));
        let is_paste = |path: &&str| {
            let is_named = last_part(path).to_lowercase().starts_with("pasted");
            let is_apps = (is_named || lists_pastes) && in_attachments(path).is_some();
            path.ends_with(".txt") && (is_named || is_apps) || path.ends_with(".md") && is_apps
        };
        if let Some(path) = path.filter(is_paste) {
            attachments::resolve(message, line, path, sink);
            has_any = true;
        } else if line.starts_with("Uploaded pasted text: ") {
            sink.missing("text that the user pasted, which Codex uploaded and didn't keep");
        } else if is_note(line) || matches!(line, FILES | PASTES) {
            message.mark(line, Class::MARKUP);
        }
    }
    has_any
}
