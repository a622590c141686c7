//! The token formats that are known by how they begin.

use super::{is_base64, is_word};
use Body::{Alnum, Base64, Dotted, Hex, Path, Upper, Word};

/// The characters that follow a prefix.
#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    Hex,
    /// Capitals and digits.
    Upper,
    Alnum,
    /// Letters, digits, `_` and `-`.
    Word,
    /// Words joined by dots.
    Dotted,
    /// Words joined by slashes.
    Path,
    Base64,
}

impl Body {
    pub(super) fn accepts(self, byte: u8) -> bool {
        match self {
            Hex => byte.is_ascii_hexdigit(),
            Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alnum => byte.is_ascii_alphanumeric(),
            Word => is_word(byte),
            Dotted => is_word(byte) || byte == b'.',
            Path => is_word(byte) || byte == b'/',
            Base64 => is_base64(byte),
        }
    }
}

/// A prefix of three bytes or more, then `min` to `max` characters of `body`.
#[derive(Debug)]
pub(super) struct Format {
    pub(super) kind: &'static str,
    pub(super) prefixes: &'static [&'static str],
    pub(super) body: Body,
    pub(super) min: usize,
    pub(super) max: usize,
}

const ANY: usize = usize::MAX;

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    body: Body,
    min: usize,
    max: usize,
) -> Format {
    Format { kind, prefixes, body, min, max }
}

pub(super) const JWT: &str = "jwt";

/// The first format that fits names the secret, so a prefix comes before its own beginning.
#[rustfmt::skip]
pub(super) const FORMATS: &[Format] = &[
    format("age-key", &["AGE-SECRET-KEY-1"], Upper, 58, 58),
    format("anthropic-key", &["sk-ant-"], Word, 24, ANY),
    format("atlassian-token", &["ATATT3", "ATCTT3"], Word, 100, ANY),
    format("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, 16, 16),
    format("aws-bedrock-key", &["ABSK"], Base64, 100, 300),
    format("buildkite-token", &["bkua_"], Hex, 40, 40),
    format("crates-io-token", &["cio"], Alnum, 32, 32),
    format("databricks-token", &["dapi"], Hex, 32, 32),
    format("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64, 64),
    format("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Path, 60, ANY),
    format("docker-token", &["dckr_pat_", "dckr_oat_"], Word, 24, ANY),
    format("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct."], Dotted, 40, ANY),
    format("figma-token", &["figd_"], Word, 36, ANY),
    format("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alnum, 30, ANY),
    format("github-token", &["github_pat_"], Word, 40, ANY),
    format("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-"], Dotted, 20, ANY),
    format("google-api-key", &["AIza"], Word, 30, 40),
    format("google-client-secret", &["GOCSPX-"], Word, 24, ANY),
    format("google-oauth-token", &["ya29.", "1//0"], Dotted, 30, ANY),
    format("grafana-token", &["glsa_", "glc_"], Word, 32, ANY),
    format("groq-key", &["gsk_"], Alnum, 40, ANY),
    format("huggingface-token", &["hf_"], Alnum, 30, 40),
    format(JWT, &["eyJ"], Dotted, 30, ANY),
    format("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], Word, 32, ANY),
    format("linear-key", &["lin_api_"], Alnum, 40, 40),
    format("netlify-token", &["nfp_"], Alnum, 36, ANY),
    format("new-relic-key", &["NRAK-"], Upper, 27, 27),
    format("notion-token", &["ntn_", "secret_"], Alnum, 43, 50),
    format("npm-token", &["npm_"], Alnum, 36, 40),
    format("onepassword-token", &["ops_eyJ"], Base64, 100, ANY),
    format("openrouter-key", &["sk-or-v1-"], Hex, 64, 64),
    format("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"], Word, 24, ANY),
    format("api-key", &["sk-"], Word, 20, ANY),
    format("perplexity-key", &["pplx-"], Alnum, 40, ANY),
    format("pinecone-key", &["pcsk_"], Word, 50, ANY),
    format("planetscale-token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Dotted, 32, ANY),
    format("postman-key", &["PMAK-"], Word, 59, 59),
    format("pulumi-token", &["pul-"], Hex, 40, 40),
    format("pypi-token", &["pypi-AgE"], Word, 50, ANY),
    format("replicate-token", &["r8_"], Alnum, 37, 40),
    format("rubygems-key", &["rubygems_"], Hex, 48, 48),
    format("sendgrid-key", &["SG."], Dotted, 60, 70),
    format("sentry-token", &["sntrys_", "sntryu_"], Base64, 60, ANY),
    format("shopify-token", &["shpat_", "shpss_", "shpca_", "shppa_"], Hex, 32, 32),
    format("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xapp-"], Word, 20, ANY),
    format("slack-webhook", &["hooks.slack.com/services/", "hooks.slack.com/triggers/"], Path, 40, ANY),
    format("square-token", &["sq0atp-", "sq0csp-"], Word, 22, 43),
    format("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"], Alnum, 20, ANY),
    format("supabase-key", &["sbp_", "sb_secret_"], Word, 30, ANY),
    format("tailscale-key", &["tskey-"], Word, 30, ANY),
    format("tavily-key", &["tvly-"], Word, 32, ANY),
    format("vault-token", &["hvs.", "hvb."], Word, 24, ANY),
    format("xai-key", &["xai-"], Alnum, 60, ANY),
];
