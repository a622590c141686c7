//! Which of a prompt's text is the user's words.

use crate::reading::text::inside;
use crate::reading::{Class, Element, Partition, Role};

const REQUEST: &str = "USER_REQUEST";
/// What starts the user's review of a document that the assistant wrote.
const REVIEW: &str = "Comments on artifact URI: ";
const SELECTION: &str = "Selection:\n";
const APPROVAL: &str = "The user has approved this document.";
const REFUSAL: &str = "The user has rejected this document.";

/// The prompt's partition, and the URIs of the documents that it approves. `typed` is the class of
/// what was given at the prompt.
pub(super) fn divide<'a>(text: &'a str, typed: Class<'a>) -> (Partition<'a>, Vec<&'a str>) {
    let mut message = Partition::of(text);
    let Some(request) = inside(text, REQUEST) else {
        let rest = message.mark_wrappers(text, context);
        message.mark(rest, typed);
        return (message, Vec::new());
    };
    let start = request.as_ptr().addr() - text.as_ptr().addr();
    let (before, opening) = text[..start].split_at(start - REQUEST.len() - "<>".len());
    let (closing, after) = text[start + request.len()..].split_at(REQUEST.len() + "</>".len());
    let words = message.mark_wrappers(request.trim_matches('\n'), context);
    message.mark(words, typed);
    message.mark(opening, Class::MARKUP);
    message.mark(closing, Class::MARKUP);
    let around = |element| context(element).or(Some(Class::UNMARKED));
    message.mark_wrappers(after, around);
    let before = message.mark_wrappers(before, around);
    let mut approved = Vec::new();
    let starts = Vec::from_iter(before.match_indices(REVIEW).map(|(at, _)| at));
    for (index, &start) in starts.iter().enumerate() {
        let review = &before[start..starts.get(index + 1).copied().unwrap_or(before.len())];
        approved.extend(mark_review(&mut message, review, typed));
    }
    (message, approved)
}

fn context<'a>(element: Element<'_>) -> Option<Class<'a>> {
    match element.tag {
        "ADDITIONAL_METADATA" => Some(Class::Context("<ADDITIONAL_METADATA>", Role::Background)),
        "USER_SETTINGS_CHANGE" => Some(Class::Context("<USER_SETTINGS_CHANGE>", Role::Background)),
        _ => None,
    }
}

/// Marks the comments in a review as typed, and gives the document's URI if it was approved.
fn mark_review<'a>(
    message: &mut Partition<'a>,
    review: &'a str,
    typed: Class<'a>,
) -> Option<&'a str> {
    let (heading, body) = review.split_once('\n').unwrap_or((review, ""));
    let verdict = body.lines().find(|line| [APPROVAL, REFUSAL].contains(&line.trim()));
    message.mark(heading, Class::Context("reviewed document", Role::Background));
    message.mark(verdict.unwrap_or_default(), Class::Context("verdict", Role::Prompt));
    let mut parts = body.split(SELECTION);
    message.mark(parts.next().unwrap_or_default().trim(), typed);
    for part in parts {
        let (selected, comment) = part.split_once("\nComment: ").unwrap_or(("", part));
        let comment = comment.trim_end();
        let unquoted = comment.strip_prefix('"').and_then(|it| it.strip_suffix('"'));
        message.mark(selected, Class::Context("selection", Role::Attached));
        message.mark(unquoted.unwrap_or(comment), typed);
        message.mark(part, Class::MARKUP);
    }
    for (_, label) in body.match_indices(SELECTION) {
        message.mark(label, Class::MARKUP);
    }
    verdict.filter(|it| it.trim() == APPROVAL).and(heading.trim_end().strip_prefix(REVIEW))
}
