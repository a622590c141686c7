//! Which of the text under the user's role is the user's words.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use crate::reading::text::inside;
use crate::reading::{Class, Element, Partition, Role};

const QUERY: &str = "user_query";
const SUMMARIES: [&str; 2] = [
    "Your conversation was summarized due to context constraints",
    "[Previous conversation summary]",
];
const CONTEXT: [(&str, Role); 16] = [
    ("<attached_files>", Role::Attached),
    ("<code_selection>", Role::Attached),
    ("<terminal_selection>", Role::Attached),
    ("<cursor_commands>", Role::Attached),
    ("<image_files>", Role::Attached),
    ("<external_links>", Role::Background),
    ("<manually_attached_skills>", Role::Background),
    ("<open_and_recently_viewed_files>", Role::Background),
    ("<additional_data>", Role::Background),
    ("<user_info>", Role::Background),
    ("<git_status>", Role::Background),
    ("<rules>", Role::Background),
    ("<agent_skills>", Role::Background),
    ("<agent_transcripts>", Role::Background),
    ("<system_reminder>", Role::Background),
    ("<system_notification>", Role::Prompt),
];

/// A message under the user's role.
pub(super) struct Speech<'a> {
    pub(super) message: Partition<'a>,
    /// When it was sent, as Cursor words that for the model.
    pub(super) clock: &'a str,
    /// The summary that it holds, if it stands for earlier messages.
    pub(super) summary: Option<&'a str>,
}

/// `typed` is the class of what was given at the prompt.
pub(super) fn divide<'a>(texts: impl Iterator<Item = &'a str>, typed: Class<'a>) -> Speech<'a> {
    let (mut message, mut clock, mut summary) = (Partition::new(), "", None);
    for text in texts {
        message.add(text);
        let is_wrapped = inside(text, QUERY).is_some();
        let mut has_query = false;
        let rest = message.mark_wrappers(text, |element| {
            let is_named = |shape: &str| shape.trim_matches(['<', '>']) == element.tag;
            match (element.tag, CONTEXT.iter().find(|(shape, _)| is_named(shape))) {
                (QUERY, _) => {
                    has_query = true;
                    Some(typed)
                }
                ("timestamp", _) => {
                    clock = element.inner;
                    Some(Class::Boilerplate("timestamp"))
                }
                (_, Some(&(shape, role))) => Some(Class::Context(shape, role)),
                _ => (is_wrapped || Element::only(text).is_some()).then_some(Class::UNMARKED),
            }
        });
        if SUMMARIES.iter().any(|start| rest.trim_start().starts_with(start)) {
            let own = inside(rest, "summary_content").unwrap_or(rest);
            message.mark(own, Class::COPY);
            message.mark(rest, Class::Context("around a summary", Role::Background));
            summary = Some(own.trim());
        } else if let Some(query) = inside(rest, QUERY).filter(|_| !has_query) {
            message.mark(query.trim_matches('\n'), typed);
        } else if !has_query && !text.starts_with("<user_info>") {
            message.mark(rest, typed);
        }
    }
    Speech { message, clock, summary }
}

/// The time of a clock such as `Sunday, Jul 26, 2026, 1:06 PM (UTC+5:30)`.
pub(super) fn time(clock: &str) -> Option<Timestamp> {
    let (local, zone) = clock.trim().split_once(", ")?.1.strip_suffix(')')?.split_once(" (UTC")?;
    let local = DateTime::strptime("%b %d, %Y, %I:%M %p", local.replace('\u{202f}', " ")).ok()?;
    let (hours, minutes) = zone.split_once(':').unwrap_or((zone, "0"));
    let hours = if hours.is_empty() { 0 } else { i32::from(hours.parse::<i8>().ok()?) };
    let minutes = i32::from(minutes.parse::<u8>().ok()?) * if hours < 0 { -1 } else { 1 };
    Offset::from_seconds(hours * 3600 + minutes * 60).ok()?.to_timestamp(local).ok()
}
