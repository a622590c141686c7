use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::vendors::{Body, FORMATS};
use super::*;

mod chosen;
mod samples;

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
        let mut draw = |body: Body, length| {
            let alphabet: String = ALNUM.chars().filter(|&c| body.accepts(c as u8)).collect();
            self.draw(&alphabet, length)
        };
        let lead = format.lead.map(|(lead, length)| draw(lead, length)).unwrap_or_default();
        let lengths = match format.body {
            Body::Signed => vec![format.min / 2, 6, format.min / 2 + 2],
            _ => vec![format.min],
        };
        let body: Vec<_> = lengths.into_iter().map(|length| draw(format.body, length)).collect();
        format!("{lead}{prefix}{}", body.join("."))
    }
}

impl Redactor {
    fn redact_alone<'a>(&self, text: &'a str) -> (Cow<'a, str>, u64) {
        self.redact(text, &Known::default(), &mut Known::default())
    }
}

fn redacted(text: &str) -> String {
    Redactor::default().redact_alone(text).0.into_owned()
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
            for miss in
                [format!("{prefix}{}", "X".repeat(format.min)), token[..token.len() / 4].to_owned()]
            {
                assert_eq!(redacted(&miss), miss);
            }
        }
    }
}

/// A kind, a text with `§` where a secret stands, and a text like it that holds none.
#[rustfmt::skip]
const CONTEXTS: &[(&str, &str, &str)] = &[
    ("url-password", "postgres://app:§@db.internal/app", "postgres://app:${PASSWORD}@db.internal/app"),
    ("url-password", "redis://:§@cache:6379", "http://localhost:8080?to=ann@mail.example"),
    ("url-password", "https://ci:§@git.example/a.git", "postgres://postgres:postgres@localhost"),
    ("password", "Server=db;Password=§;Pooling=true", "Server=db;Password={0};Pooling=true"),
    ("password", "export DB_PASSWORD=§", "export DB_PASSWORD=$VAULT_PASSWORD"),
    ("password", "  password: §\n", "  password: Option<String>,\n"),
    ("password", "{\"password\": \"§\"}", "{\"password\": \"Passwort\"}"),
    ("password", "connect(password='§')", "connect(password=settings.password2)"),
    ("password", "/login?pwd=§&next=home", "PWD=/home/ann/v2"),
    ("password", "psql --password § -h db", "docker login --password-stdin host1"),
    ("password", "curl -u ann:§ host", "docker run -u 1000:1000 image"),
    ("password", "<password>§</password>", "<password>${env.PASSWORD}</password>"),
    ("password", "The password is §.", "The password is required."),
    ("password", "CREATE ROLE app PASSWORD '§';", "CREATE ROLE app PASSWORD 'changeme';"),
    ("password", "mysql -u root -p§ shop", "mkdir -pv3x9q2 shop"),
    ("password", "PGPASSWORD=§ psql", "PASSWORD=os.environ.get(NAME)"),
    ("password", "sshpass -p § ssh -p 2222 db1", "sshpass -f file2024 ssh -p 2222 db1"),
    ("password", "redis-cli -h cache \\\n  -a § ping", "redis-cli ping\nls -a folder2024"),
    ("password", "docker login -u ann -p '§' host", "docker run -p 8080:80 image"),
    ("password", "curl --user=ann:§ host", "curl host | docker run --user=1000:1001 image"),
    ("password", "run([\"sshpass\", \"-p\", \"§\", \"ssh\"])", "run([\"mkdir\", \"-p\", \"§\"])"),
    ("password", "args: ['--password', '§']", "args: ['--password-file', '§']"),
    ("password", "curl -fsSLu ann:§ host", "curl -fsSLo ann:§ host"),
    ("password", "- value: §\n  name: DB_PASSWORD", "- value: §\n- name: DB_PASSWORD"),
    ("password", "password = b'§'", "password = b'changeme'"),
    ("password", "sqlcmd -S db\\SQLEXPRESS -P §", "sqlcmd -S db\nls -P §"),
    ("password", "echo § | sudo -S true", "echo release2024 | sudo tee file"),
    ("password", "machine git.example\n  login ann\n  password §", "the login and password fields"),
    ("password", "db:5432:shop:app:§", "db:5432:shop:app:password"),
    ("password", "- name: DB_PASSWORD\n  value: §", "- name: DB_HOST\n  value: §"),
    ("password", "{\"name\": \"DB_PASS\", \"value\": \"§\"}", "[{\"name\": \"DB_PASS\"}, {\"value\": \"§\"}]"),
    ("password", "password: >-\n  §", "password:\n  id: §"),
    ("password", "数据库密码：§，请登录", "数据库密码：必填"),
    ("password", "пароль от базы §", "пароль от базы данных"),
    ("password", "the password for staging §", "the password for host Win2019"),
    ("password", "creds are admin:§", "creds are in auth.py:123456"),
    ("password", "log in as ann@mail.example / §", "log in at localhost:3000 / node:alpine3"),
    ("password", "smtp.login('ann@mail.example', '§')", "login(request, 'ann2@mail.example')"),
    ("password", "getConnection(url, \"root\", \"§\")", "getConnection(\"§\", user, typed)"),
    ("password", "user: ann pass: §", "first pass: tokenize2"),
    ("secret", "git clone https://§@git.example/a", "git clone https://release-bot-2024-staging@git.example/a"),
    ("secret", "https://§:@api.example", "https://api.example?id=§@2"),
    ("secret", "APIキーは § です", "主キーは § です"),
    ("secret", "ключ API: §", "ключ кэша: §"),
    ("secret", "la clé API est §", "la clé API est obligatoire"),
    ("cookie", "Cookie: theme=dark; sid=§; lang=en", "Cookie: theme=dark; _ga=§"),
    ("cookie", "cookies={\"lang\": \"en\", \"remember\": \"§\"}", "cookies={\"lang\": \"en\"}, id=\"§\""),
    ("secret", "AWS_SECRET_ACCESS_KEY=§", "AWS_SECRET_ACCESS_KEY=your-secret-key-here"),
    ("secret", "const apiKey = \"§\";", "const apiKey = process.env.OPENAI_API_KEY;"),
    ("secret", "const API_KEY: &str = \"§\";", "const API_KEY: &str = \"x-api-key\";"),
    ("secret", "env['CLIENT_SECRET'] = '§'", "env['CLIENT_SECRET'] = '<client secret>'"),
    ("secret", "'token' => '§',", "token = base64UrlEncode2(bytes)"),
    ("secret", "-H 'X-Api-Key: §'", "-H 'X-Api-Key: {{ api_key }}'"),
    ("secret", "MAPS_KEY=§", "STORAGE_KEY=app-settings-v2"),
    ("secret", "access_token=§&page=2", "next_page_token=§"),
    ("secret", "My API key is §, thanks", "The commit is §, thanks"),
    ("authorization", "Authorization: Basic §", "Authorization: Bearer YOUR_ACCESS_TOKEN"),
    ("authorization", "send(\"Bearer §\")", "Bearer authentication/authorization"),
];

