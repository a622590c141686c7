//! Parsing a shell line, unless it is one that would stall or crash the parser.

use std::panic::catch_unwind;

use brush_parser::{ParserOptions, Token, ast, parse_tokens, uncached_tokenize_str};

// The parser recurses and backtracks, so a line past any of these limits is left unread.
const MAX_LINE_BYTES: usize = 64 << 10;
const MAX_EXPANSIONS: usize = 32;
const MAX_TOKENS: usize = 2000;
const MAX_BLOCKS: usize = 24;
const MAX_NESTING: usize = 4;
const BLOCK_OPENERS: &[&str] =
    &["if", "for", "while", "until", "{", "[[", "!", "coproc", "function"];

pub(super) fn parse(line: &str) -> Option<ast::Program> {
    if line.len() > MAX_LINE_BYTES
        || expansions(line) > MAX_EXPANSIONS
        || has_awkward_here_document(line)
    {
        return None;
    }
    // The tokenizer never returns from a here-document with an empty tag on an unfinished line.
    let line = format!("{}\n\n", line.replace("\r\n", "\n"));
    let options = ParserOptions::default();
    let parsed = catch_unwind(|| {
        let tokens = uncached_tokenize_str(&line, &options.tokenizer_options()).ok()?;
        is_tractable(&tokens).then(|| parse_tokens(&tokens, &options).ok())?
    });
    parsed.ok()?
}

fn expansions(text: &str) -> usize {
    ["$(", "${", "$["].iter().map(|it| text.matches(it).count()).sum()
}

/// The tokenizer garbles, or panics on, some here-documents that meet an expansion.
fn has_awkward_here_document(line: &str) -> bool {
    let (all, mut begun) = (expansions(line), 0);
    line.replace("\\\n", "").lines().any(|row| {
        begun += expansions(row);
        after_here_operator(row).is_some_and(|rest| {
            let tag = rest.trim_start_matches('-');
            // Within an expansion, it takes a second blank for the tag.
            let tag = tag.strip_prefix([' ', '\t']).unwrap_or(tag);
            let is_empty = ["''", "\"\"", " ", "\t"].iter().any(|empty| tag.starts_with(empty));
            let is_cut_off = rest.contains([')', ']', '}']);
            let runs_on = ['"', '\''].iter().any(|&quote| rest.matches(quote).count() % 2 == 1);
            expansions(rest) > 0
                || (begun > 0 && is_empty)
                || (begun > 1 && is_cut_off)
                || (begun < all && runs_on)
        })
    })
}

/// What follows the first `<<` of a row that is not part of a `<<<`.
fn after_here_operator(row: &str) -> Option<&str> {
    let mut rests = row.match_indices("<<").map(|(at, _)| row.split_at(at + 2).1);
    rests.find(|rest| !rest.starts_with('<'))
}

fn is_tractable(tokens: &[Token]) -> bool {
    let count = |words: &[&str]| tokens.iter().filter(|it| words.contains(&it.to_str())).count();
    let mut depths = tokens.iter().scan(0_usize, |depth, token| {
        match token.to_str() {
            "(" => *depth += 1,
            ")" => *depth = depth.saturating_sub(1),
            _ => {}
        }
        Some(*depth)
    });
    // Every word is first tried as an assignment, whose array index may nest.
    let nests_in_an_index = |word: &str| {
        word.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_').starts_with('[')
            && word.matches(['[', '(', '{']).count() > MAX_NESTING
    };
    // The parser panics on a file descriptor that overflows.
    let overflows = |pair: &[Token]| {
        let number = pair[0].to_str();
        pair[1].to_str().starts_with(['<', '>'])
            && number.bytes().all(|byte| byte.is_ascii_digit())
            && number.parse::<i32>().is_err()
    };
    tokens.len() <= MAX_TOKENS
        && count(BLOCK_OPENERS) <= MAX_BLOCKS
        && count(&["case"]) <= 1
        && depths.all(|depth| depth <= MAX_NESTING)
        && !tokens.iter().any(|token| nests_in_an_index(token.to_str()))
        && !tokens.windows(2).any(overflows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_would_stall_or_overflow_the_parser_is_left_unread() {
        for piece in ["(", "$(", "${", "{ ", "a[", "<(", "if ", "case a in a) ", "[[ ! ", "( a; "] {
            for times in [30, 900, 50_000] {
                assert!(parse(&format!("a && {} b", piece.repeat(times))).is_none(), "{piece}");
            }
        }
        assert!(parse("a <<E $(b)\nE").is_none());
        assert!(parse("a 99999999999>b").is_none());
        assert!(parse("a <<''").is_some());
    }

    #[test]
    fn a_line_on_which_the_tokenizer_panics_does_not_reach_it() {
        for line in [
            "$( $(<< a)E",
            "$(a <<  \n)\n)",
            "<<a\"\n$((b)#$(",
            "${a<<''\n}$(()$((|7",
            "$(a$(<<-'' })|<<EE",
        ] {
            assert!(has_awkward_here_document(line), "{line}");
        }
        for line in ["a $((1 << 3))", "a $(b) \"$(cat <<'E'\n(c)\nE\n)\""] {
            assert!(parse(line).is_some(), "{line}");
        }
    }
}
