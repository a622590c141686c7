//! A conversation's turns: what the user asked, what the assistant said, and how each ended.

use std::collections::VecDeque;
use std::rc::Rc;

use jiff::Timestamp;
use noloss_ledger::{Blob, Id, Message, Noted, Notice, Via};
use noloss_verifier::Place;
use schemars::JsonSchema;
use serde::Serialize;

use crate::capture::reply::{only_urges_on, opens_as_answer, urges_on};

/// A message whose [`length`] is no more than this rarely says by itself what it is about.
const BARE_LENGTH: usize = 24;
/// One no longer than this may lean on the reply before it.
const SHORT_LENGTH: usize = 80;
/// One no longer than this is a single word, such as "yes" or "continue".
const WORD_LENGTH: usize = 12;
/// The most that a note which only announces a call takes.
const NOTE_LENGTH: usize = 120;
/// So few calls after a refusal are mostly a look at what the user said, and not the rest of the work.
const CALLS_AFTER_REFUSAL: u64 = 3;
pub(crate) const QUESTION_MARKS: [char; 3] = ['?', '？', '؟'];
/// Formal Japanese marks a question with a particle and a full stop.
const JAPANESE_QUESTION_END: &str = "か。";

/// How a turn ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Ended {
    /// The assistant had the last word.
    Answered,
    /// The user stopped it.
    Interrupted,
    /// The engine stopped at a usage limit.
    Limit,
    /// The conversation ends in the middle of the work, or before it began.
    Unfinished,
}

/// A request, and all that followed it up to the next, in whichever conversation.
pub(crate) struct Turn {
    pub(crate) at: Timestamp,
    pub(crate) seq: u64,
    /// The request, then what the user added while it was worked on.
    pub(crate) said: Vec<Said>,
    /// What began the turn in the user's place, such as a timer.
    pub(crate) prompt: Option<Prose>,
    pub(crate) prose: Vec<Prose>,
    pub(crate) calls: u64,
    pub(crate) last_calls: VecDeque<Id>,
    /// A limit or an interrupt that the assistant has not spoken since.
    pub(crate) stop: Option<Noted>,
    /// Whether the user has broken in since the assistant last spoke.
    pub(crate) owes_a_reply: bool,
    /// Whether it ends with a note that announces a call which was never made.
    pub(crate) ends_in_announcement: bool,
    /// Whether another conversation took it up before any work was done on it.
    pub(super) was_taken_over: bool,
    /// How many calls had been made when the user last refused one.
    calls_at_refusal: Option<u64>,
    /// Whether nothing has followed the assistant's last message.
    pub(super) is_concluded: bool,
    /// The conversation that it began in.
    pub(super) began_in: Option<Rc<str>>,
    /// The conversation that the message, or the stop, was in.
    pub(super) ended_in: Option<Rc<str>>,
}

/// A message of the user's. Repeats share their `message`.
pub(crate) struct Said {
    pub(crate) id: Id,
    /// Its place among the user's messages, from 1.
    pub(crate) number: usize,
    pub(crate) message: Rc<Message>,
    /// How it came about this time.
    pub(crate) via: Option<Via>,
    pub(crate) engine: Option<Rc<str>>,
    /// Whether it came from a transcript, which has the assistant's calls too.
    pub(crate) is_imported: bool,
    /// What an editor or app sent with it, such as the selection.
    pub(crate) attached: Vec<Prose>,
    pub(crate) place: Option<Place>,
}

/// A text that is not the user's.
pub(crate) struct Prose {
    pub(crate) id: Id,
    pub(crate) voice: Voice,
    /// The text or, if that is long or old, its two ends.
    pub(crate) text: String,
    pub(crate) whole_bytes: u64,
    pub(crate) place: Option<Place>,
    pub(super) blob: Option<Blob>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Voice {
    /// The assistant's, with no call straight after it.
    Reply,
    /// The assistant's, between calls.
    Note,
    SubAgent,
    Summary,
    Context,
}

impl Turn {
    pub(super) fn new(at: Timestamp, seq: u64, began_in: Option<Rc<str>>) -> Self {
        Self {
            at,
            seq,
            said: Vec::new(),
            prompt: None,
            prose: Vec::new(),
            calls: 0,
            last_calls: VecDeque::new(),
            stop: None,
            owes_a_reply: false,
            ends_in_announcement: false,
            was_taken_over: false,
            calls_at_refusal: None,
            is_concluded: false,
            began_in,
            ended_in: None,
        }
    }

    pub(crate) fn request(&self) -> Option<&Said> {
        self.said.first()
    }

    pub(crate) fn ended(&self) -> Ended {
        match self.stop.as_ref().map(|stop| stop.what) {
            Some(Notice::Limit) => Ended::Limit,
            Some(_) => Ended::Interrupted,
            None if self.is_concluded => Ended::Answered,
            None => Ended::Unfinished,
        }
    }

    pub(crate) fn is_answered(&self) -> bool {
        self.ended() == Ended::Answered
    }

    /// Whether the user refused a call and little work followed. The reply is then about the refusal.
    pub(crate) fn was_cut_short_by_refusal(&self) -> bool {
        self.calls_at_refusal.is_some_and(|calls| self.calls - calls <= CALLS_AFTER_REFUSAL)
    }

    /// Takes what the user said while the request was being worked on.
    pub(super) fn add(&mut self, said: Said) {
        self.owes_a_reply |= matches!(said.via, Some(Via::MidTurn | Via::Rejection));
        if said.via == Some(Via::Rejection) {
            self.calls_at_refusal = Some(self.calls);
        }
        self.said.push(said);
        self.is_concluded = false;
        self.stop.take_if(|stop| stop.what == Notice::Interrupt);
    }

