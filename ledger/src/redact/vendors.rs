//! The token formats that are known by how they begin.

use super::{is_base64, is_word};
use Body::{Alnum, Base64, Digits, Dotted, Hex, Lower, Padded, Path, Signed, Tilded, Upper, Word};

/// The characters that follow a prefix.
#[derive(Clone, Copy, Debug)]
pub(super) enum Body {
    Digits,
    Hex,
    /// Small letters and digits.
    Lower,
    /// Capitals and digits.
    Upper,
    Alnum,
    /// Letters, digits, `_` and `-`.
    Word,
    /// Words joined by dots.
    Dotted,
    /// Three words or more, joined by dots, the last of which is a signature.
    Signed,
    /// Words joined by dots and tildes.
    Tilded,
    /// Words joined by slashes.
    Path,
    Base64,
    /// Base64 in either alphabet.
    Padded,
}

impl Body {
    pub(super) fn accepts(self, byte: u8) -> bool {
        match self {
            Digits => byte.is_ascii_digit(),
            Lower => byte.is_ascii_lowercase() || byte.is_ascii_digit(),
            Hex => byte.is_ascii_hexdigit(),
            Upper => byte.is_ascii_uppercase() || byte.is_ascii_digit(),
            Alnum => byte.is_ascii_alphanumeric(),
            Word => is_word(byte),
            Tilded => is_word(byte) || b".~".contains(&byte),
            Dotted | Signed => is_word(byte) || byte == b'.',
            Path => is_word(byte) || byte == b'/',
            Base64 => is_base64(byte),
            Padded => is_base64(byte) || is_word(byte),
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
    /// If the fixed part stands in the middle: what comes before it, and at least how much.
    pub(super) lead: Option<(Body, usize)>,
}

const ANY: usize = usize::MAX;

const fn format(
    kind: &'static str,
    prefixes: &'static [&'static str],
    body: Body,
    min: usize,
    max: usize,
) -> Format {
    Format { kind, prefixes, body, min, max, lead: None }
}

impl Format {
    /// Whether its kind begins with this vendor's name.
    pub(super) fn is_from(&self, vendor: &[u8]) -> bool {
        let kind = self.kind.as_bytes();
        kind.get(vendor.len()) == Some(&b'-') && kind[..vendor.len()].eq_ignore_ascii_case(vendor)
    }

