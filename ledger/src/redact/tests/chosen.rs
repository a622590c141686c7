//! Secrets that people make up, which only their place tells from words, and their repeats.

use super::super::{Asked, Known, Redactor, value};
use super::{escapings, redacted};

/// A text with `§` where a value stands, values that are secrets there, and values that are not.
#[rustfmt::skip]
const VALUES: &[(&str, &[&str], &[&str])] = &[
    ("DB_PASSWORD=§",
     &["MyPass#2024x", "$ecure9Pass", "@dmin123", "blue_horse_staple", "summer.rain.falling",
       "MySecretPassword", "supersecret", "lightning", "ChangeMe2024!"],
     &["mypass", "mypassword", "$userPass2", "$S3_PASS", "db_password", "your_password_here", "OTHER_DB_PW",
       "config.db.password", "disabled", "changeme123"]),
    ("password: §", &["Mypass2024!", "$ecure9Pass", "mypass2024", "blue_horse_42"], &["typed_password", "password2", "Sunshine"]),
    ("password: \"§\"",
     &["Sunshine", "letmein", "blue_horse_staple"],
     &["Password", "Wachtwoord", "Required", "varchar", "newPassword", "current-password", "HIDDEN"]),
    ("  DB_PASSWORD: §", &["supersecret", "blue_horse_staple"], &["SecretStr", "typed,", "env.db.pw"]),
    ("db.password=§", &["letmein", "blue_horse_staple"], &["typed_text,"]),
    ("    password=§", &["Sunshine2024"], &["typed_text"]),
    ("psql --password=§ shop", &["swordfish"], &["PASSWORD", "string"]),
    ("showPassword: '§'", &["Sunshine2024"], &["Anzeigen"]),
    ("JWT_SECRET=§",
     &["my-super-secret-jwt-key-2024", "my-super-secret-jwt-key", "supersecretkey", "keyboardcat", "winter2024"],
     &["your-secret-key-2024", "jwt-secret", "certs/signing2.pem", "$JWT_SECRET"]),
    ("app.secret_key = '§'", &["harbor-lights-2024"], &["secret_key", "dev"]),
    ("existingSecret: \"§\"", &[], &["shop-db-2024"]),
];

#[test]
fn a_made_up_secret_goes_and_a_name_or_a_caption_stays() {
    for (context, secrets, others) in VALUES {
        for outline in escapings(context) {
            for secret in *secrets {
                let clean =
                    redacted(&outline.replace('§', secret)).replace(":secret]", ":password]");
                assert_eq!(clean, outline.replace('§', "[redacted:password]"));
            }
            for text in others.iter().map(|other| outline.replace('§', other)) {
                assert_eq!(redacted(&text), text);
            }
        }
    }
}

#[test]
fn a_distinctive_value_goes_wherever_it_stands_whole() {
    let mut known = Known::default();
    let first = "password: 'Harbor24' password: 'Harbor24!' password: 'Sunshine' pwd: 'a1\"b2c3d4' Harbor24";
    let redactor = Redactor::allowing(vec!["ship Harbor24".into()]);
    assert_eq!(redactor.redact(first, &Known::default(), &mut known).1, 5);
    let later = |text| redactor.redact(text, &known, &mut Known::default()).0;
    assert_eq!(
        later(r#"Harbor24, `Harbor24!` \nHarbor24 "a1\"b2c3d4""#),
        r#"§, `§` \n§ "§""#.replace('§', "[redacted:password]")
    );
    for kept in ["Sunshine", "Harbor245", "SafeHarbor24", "ship Harbor24"] {
        assert_eq!(later(kept), kept);
    }
    for code in ["azureADTokenProvider", "utils$1.getSafeProp", "newPassword2"] {
        assert!(!value::is_distinctive(code), "{code}");
    }
}

#[test]
fn a_short_reply_is_a_secret_only_if_one_was_asked_for() {
    let secrets = |message, reply| -> Vec<_> {
        let asked = Asked::by(message).into_iter();
        asked.flat_map(|asked| asked.in_reply(reply)).map(|(value, _)| value).collect()
    };
    for (message, reply, secret) in [
        ("What's the database password?", "Harbor24", "Harbor24"),
        ("I need the sudo password. Can you share it?", "It's `hunter22`.", "hunter22"),
        ("请问密码是什么？", "482913", "482913"),
        ("Please paste your API key.", "q7Lm2Xv9Rt4Kp8Zw", "q7Lm2Xv9Rt4Kp8Zw"),
    ] {
        assert_eq!(secrets(message, reply), [secret]);
    }
    for (message, reply) in [
        ("What's the database password?", "continue"),
        ("Which variable holds the password?", "DB_PASS2"),
        ("Which file has the password?", "conf/db2.yaml"),
        ("Which hash do you want for the password?", "argon2id"),
        ("Where is the password?", "1Password"),
        ("What's the token limit?", "128000"),
        ("I fixed the password form. Which commit should I revert?", "3f9a2c1d"),
    ] {
        assert_eq!(secrets(message, reply), [""; 0], "{message}");
    }
}
