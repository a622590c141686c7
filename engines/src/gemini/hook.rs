//! What is particular to Gemini CLI's hooks: their events' names, and how it escapes their text.

use std::borrow::Cow;

use crate::firing::Input;
use crate::reading::text::inside;

const OWN_EVENTS: [&str; 4] = ["BeforeAgent", "AfterAgent", "AfterTool", "PreCompress"];
const LEGEND: &str = "Angle brackets are written as HTML entities here. Read them as brackets.\n\n";

pub(crate) fn sent(input: &Input) -> bool {
    OWN_EVENTS.contains(&input.hook_event_name.as_str())
        || input.transcript_path.as_deref().and_then(super::find::project_of).is_some()
}

/// The engine turns `<` and `>` into entities and leaves `&` alone. Escaping the entities that the
/// text has of its own makes that reversible.
pub(crate) fn before_escaping(text: &str) -> String {
    let legend = if text.contains(['<', '>']) { LEGEND } else { "" };
    let text = text.replace("&amp;", "&amp;amp;");
    legend.to_owned() + &text.replace("&lt;", "&amp;lt;").replace("&gt;", "&amp;gt;")
}

/// What a hook had said, if the text is one's context and the engine escaped it.
pub(super) fn unescaped(text: &str) -> Cow<'_, str> {
    let escaped = inside(text, "hook_context").filter(|context| !context.contains(['<', '>']));
    escaped.map_or(text.into(), |context| {
        context.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&").into()
    })
}
