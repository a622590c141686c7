//! Imports conversations, and looks at what came of them.

use std::fs;
use std::ops::ControlFlow;

use noloss_engines::Registry;
use noloss_handoff::{Error, Handoff, Imported, Options, Placement, hand_off, import};
use noloss_ledger::{Body, By, Event, Item, ItemKind, Ledger, Order};
use tempfile::TempDir;

use crate::transcript::{CWD, Transcript};

/// A ledger, and a folder for transcripts and bundles.
pub(crate) struct Desk {
    pub(crate) ledger: Ledger,
    pub(crate) folder: TempDir,
}

impl Desk {
    pub(crate) fn new() -> Self {
        Self { ledger: Ledger::in_memory().unwrap(), folder: TempDir::new().unwrap() }
    }

    pub(crate) fn with(transcript: &Transcript) -> Self {
        let desk = Self::new();
        desk.import(transcript);
        desk
    }

    pub(crate) fn save(&self, transcript: &Transcript) -> std::path::PathBuf {
        let path = self.folder.path().join(transcript.file_name());
        fs::write(&path, transcript.jsonl(CWD)).unwrap();
        path
    }

    pub(crate) fn import_to(
        &self,
        transcript: &Transcript,
        named: Option<&str>,
    ) -> Result<Imported, Error> {
        let mut placement = Placement::new(self.folder.path().to_owned());
        placement.named = named.map(str::to_owned);
        import(
            &self.ledger,
            &Registry::builtin().recognise(&self.save(transcript), None)?,
            &placement,
            &mut |_| {},
        )
    }

    pub(crate) fn import(&self, transcript: &Transcript) -> Imported {
        self.import_to(transcript, None).unwrap()
    }

    /// Hands off the first thread, and gives the handoff and its seed.
    pub(crate) fn hand_off(&self, max_bytes: usize) -> (Handoff, String) {
        let mut options = Options::new("main", "codex", self.folder.path());
        options.max_bytes = max_bytes;
        let handoff = hand_off(&self.ledger, &options).unwrap();
        let seed = handoff.seed_text(&self.ledger).unwrap();
        (handoff, seed)
    }

    pub(crate) fn items(&self, thread: &str) -> Vec<Item> {
        self.ledger.open_items(&self.ledger.thread(thread).unwrap()).unwrap()
    }

    /// The texts of the first thread's open items of this kind.
    pub(crate) fn open(&self, kind: ItemKind) -> Vec<String> {
        self.items("main")
            .into_iter()
            .filter(|item| item.kind == kind)
            .map(|item| item.text)
            .collect()
    }

    /// The texts of its lapsed items.
    pub(crate) fn lapsed(&self) -> Vec<String> {
        let items = self.ledger.lapsed_items(&self.ledger.thread("main").unwrap()).unwrap();
        items.into_iter().map(|item| item.text).collect()
    }

    pub(crate) fn events(&self, thread: &str) -> Vec<Event> {
        let mut events = Vec::new();
        let each = |event| {
            events.push(event);
            ControlFlow::Continue(())
        };
        self.ledger.events(&self.ledger.thread(thread).unwrap(), Order::After(0), each).unwrap();
        events
    }

    /// The user's messages that have not been taken back.
    pub(crate) fn said(&self, thread: &str) -> Vec<String> {
        let mut said = Vec::new();
        for event in self.events(thread) {
            match event.body {
                Body::Message(message) if event.by == By::User => {
                    said.push((event.id, message.text))
                }
                Body::Retracted { retracts } => said.retain(|(id, _)| !retracts.contains(id)),
                _ => {}
            }
        }
        said.into_iter().map(|(_, text)| text).collect()
    }
}