/// The text as it stands, and as a line of JSON that holds it once and twice.
fn escapings(text: &str) -> [String; 3] {
    let escape = |text: &str| serde_json::to_string(&format!("out\n{text}\n")).unwrap();
    [text.to_owned(), escape(text), escape(&escape(text))]
}

#[test]
fn every_context_has_a_hit_and_a_near_miss() {
    let mut mint = Mint(2);
    for (kind, hit, near_miss) in CONTEXTS {
        let secret = mint.draw(ALNUM, 32);
        for text in escapings(hit) {
            let expected = text.replace('§', &format!("[redacted:{kind}]"));
            assert_eq!(redacted(&text.replace('§', &secret)), expected);
        }
        for text in escapings(&near_miss.replace('§', &secret)) {
            assert_eq!(redacted(&text), text);
        }
    }
}

#[test]
fn no_part_of_a_password_is_left_behind_punctuation_or_an_escape() {
    let secret = Mint(3).draw(ALNUM, 12);
    for (context, start) in [
        ("password: \"§\"", "Tr4ck9 "),
        ("{\"password\": \"§\"}", "Tr4ck9\\\""),
        ("{\"password\": \"§\"}", "Tr4ck9\\u0026"),
        ("{\"SecretAccessKey\": \"§\"}", "Tr4ck9\\/"),
        ("password: '§'", "it''s"),
        ("DB_PASSWORD=§ make", "Tr4ck9("),
        ("DB_PASSWORD=§ make", "Tr4ck9,;]"),
    ] {
        let filled = escapings(&context.replace('§', &format!("{start}{secret}")));
        for (text, outline) in filled.iter().zip(escapings(context)) {
            let clean = redacted(text).replace("[redacted:secret]", "[redacted:password]");
            assert_eq!(clean, outline.replace('§', "[redacted:password]"));
        }
    }
}

