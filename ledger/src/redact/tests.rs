use super::vendors::{FORMATS, JWT};
use super::*;

const ALNUM: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";

/// Makes up secrets, so that none is written down here.
struct Mint(u64);

impl Mint {
    fn draw(&mut self, alphabet: &str, length: usize) -> String {
        let mut next = || {
            self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
            char::from(alphabet.as_bytes()[(self.0 >> 33) as usize % alphabet.len()])
        };
        (0..length).map(|_| next()).collect()
    }

    fn token(&mut self, format: &vendors::Format, prefix: &str) -> String {
        let alphabet: String = ALNUM.chars().filter(|&c| format.body.accepts(c as u8)).collect();
        let parts = if format.kind == JWT { 3 } else { 1 };
        let body: Vec<_> = (0..parts).map(|_| self.draw(&alphabet, format.min)).collect();
        format!("{prefix}{}", body.join("."))
    }
}

fn redacted(text: &str) -> String {
    Redactor::default().redact(text).0.into_owned()
}

#[test]
fn every_format_has_a_hit_and_near_misses() {
    let mut mint = Mint(1);
    for format in FORMATS {
        for prefix in format.prefixes {
            let token = mint.token(format, prefix);
            assert_eq!(
                redacted(&format!("use {token}.")),
                format!("use [redacted:{}].", format.kind)
            );
            for miss in [
                format!("{prefix}{}", "X".repeat(format.min)),
                token[..prefix.len() + 8].to_owned(),
            ] {
                assert_eq!(redacted(&miss), miss);
            }
        }
    }
}
