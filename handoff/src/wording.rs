//! Figures, names and events as a person would write them, for seeds and for the command line.

use noloss_engines::Registry;
use noloss_ledger::{Body, Budget, Event};
use noloss_verifier::quote::excerpt;

/// `1 file`, `2 files`. In `input or output`, both nouns take the plural.
pub fn count(n: u64, noun: &str) -> String {
    match (n, noun.split_once(" or ")) {
        (1, _) => format!("1 {noun}"),
        (_, Some((first, second))) => format!("{} {first}s and {second}s", grouped(n)),
        _ => format!("{} {noun}{}", grouped(n), if noun.ends_with("ch") { "es" } else { "s" }),
    }
}

/// `812 bytes`, `4.1 KB`, `3.0 MB`.
pub fn size(bytes: u64) -> String {
    match bytes {
        ..1024 => count(bytes, "byte"),
        1024..1_048_576 => format!("{:.1} KB", bytes as f64 / 1024.0),
        _ => format!("{:.1} MB", bytes as f64 / 1_048_576.0),
    }
}

/// What was spent, and the caps if there are any.
pub fn budget(Budget { spend, caps, .. }: &Budget) -> String {
    // Some engines report no cost, so the sum may be only a part.
    let money = spend.micro_usd.map_or("no cost".to_owned(), dollars) + " reported";
    let (tokens_in, tokens_out) = (count(spend.tokens_in, "token"), grouped(spend.tokens_out));
    let spent =
        format!("{}, {tokens_in} in and {tokens_out} out, {money}", count(spend.turns, "turn"));
    let caps = [
        caps.turns.map(|n| count(n, "turn")),
        caps.tokens.map(|n| count(n, "token")),
        caps.micro_usd.map(dollars),
    ];
    match caps.into_iter().flatten().collect::<Vec<_>>().as_slice() {
        [] => spent,
        caps => format!("{spent}; capped at {}", caps.join(", ")),
    }
}

/// What kind of event it is, less its text.
pub fn describe(event: &Event) -> String {
    match &event.body {
        Body::Message(_) => "message".to_owned(),
        Body::Opened(opened) => format!("opened {}", opened.item),
        Body::Closed(closed) => format!("closed {}", closed.closes),
        Body::Lapsed(lapsed) => format!("lapsed {}", lapsed.lapses),
        Body::Reopened(back) => format!("reopened {}", back.reopens),
        Body::Started { starts } => format!("started {starts}"),
        Body::Retired { retires } => format!("retired {retires}"),
        Body::Retracted { retracts } => {
            format!("rewound {}", count(retracts.len() as u64, "event"))
        }
        Body::Spent(spend) => format!("spent {}", count(spend.tokens(), "token")),
        Body::Capped(_) => "set the caps".to_owned(),
        Body::Call(call) => format!("called {}", label(&call.tool)),
        Body::Result(result) => format!(
            "{} {}",
            label(&result.tool),
            result.ending.map_or("answered", |ending| ending.name())
        ),
        Body::Context(context) => format!("context ({})", label(&context.shape)),
        Body::Received(arrived) => format!("received the seed of {}", arrived.handoff),
        Body::Noted(noted) => format!("noted {}", noted.what),
        _ => "an event of another kind".to_owned(),
    }
}

/// Someone else's word, such as a tool's name, made safe for a line of noloss's own.
pub(crate) fn label(word: &str) -> String {
    one_line(word, 80)
}

/// The same for a phrase of up to so many characters.
pub(crate) fn one_line(text: &str, max_chars: usize) -> String {
    excerpt(text, max_chars).replace(['`', '*', '[', ']', '<', '>'], "_")
}

/// An engine's name as its makers write it; any other name as it is.
pub fn engine_title(engines: &Registry, name: &str) -> String {
    engines.get(name).map_or_else(|| label(name), |engine| engine.title().to_owned())
}

fn dollars(micro_usd: u64) -> String {
    let places = if micro_usd < 100_000 { 4 } else { 2 };
    format!("${:.places$}", micro_usd as f64 / 1e6)
}

/// `1,234`.
pub fn grouped(n: u64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", grouped(n / 1000), n % 1000),
    }
}
