//! Reads the body of a chat completion.

use serde::Deserialize;

use crate::{ModelError, Reply, Usage};

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Vec<Choice>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
struct Choice {
    message: Message,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Message {
    content: Option<Content>,
    refusal: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Content {
    Text(String),
    Parts(Vec<Part>),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part {
    #[serde(alias = "output_text")]
    Text {
        text: String,
    },
    Refusal {
        refusal: String,
    },
    /// Reasoning, images and the like, which are not the answer.
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Tokens {
    prompt_tokens: Option<u64>,
    completion_tokens: Option<u64>,
}

impl Completion {
    /// The first choice's answer, if the model finished it. `hide_secrets` is applied to what an
    /// error repeats of the server's words.
    pub(super) fn into_reply(
        self,
        hide_secrets: impl Fn(&str) -> String,
    ) -> Result<Reply, ModelError> {
        let Some(Choice { message, finish_reason }) = self.choices.into_iter().next() else {
            return Err(ModelError::failed("the chat completion has no choices"));
        };
        let (mut text, mut refusal) = (String::new(), message.refusal.unwrap_or_default());
        match message.content {
            Some(Content::Text(whole)) => text = whole,
            Some(Content::Parts(parts)) => parts.iter().for_each(|part| match part {
                Part::Text { text: part } => text.push_str(part),
                Part::Refusal { refusal: part } => refusal.push_str(part),
                Part::Other => {}
            }),
            None => {}
        }
        if !refusal.trim().is_empty() {
            return Err(ModelError::refused(&hide_secrets(&refusal)));
        }
        let usage = self.usage.and_then(|tokens| {
            let (tokens_in, tokens_out) = (tokens.prompt_tokens?, tokens.completion_tokens?);
            Some(Usage { turns: 1, tokens_in, tokens_out, ..Usage::default() })
        });
        let reply = Reply { text, usage };
        // OpenAI defines `stop`, `length`, `content_filter` and two reasons for calling a tool.
        // The other spellings are those of compatible servers.
        match finish_reason.unwrap_or_default().to_lowercase().as_str() {
            "" | "stop" | "eos" | "eos_token" | "end_turn" | "stop_sequence" => Ok(reply),
            "length" | "max_tokens" | "model_length" => {
                Err(ModelError::CutShort { partial: Box::new(reply) })
            }
            "content_filter" => {
                Err(ModelError::refused("the server's content filter withheld the answer"))
            }
            reason => {
                let cause = format!("it stopped without an answer (finish_reason `{reason}`)");
                Err(ModelError::reported(&hide_secrets(&cause), false))
            }
        }
    }
}