    const fn after(self, lead: Body, min: usize) -> Self {
        Self { lead: Some((lead, min)), ..self }
    }
}

/// The first format that fits names the secret, so a prefix comes before its own beginning.
#[rustfmt::skip]
pub(super) const FORMATS: &[Format] = &[
    format("age-key", &["AGE-SECRET-KEY-1"], Upper, 58, 58),
    format("airtable-token", &["pat"], Dotted, 79, 79),
    format("aiven-password", &["AVNS_"], Word, 16, 24),
    format("alibaba-access-key", &["LTAI"], Alnum, 12, 24),
    format("anthropic-key", &["sk-ant-"], Word, 24, ANY),
    format("apify-token", &["apify_api_"], Alnum, 30, ANY),
    format("artifactory-token", &["AKCp", "cmVmdGtu"], Alnum, 50, ANY),
    format("atlassian-token", &["ATATT3", "ATCTT3"], Padded, 100, ANY),
    format("aws-access-key", &["AKIA", "ASIA", "ABIA", "ACCA"], Upper, 16, 16),
    format("aws-bedrock-key", &["ABSK", "bedrock-api-key-"], Base64, 100, ANY),
    format("azure-client-secret", &["7Q~", "8Q~"], Tilded, 30, 36).after(Word, 3),
    format("azure-key", &["JQQJ9"], Alnum, 24, 40).after(Alnum, 40),
    format("bitbucket-password", &["ATBB"], Alnum, 28, 40),
    format("brevo-key", &["xkeysib-", "xsmtpsib-"], Word, 64, ANY),
    format("browserbase-key", &["bb_live_"], Word, 20, ANY),
    format("buildkite-token", &["bkua_"], Hex, 40, 40),
    format("cerebras-key", &["csk-", "csk_"], Alnum, 40, ANY),
    format("circleci-token", &["CCIPAT_", "CCIPRJ_"], Word, 50, ANY),
    format("clickhouse-key", &["4b1d"], Alnum, 38, 38),
    format("clojars-token", &["CLOJARS_"], Hex, 60, 60),
    format("cloudflare-token", &["cfut_", "cfat_", "cfk_"], Alnum, 40, ANY),
    format("confluent-secret", &["cflt"], Base64, 60, 60),
    format("contentful-token", &["CFPAT-"], Word, 40, ANY),
    format("crates-io-token", &["cio"], Alnum, 32, 32),
    format("databricks-token", &["dapi"], Hex, 32, 32),
    format("datadog-key", &["ddapp_"], Word, 30, ANY),
    format("daytona-key", &["dtn_"], Hex, 64, 64),
    format("deno-token", &["ddp_", "ddo_"], Alnum, 36, ANY),
    format("digitalocean-token", &["dop_v1_", "doo_v1_", "dor_v1_"], Hex, 64, 64),
    format("discord-token", &["MTA", "MTE", "MTI", "MTM", "MTQ", "MTU"], Signed, 55, 80),
    format("discord-webhook", &["discord.com/api/webhooks/", "discordapp.com/api/webhooks/"], Path, 60, ANY),
    format("docker-token", &["dckr_pat_", "dckr_oat_"], Word, 24, ANY),
    format("doppler-token", &["dp.pt.", "dp.st.", "dp.sa.", "dp.ct.", "dp.scim.", "dp.audit."], Dotted, 40, ANY),
    format("dropbox-token", &["sl.u.", "sl."], Word, 120, ANY),
    format("duffel-token", &["duffel_live_", "duffel_test_"], Word, 40, ANY),
    format("dynatrace-token", &["dt0c01.", "dt0s01.", "dt0s02.", "dt0s16."], Dotted, 70, ANY),
    format("e2b-key", &["e2b_"], Hex, 40, 40),
    format("elevenlabs-key", &["sk_"], Hex, 48, 64),
    format("facebook-token", &["EAA"], Alnum, 100, 400),
    format("figma-token", &["figd_"], Word, 36, ANY),
    format("firecrawl-key", &["fc-"], Hex, 32, 32),
    format("fireworks-key", &["fw_"], Alnum, 22, 30),
    format("fly-token", &["fo1_", "fm1r_", "fm1a_", "fm2_"], Padded, 40, ANY),
    format("github-token", &["ghp_", "gho_", "ghu_", "ghs_", "ghr_"], Alnum, 30, ANY),
    format("github-token", &["github_pat_"], Word, 40, ANY),
    format("gitlab-token", &["glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "gloas-", "glft-", "glimt-", "glagent-", "glsoat-", "glffct-", "glrtr-"], Dotted, 20, ANY),
    format("google-api-key", &["AIza"], Word, 30, 40),
    format("google-client-secret", &["GOCSPX-"], Word, 24, ANY),
    format("google-oauth-token", &["ya29.", "1//0", "AQ.Ab"], Dotted, 30, ANY),
    format("grafana-token", &["glsa_", "glc_"], Padded, 32, ANY),
    format("groq-key", &["gsk_"], Alnum, 40, ANY),
    format("heroku-key", &["HRKU-"], Word, 36, ANY),
    format("honeycomb-key", &["hcaik_", "hcxik_", "hcamk_"], Lower, 26, ANY),
    format("hubspot-token", &["pat-na1-", "pat-na2-", "pat-eu1-"], Word, 36, 36),
    format("huggingface-token", &["hf_"], Alnum, 30, 40),
    format("inngest-key", &["signkey-prod-", "signkey-test-"], Hex, 64, 64),
    format("jina-key", &["jina_"], Word, 50, ANY),
    format("jwt", &["eyJ"], Signed, 30, ANY),
    format("langsmith-key", &["lsv2_pt_", "lsv2_sk_"], Word, 32, ANY),
    format("linear-key", &["lin_api_"], Alnum, 40, 40),
    format("llamacloud-key", &["llx-"], Alnum, 40, ANY),
    format("mailchimp-key", &["-us"], Digits, 1, 2).after(Hex, 32),
    format("mailgun-key", &["key-"], Hex, 32, 32),
    format("mapbox-token", &["sk.eyJ"], Dotted, 60, ANY),
    format("mercury-token", &["mercury_production_"], Word, 40, ANY),
    format("neon-key", &["napi_"], Lower, 60, ANY),
    format("neon-password", &["npg_"], Alnum, 12, 16),
    format("netlify-token", &["nfp_"], Alnum, 36, ANY),
    format("new-relic-key", &["NRAK-"], Upper, 27, 27),
    format("notion-token", &["ntn_", "secret_"], Alnum, 43, 50),
    format("npm-token", &["npm_"], Alnum, 36, 40),
    format("nuget-key", &["oy2"], Lower, 43, 43),
    format("nvidia-key", &["nvapi-"], Word, 50, ANY),
    format("onepassword-token", &["ops_eyJ"], Base64, 100, ANY),
    format("openai-key", &["sk-proj-", "sk-svcacct-", "sk-admin-", "sk-None-"], Word, 24, ANY),
    format("openrouter-key", &["sk-or-v1-"], Hex, 64, 64),
    format("openshift-token", &["sha256~"], Word, 43, 43),
    format("ory-token", &["ory_pat_", "ory_st_", "ory_at_", "ory_rt_"], Dotted, 30, ANY),
    format("paddle-key", &["pdl_live_apikey_", "pdl_sdbx_apikey_"], Word, 50, ANY),
    format("perplexity-key", &["pplx-"], Alnum, 40, ANY),
    format("pinecone-key", &["pcsk_"], Word, 50, ANY),
    format("planetscale-token", &["pscale_tkn_", "pscale_pw_", "pscale_oauth_"], Dotted, 32, ANY),
    format("polar-token", &["polar_oat_", "polar_pat_"], Alnum, 40, ANY),
    format("posthog-key", &["phx_", "phs_"], Alnum, 40, ANY),
    format("postman-key", &["PMAK-"], Word, 59, 59),
    format("pydantic-logfire-token", &["pylf_v"], Word, 40, ANY),
    format("prefect-key", &["pnu_", "pnb_"], Alnum, 36, 36),
    format("pulumi-token", &["pul-"], Hex, 40, 40),
    format("pypi-token", &["pypi-AgE"], Word, 50, ANY),
    format("render-key", &["rnd_"], Alnum, 24, 36),
    format("replicate-token", &["r8_"], Alnum, 37, 40),
    format("resend-key", &["re_"], Word, 33, 33),
    format("rubygems-key", &["rubygems_"], Hex, 48, 48),
    format("runpod-key", &["rpa_"], Alnum, 40, ANY),
    format("sendgrid-key", &["SG."], Dotted, 60, 70),
    format("sentry-token", &["sntrys_", "sntryu_", "sntrya_", "sntryi_"], Padded, 60, ANY),
    format("shopify-token", &["shpat_", "shpss_", "shpca_", "shppa_"], Hex, 32, 32),
    format("slack-token", &["xoxb-", "xoxp-", "xoxa-", "xoxr-", "xoxs-", "xoxc-", "xoxe-", "xoxe.xoxp-", "xoxe.xoxb-", "xapp-"], Word, 20, ANY),
    format("slack-webhook", &["hooks.slack.com/services/", r"hooks.slack.com\/services\/", "hooks.slack.com/triggers/", "hooks.slack.com/workflows/"], Path, 40, ANY),
    format("sonar-token", &["sqp_", "squ_", "sqa_"], Hex, 40, 40),
    format("sourcegraph-token", &["sgp_"], Word, 40, ANY),
    format("square-token", &["sq0atp-", "sq0csp-"], Word, 22, 43),
    format("square-token", &["EAAA"], Word, 60, 60),
    format("stripe-key", &["sk_live_", "sk_test_", "rk_live_", "rk_test_"], Alnum, 20, ANY),
    format("supabase-key", &["sbp_", "sb_secret_"], Word, 30, ANY),
    format("tailscale-key", &["tskey-"], Word, 30, ANY),
    format("tavily-key", &["tvly-"], Word, 32, ANY),
    format("telegram-token", &[":AA"], Word, 32, 34).after(Digits, 6),
    format("tencent-access-key", &["AKID"], Alnum, 32, 32),
    format("terraform-token", &[".atlasv1."], Word, 60, ANY).after(Alnum, 14),
    format("together-key", &["tgp_v1_"], Word, 40, ANY),
    format("trigger-key", &["tr_dev_", "tr_prod_", "tr_stg_", "tr_pat_"], Alnum, 20, ANY),
    format("typeform-token", &["tfp_"], Word, 40, ANY),
    format("vault-token", &["hvs.", "hvb.", "hvr."], Word, 24, ANY),
    format("vercel-token", &["vcp_", "vck_", "vci_", "vca_", "vcr_", "vercel_blob_rw_"], Word, 40, ANY),
    format("wandb-key", &["wandb_v1_"], Word, 60, ANY),
    format("webhook-secret", &["whsec_"], Base64, 20, ANY),
    format("xai-key", &["xai-"], Alnum, 60, ANY),
    format("xata-key", &["xau_"], Alnum, 30, ANY),
    format("yandex-key", &["AQVN", "y0_"], Word, 35, ANY),
    format("api-key", &["sk-"], Word, 20, ANY),
    format("api-key", &["sk_"], Alnum, 32, ANY),
];
