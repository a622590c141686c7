//! The append-only, hash-chained ledger of noloss.
//!
//! A thread is a run of [`Event`]s. Some open an [`Item`], which is known from then on by the id
//! that the ledger minted for that event. Without a store feature (`sqlite`, `postgres`), the
//! crate is these types and the hash chain alone, which is all that the verifier needs.

mod budget;
mod chain;
mod context;
mod event;
mod id;
mod item;
mod kind;
mod names;
mod verdict;

pub mod gate;

pub use budget::{Budget, Caps, Spend};
pub use chain::{Damage, Head, Line, MAX_EVENT_BYTES};
pub use context::{Context, ContextRole};
pub use event::{
    Arrived, Blob, Body, By, Closed, Ending, Event, ItemKind, Lapsed, Message, Noted, Notice,
    Opened, Reopened, Tags, ToolText, Via,
};
pub use gate::Answer;
pub use id::{Hash, Id, Malformed};
pub use item::{Closure, Item, Lapse, State};
pub use kind::EventKind;
pub use names::UnknownWord;
pub use verdict::{AskKind, Carried, Delivery, LeftOut, Mode, Rule, Status, Violation};

#[cfg(feature = "store")]
pub mod audit;
#[cfg(feature = "store")]
mod blob;
#[cfg(feature = "store")]
mod check;
#[cfg(feature = "store")]
mod draft;
#[cfg(feature = "store")]
mod erase;
#[cfg(feature = "store")]
mod error;
#[cfg(feature = "store")]
mod gate_log;
#[cfg(feature = "store")]
mod imports;
#[cfg(feature = "store")]
mod input;
#[cfg(feature = "store")]
mod ledger;
#[cfg(feature = "store")]
mod location;
#[cfg(feature = "store")]
mod lookup;
#[cfg(feature = "store")]
mod owners;
#[cfg(feature = "store")]
mod paste;
#[cfg(feature = "store")]
mod prepare;
#[cfg(feature = "store")]
mod projection;
#[cfg(feature = "store")]
mod redact;
#[cfg(feature = "store")]
mod scan;
#[cfg(feature = "store")]
mod store;
#[cfg(feature = "store")]
mod transfer;
#[cfg(feature = "store")]
mod writer;

#[cfg(feature = "store")]
pub use {
    check::{Part, Problem},
    draft::Draft,
    erase::{Affected, Eraser, Erasure, Unwanted},
    error::{Error, IdKind},
    gate_log::{Answering, Ask},
    imports::{ConversationRecord, Mark, Span},
    input::Input,
    ledger::{Clock, Ledger, Thread, Transaction},
    location::Location,
    lookup::by_suffix,
    owners::Owner,
    prepare::{NewSecrets, Prepared, Preparer, Repeats},
    redact::Asked,
    scan::Order,
    transfer::Received,
    writer::{Appended, Writer},
};