    pub(super) fn is_at_work(&self) -> bool {
        self.ended() == Ended::Unfinished
    }

    /// The assistant's messages, in order.
    pub(crate) fn assistants(&self) -> impl DoubleEndedIterator<Item = &Prose> {
        self.prose.iter().filter(|prose| prose.is_assistants())
    }

    /// The assistant's last message that no call followed.
    pub(crate) fn reply(&self) -> Option<&Prose> {
        self.prose.iter().rfind(|prose| prose.voice == Voice::Reply)
    }

    /// Whether the assistant has said or done anything in it.
    pub(crate) fn has_work(&self) -> bool {
        self.calls > 0 || self.assistants().next().is_some()
    }

    /// Whether the engine never got to it.
    pub(super) fn is_unheard(&self) -> bool {
        !self.has_work() && self.ended() != Ended::Interrupted
    }

    /// A transcript may end between a note such as "Now the tests:" and the call that it announces.
    /// Such a note is one short line that ends in a colon, or starts as the assistant's other notes do.
    pub(super) fn notice_announcement(&mut self, earlier: &[Self]) {
        let is_short = |prose: &&Prose| {
            length(&prose.text) <= NOTE_LENGTH && !prose.text.trim().contains('\n')
        };
        let Some(last) = self.reply().filter(|last| self.is_concluded && is_short(last)) else {
            return;
        };
        let start: String = last.text.chars().take(3).collect();
        let all = earlier.iter().chain([&*self]).flat_map(Self::assistants).filter(is_short);
        let (notes, replies): (Vec<_>, Vec<_>) = all
            .filter(|prose| prose.text.starts_with(&start))
            .partition(|prose| prose.voice == Voice::Note);
        let is_habit = self.calls > 0 && notes.len() >= 3 * replies.len();
        if is_habit || last.text.trim_end().ends_with([':', '：']) {
            self.go_on();
            self.ends_in_announcement = true;
        }
    }

    /// The assistant's last message turns out not to have been its last word.
    pub(super) fn go_on(&mut self) {
        if std::mem::take(&mut self.is_concluded)
            && let Some(last) = self.prose.iter_mut().rfind(|prose| prose.is_assistants())
        {
            last.voice = Voice::Note;
        }
    }

    /// Whether its request may make sense only after the turn `before`, as "fix those" does.
    pub(crate) fn leans_on(&self, before: &Self) -> bool {
        self.request().is_none_or(|said| length(&said.message.text) <= BARE_LENGTH)
            || self.answers(before)
    }

    /// Whether its request called for no work and asked nothing, and was merely acknowledged.
    /// In any language, that is how a rule for later is given.
    pub(crate) fn only_informs(&self, before: &Self) -> bool {
        let is_statement = |said: &Said| {
            let text = &said.message.text;
            said.is_imported && length(text) > BARE_LENGTH && !asks(text)
        };
        let is_brief = |reply: &Prose| length(&reply.text) <= NOTE_LENGTH && !reply.asks();
        self.calls == 0
            && before.calls > 0
            && !before.reply().is_some_and(Prose::asks)
            && self.request().is_some_and(is_statement)
            && self.reply().is_some_and(is_brief)
    }

    /// Whether its request is an answer to the turn `before`, as "B" or "yes, and…" is.
    pub(crate) fn answers(&self, before: &Self) -> bool {
        let Some(Said { message, .. }) = self.request() else { return false };
        let (text, was_asked) = (message.text.trim(), before.reply().is_some_and(Prose::asks));
        let is_short = length(text) <= SHORT_LENGTH;
        length(text) <= WORD_LENGTH
            || (is_short && was_asked && !text.ends_with(QUESTION_MARKS))
            || (opens_as_answer(text) && (was_asked || is_short))
    }

    /// Whether its request only keeps the one before going, as "continue" or "yes" does.
    pub(crate) fn only_continues(&self, before: &Self) -> bool {
        let Some(said) = self.request() else { return true };
        let text = said.message.text.trim();
        let (was_asked, agrees) = (before.reply().is_some_and(Prose::asks), opens_as_answer(text));
        let is_bare = length(text) <= BARE_LENGTH;
        match before.ended() {
            _ if only_urges_on(text) => true,
            Ended::Limit | Ended::Unfinished | Ended::Interrupted => {
                said.is_one_word() || urges_on(text)
            }
            // "Deploy" is a request of its own, unless it answers a question.
            Ended::Answered if said.is_one_word() => was_asked || agrees,
            Ended::Answered => is_bare && was_asked && agrees,
        }
    }
}

impl Said {
    pub(crate) fn is_one_word(&self) -> bool {
        let text = self.message.text.trim();
        length(text) <= WORD_LENGTH && !text.contains(' ')
    }
}

impl Prose {
    pub(crate) fn is_assistants(&self) -> bool {
        matches!(self.voice, Voice::Reply | Voice::Note)
    }

    /// Whether it has a question near its end.
    fn asks(&self) -> bool {
        asks(crate::excerpts::tail(&self.text, 400))
    }
}

fn asks(text: &str) -> bool {
    text.contains(QUESTION_MARKS) || text.contains(JAPANESE_QUESTION_END)
}

/// About how many Latin letters would say as much. In bytes, other scripts would seem to say more.
fn length(text: &str) -> usize {
    let letters = |c: char| match c {
        // Han characters, then the syllables of Japanese and Korean.
        '\u{3400}'..='\u{9fff}' => 3,
        '\u{3040}'..='\u{30ff}' | '\u{ac00}'..='\u{d7af}' => 2,
        _ => 1,
    };
    text.trim().chars().map(letters).sum()
}
