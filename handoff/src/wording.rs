//! Figures as a person would write them.

use noloss_ledger::Budget;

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
    let money = spend.micro_usd.map_or("cost not reported".to_owned(), dollars);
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

fn dollars(micro_usd: u64) -> String {
    let places = if micro_usd < 100_000 { 4 } else { 2 };
    format!("${:.places$}", micro_usd as f64 / 1e6)
}

fn grouped(n: u64) -> String {
    match n {
        ..1000 => n.to_string(),
        _ => format!("{},{:03}", grouped(n / 1000), n % 1000),
    }
}
