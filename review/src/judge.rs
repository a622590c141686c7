//! Asking a model for its opinion.

use std::collections::HashSet;
use std::num::NonZeroUsize;

use noloss_engines::{Access, ModelError, ModelRef, Reply, Request};
use noloss_ledger::Spend;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::error::{Error, Result};

/// How much of a model's or a user's text one finding or ask quotes.
const QUOTED_BYTES: usize = 16 << 10;

/// For each request in order, the reply or why there was none.
pub type Answers = Vec<Result<Reply, String>>;

/// Whatever answers a gate's questions.
pub trait Judge {
    /// A name to record with its opinions.
    fn name(&self) -> String;

    /// Answers each request with no knowledge of the others. An error abandons the whole gate.
    fn ask(&self, requests: Vec<Request>) -> Result<Answers>;
}

/// A [`ModelRef`] as a judge. It blocks, so use it outside any async runtime.
pub struct ModelJudge {
    model: ModelRef,
    access: Access,
    concurrency: NonZeroUsize,
}

impl ModelJudge {
    /// No more than `concurrency` requests are under way at once.
    pub fn new(model: ModelRef, access: Access, concurrency: NonZeroUsize) -> Self {
        Self { model, access, concurrency }
    }
}

impl Judge for ModelJudge {
    fn name(&self) -> String {
        self.model.name()
    }

    fn ask(&self, requests: Vec<Request>) -> Result<Answers> {
        let answers = self.model.ask_each_blocking(requests, &self.access, self.concurrency);
        answers.map_err(Error::Runtime)?.into_iter().map(unless_interrupted).collect()
    }
}

/// A program's failure is something for the gate to weigh. The user's Ctrl-C is not.
pub(crate) fn unless_interrupted<T>(done: Result<T, ModelError>) -> Result<Result<T, String>> {
    match done {
        Err(ModelError::Interrupted) => Err(Error::Interrupted),
        done => Ok(done.map_err(|error| error.to_string())),
    }
}

/// The form of a judge's answer.
pub(crate) trait Answer: DeserializeOwned + PartialEq {
    /// The field that holds the verdict.
    const FIELD: &str;
    /// The values that it can have.
    const VALUES: &[&str];

    /// Whether two answers in one reply say the same.
    fn agrees_with(&self, other: &Self) -> bool {
        self == other
    }
}

/// Why a judge's reply can't be used.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub(crate) enum NoAnswer {
    #[error("the judge could not run: {0}")]
    Failed(String),
    #[error("the judge's answer could not be read ({cause}). It said: {}", clipped(raw))]
    Unreadable { cause: String, raw: String },
}

/// Who judged, and at what cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct JudgeCall {
    pub(crate) judge: String,
    spend: Option<Spend>,
}

/// Puts the requests to a judge, and gives exactly one result for each.
pub(crate) fn consult<T: Answer>(
    judge: &dyn Judge,
    requests: Vec<Request>,
) -> Result<(Vec<Result<T, NoAnswer>>, JudgeCall)> {
    let asked = requests.len();
    let mut answers = judge.ask(requests)?;
    answers.resize(asked, Err("it gave no answer".to_owned()));
    let mut spend: Option<Spend> = None;
    for usage in answers.iter().flatten().filter_map(|reply| reply.usage.as_ref()) {
        *spend.get_or_insert_default() +=
            Spend::new(usage.turns, usage.tokens_in, usage.tokens_out, usage.micro_usd);
    }
    let opinions = answers.into_iter().map(|answer| read(answer.map_err(NoAnswer::Failed)?));
    Ok((opinions.collect(), JudgeCall { judge: judge.name(), spend }))
}

/// The same for one request.
pub(crate) fn consult_once<T: Answer>(
    judge: &dyn Judge,
    request: Request,
) -> Result<(Result<T, NoAnswer>, JudgeCall)> {
    let (mut opinions, sitting) = consult(judge, vec![request])?;
    Ok((opinions.swap_remove(0), sitting))
}

fn read<T: Answer>(reply: Reply) -> Result<T, NoAnswer> {
    only_answer(&reply)
        .map_err(|cause| NoAnswer::Unreadable { cause: clipped(&cause), raw: reply.text })
}

/// The reply's one answer. To choose between two would let an example or a first thought pass.
fn only_answer<T: Answer>(reply: &Reply) -> Result<T, String> {
    let mut answers = reply.all_json().filter(|json| json.contains(T::FIELD)).map(from_object::<T>);
    let first = answers.next().ok_or_else(|| format!("it holds no JSON with `{}`", T::FIELD))??;
    let others = answers.collect::<Result<Vec<_>, _>>()?;
    if others.iter().all(|other| first.agrees_with(other)) && verdicts_stated::<T>(reply) <= 1 {
        Ok(first)
    } else {
        Err("it gives answers that differ".to_owned())
    }
}

/// How many different verdicts the reply states in any notation, such as `**Verdict:** return`.
fn verdicts_stated<T: Answer>(reply: &Reply) -> usize {
    let text = reply.without_reasoning().to_lowercase();
    let is_markup = |c: char| c.is_whitespace() || "\"'`*_".contains(c);
    let labels = [T::FIELD, "answer"].into_iter().flat_map(|label| text.split(label).skip(1));
    let values = labels.filter_map(|after| {
        let after = after.trim_start_matches(is_markup);
        let value = after.strip_prefix(':').or_else(|| after.strip_prefix("is "))?;
        value.trim_start_matches(is_markup).split(|c: char| !c.is_alphanumeric()).next()
    });
    values.filter(|value| T::VALUES.contains(value)).collect::<HashSet<_>>().len()
}

/// Reads a JSON object, and not the array that serde would also take for a struct.
pub(crate) fn from_object<T: DeserializeOwned>(json: &str) -> Result<T, String> {
    if !json.trim_start().starts_with('{') {
        return Err("it is not a JSON object".to_owned());
    }
    serde_json::from_str(json).map_err(|error| error.to_string())
}

/// A schema in the closed form that vendors' strict modes take. A model writes the fields in this order.
pub(crate) fn answer_schema<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required = fields.each_ref().map(|(name, _)| *name).to_vec();
    let properties: Value = fields.into_iter().collect();
    json!({"type": "object", "required": required, "properties": properties, "additionalProperties": false})
}

/// Text in a fence that nothing in it can close.
pub(crate) fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{}\n{fence}", text.trim_end())
}

/// The text, or its start and the size of the rest.
pub(crate) fn clipped(text: &str) -> String {
    match text.split_at(text.floor_char_boundary(QUOTED_BYTES)) {
        (whole, "") => whole.to_owned(),
        (start, rest) => format!("{start} [… {} more bytes]", rest.len()),
    }
}
