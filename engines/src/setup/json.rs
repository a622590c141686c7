//! Settings in JSON, edited so that their comments, order and layout stay.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::{SettingsProblem, SetupError};

/// Comments and trailing commas, which some engine allows, and none of the rest of JSON5.
const DIALECT: ParseOptions = ParseOptions {
    allow_comments: true,
    allow_trailing_commas: true,
    allow_loose_object_property_names: false,
    allow_missing_commas: false,
    allow_single_quoted_strings: false,
    allow_hexadecimal_numbers: false,
    allow_unary_plus_numbers: false,
    allow_bare_decimal_point_numbers: false,
    allow_non_finite_numbers: false,
    allow_extended_string_escapes: false,
};

/// What `look` makes of the file's object. It may change it, so the text comes back too.
pub(super) fn visit<T>(
    text: &str,
    look: impl FnOnce(&CstObject) -> Result<T, SettingsProblem>,
) -> Result<(T, String), SettingsProblem> {
    let root = CstRootNode::parse(text, &DIALECT).map_err(|error| error.to_string())?;
    let seen = look(&root.object_value_or_create().ok_or("it holds no JSON object")?)?;
    Ok((seen, root.to_string()))
}

/// A file of settings that are only looked up.
pub(crate) fn read(path: &Path) -> Result<Value, SetupError> {
    let value = visit(&super::read(path)?, |root| Ok(root.to_serde_value()));
    Ok(value.map_err(SetupError::malformed(path))?.0.unwrap_or_default())
}

/// The member with this name. Of two, an engine would read the one that we don't write to.
pub(super) fn member(
    object: &CstObject,
    name: &str,
) -> Result<Option<CstObjectProp>, SettingsProblem> {
    let mut named = object.properties();
    named.retain(|member| member.decoded_name().as_deref() == Some(name));
    if named.len() > 1 { Err(format!("it has `{name}` twice")) } else { Ok(named.pop()) }
}

/// The object under this name, if there is such a member.
pub(super) fn object(parent: &CstObject, name: &str) -> Result<Option<CstObject>, SettingsProblem> {
    let value = |member: CstObjectProp| {
        member.object_value().ok_or_else(|| format!("its `{name}` is not an object"))
    };
    member(parent, name)?.map(value).transpose()
}

/// The same, made if need be.
pub(super) fn made_object(parent: &CstObject, name: &str) -> Result<CstObject, SettingsProblem> {
    Ok(object(parent, name)?.unwrap_or_else(|| parent.object_value_or_set(name)))
}

/// Removes a member that holds nothing, not even a comment.
pub(super) fn remove_if_empty(parent: &CstObject, name: &str) {
    let is_empty = |value: CstNode| {
        matches!(&*value.to_string().replace(char::is_whitespace, ""), "{}" | "[]")
    };
    if let Some(member) = parent.get(name).filter(|member| member.value().is_some_and(is_empty)) {
        member.remove();
    }
}

pub(super) fn strings(words: &[String]) -> CstInputValue {
    CstInputValue::Array(words.iter().map(|word| word.as_str().into()).collect())
}