#[test]
fn a_private_key_goes_whole_however_it_is_shown() {
    let mut mint = Mint(4);
    let armour = |edge: &str, label: &str| format!("-----{edge} {label}-----");
    let (begin, end) = (armour("BEGIN", "EC PRIVATE KEY"), armour("END", "EC PRIVATE KEY"));
    let lines = [mint.draw(ALNUM, 64), mint.draw(ALNUM, 64), mint.draw(ALNUM, 6)];
    for gap in ["\n", "\r\n", "\\n", " ", "\n    12\t", "\" +\n  \"", "\n+"] {
        let key = [&*begin, &lines.join(gap), &end].join(gap);
        assert_eq!(redacted(&format!("é{key}é")), "é[redacted:private-key]é");
    }
    assert_eq!(redacted(&format!("{begin}\n{} (cut)", lines[0])), "[redacted:private-key] (cut)");
    for kept in
        [format!("{begin}\n...\n{end}"), format!("{}\n{}", armour("BEGIN", "PUBLIC KEY"), lines[0])]
    {
        assert_eq!(redacted(&kept), kept);
    }
}

#[test]
fn a_token_is_found_after_an_escape_but_not_inside_a_word() {
    let token = format!("ghp_{}", Mint(5).draw(ALNUM, 36));
    for before in ["\\n", "\\u003d", "%3D", "\x1b[32m", "-", "é", "TOKEN="] {
        assert_eq!(
            redacted(&format!("{before}{token}")),
            format!("{before}[redacted:github-token]")
        );
    }
    assert_eq!(redacted(&format!("a{token}")), format!("a{token}"));
}

#[test]
fn allowed_strings_stay_and_the_rest_are_counted() {
    let mut mint = Mint(6);
    let [kept, other] = [(); 2].map(|()| mint.draw(ALNUM, 24));
    let url = format!("amqp://ann:{other}@queue");
    let redactor = Redactor::allowing(vec![kept.clone(), url.clone(), String::new()]);
    let text = format!("TOKEN={kept} {url} TOKEN={other} TOKEN={kept}9");
    let expected = format!("TOKEN={kept} {url} TOKEN=[redacted:secret] TOKEN=[redacted:secret]");
    assert_eq!(redactor.redact_alone(&text), (expected.into(), 2));
}

fn fragments() -> impl Strategy<Value = String> {
    let fixed = [
        "token",
        "PASSWORD",
        " is ",
        "=",
        ": ",
        "\"",
        "\\",
        " ",
        "\n",
        "://",
        "@",
        "é",
        "&",
        "Bearer ",
        " --secret ",
        "curl -u ",
        "sk-",
        "npm_",
        "_",
        "mysql -p",
        "Cookie: ",
        "login(",
        "creds ",
        ",",
        "name: ",
        "value",
        "密码",
        "пароль",
        ":5432:a:b:",
        "'",
        "echo ",
        " | sudo -S",
        ";",
        ">",
        ".",
    ];
    let fragment = prop_oneof![4 => select(fixed.to_vec()).prop_map(String::from), 1 => "[A-Za-z0-9]{36}", 1 => "\\PC{1,3}"];
    vec(fragment, 0..16).prop_map(|parts| parts.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 5000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn redacting_again_changes_nothing(text in fragments()) {
        let (once, count) = Redactor::default().redact_alone(&text);
        prop_assert_eq!(once.matches(MARK).count() as u64, count);
        prop_assert_eq!(Redactor::default().redact_alone(&once), (Cow::Borrowed(&*once), 0));
    }
}
