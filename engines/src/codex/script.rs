//! Finds the plan in the JavaScript that Codex runs in code mode, where it is recorded only as source.

use std::iter::Peekable;
use std::str::Chars;

use crate::Step;
use crate::reading::tools::progress;

/// The last list of `{step, status}` literals in a script that calls `update_plan`.
pub(super) fn plan(source: &str) -> Option<Vec<Step>> {
    if !source.contains("update_plan") {
        return None;
    }
    let mut chars = source.chars().peekable();
    let (mut plan, mut steps, mut is_called) = (None, Vec::new(), false);
    let (mut text, mut status) = (None, None);
    let (mut word, mut key) = (String::new(), String::new());
    while let Some(token) = next_token(&mut chars) {
        match token {
            Token::Name(name) => {
                is_called |= name == "update_plan";
                word = name;
                key.clear();
            }
            Token::Literal(value) => match std::mem::take(&mut key).as_str() {
                "step" => text = Some(value),
                "status" => status = Some(progress(&value)),
                _ => word = value,
            },
            Token::Mark(':') => key = std::mem::take(&mut word),
            Token::Mark('}') => {
                let step = text.take().zip(status.take());
                steps.extend(step.map(|(text, status)| Step::new(text, status)));
            }
            Token::Mark(']') if !steps.is_empty() => plan = Some(std::mem::take(&mut steps)),
            Token::Mark(_) => key.clear(),
        }
    }
    plan.filter(|_| is_called)
}

enum Token {
    Name(String),
    Literal(String),
    Mark(char),
}

fn next_token(chars: &mut Peekable<Chars<'_>>) -> Option<Token> {
    let is_name = |c: &char| c.is_alphanumeric() || *c == '_';
    loop {
        match chars.find(|c| !c.is_whitespace())? {
            '/' if chars.next_if_eq(&'/').is_some() => drop(chars.find(|c| *c == '\n')),
            '/' if chars.next_if_eq(&'*').is_some() => {
                while chars.next()? != '*' || chars.next_if_eq(&'/').is_none() {}
            }
            quote @ ('"' | '\'' | '`') => return literal(chars, quote).map(Token::Literal),
            first if is_name(&first) => {
                let rest = std::iter::from_fn(|| chars.next_if(is_name));
                return Some(Token::Name(std::iter::once(first).chain(rest).collect()));
            }
            mark => return Some(Token::Mark(mark)),
        }
    }
}

fn literal(chars: &mut Peekable<Chars<'_>>, quote: char) -> Option<String> {
    let mut units = Vec::new();
    loop {
        let c = match chars.next()? {
            end if end == quote => return Some(String::from_utf16_lossy(&units)),
            '\\' => match chars.next()? {
                'n' => '\n',
                't' => '\t',
                'r' => '\r',
                'u' if chars.next_if_eq(&'{').is_some() => {
                    let digits: String = chars.by_ref().take_while(|c| *c != '}').collect();
                    char::from_u32(u32::from_str_radix(&digits, 16).ok()?)?
                }
                'u' => {
                    let digits: String = chars.by_ref().take(4).collect();
                    units.push(u16::from_str_radix(&digits, 16).ok()?);
                    continue;
                }
                other => other,
            },
            plain => plain,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
}
