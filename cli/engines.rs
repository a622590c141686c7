//! The engines that the command knows.

use std::sync::LazyLock;

use noloss_engines::{EngineRef, Registry, UnknownEngine};

pub(crate) type Engine = &'static EngineRef;

pub(crate) static ENGINES: LazyLock<Registry> = LazyLock::new(Registry::builtin);

pub(crate) fn all() -> &'static [EngineRef] {
    ENGINES.iter().as_slice()
}

pub(crate) fn named(name: &str) -> Result<Engine, UnknownEngine> {
    ENGINES.named(name)
}

pub(crate) fn engine_title(name: &str) -> String {
    noloss_handoff::wording::engine_title(&ENGINES, name)
}
