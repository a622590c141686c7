//! The settings that opencode takes from its environment, for one process.

use std::io;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use crate::Environment;

pub(super) const VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

/// The user's own, as an object to add to. They may name the provider, so they have to be kept.
pub(super) fn read(environment: &Environment) -> io::Result<Value> {
    let text = environment.text(VARIABLE).unwrap_or("{}");
    let root = CstRootNode::parse(text, &ParseOptions::default()).ok();
    let is_usable = |settings: &Value| {
        settings.is_object() && settings.get("agent").is_none_or(Value::is_object)
    };
    root.and_then(|root| root.to_serde_value()).filter(is_usable).ok_or_else(|| {
        io::Error::other(format!("{VARIABLE} is not a JSON object of settings; fix or unset it"))
    })
}
