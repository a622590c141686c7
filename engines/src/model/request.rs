//! What a model is asked.

use serde::Serialize;
use serde_json::{Map, Value};

use super::ModelError;

/// A prompt, the JSON Schema of its answer, and further fields for a command.
#[derive(Clone, Debug)]
pub struct Request {
    prompt: String,
    schema: Value,
    fields: Result<Map<String, Value>, ModelError>,
    is_sampled: bool,
}

impl Request {
    /// The prompt must be complete in itself: an engine or endpoint may be shown nothing else.
    pub fn new(prompt: String, schema: Value) -> Self {
        Self { prompt, schema, fields: Ok(Map::new()), is_sampled: false }
    }

    /// Adds a field to the JSON object that a command reads.
    #[must_use]
    pub fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.fields = self.fields.and_then(|mut fields| {
            let value = serde_json::to_value(value).map_err(|error| {
                ModelError::failed(format!("the request's `{key}` is not JSON: {error}"))
            })?;
            fields.insert(key.to_owned(), value);
            Ok(fields)
        });
        self
    }

    /// Asks for a random sample of the model's answers, not for its likeliest one.
    #[must_use]
    pub fn sampled(self) -> Self {
        Self { is_sampled: true, ..self }
    }

    /// Whether the request is [`sampled`](Self::sampled).
    pub fn is_sampled(&self) -> bool {
        self.is_sampled
    }

    /// The prompt.
    pub fn prompt(&self) -> &str {
        &self.prompt
    }

    /// A field that [`with`](Self::with) added.
    pub fn field(&self, key: &str) -> Option<&Value> {
        self.fields.as_ref().ok()?.get(key)
    }

    /// The request as one line of JSON, which is what a command reads on stdin.
    pub fn to_line(&self) -> Result<String, ModelError> {
        let mut object = self.fields.clone()?;
        object.insert("prompt".to_owned(), self.prompt.as_str().into());
        object.insert("schema".to_owned(), self.schema.clone());
        Ok(format!("{}\n", Value::Object(object)))
    }

    /// The schema as vendors take it: an object at the root, and no dialect, which some refuse.
    pub(crate) fn object_schema(&self) -> Option<Value> {
        let mut schema = self.schema.as_object()?.clone();
        schema.remove("$schema");
        (schema.get("type")? == "object").then_some(Value::Object(schema))
    }

    /// The schema, if OpenAI's strict mode takes it. That mode fails the whole request otherwise.
    pub(crate) fn strict_schema(&self) -> Option<Value> {
        self.object_schema().filter(is_strict)
    }
}

/// Whether every object is closed and requires all its properties, with no keyword that strict
/// mode lacks.
fn is_strict(schema: &Value) -> bool {
    const PLAIN: &[&str] = &["type", "title", "description", "enum", "const", "required"];
    let Some(keywords) = schema.as_object() else { return false };
    let required = |name: &String| {
        schema["required"].as_array().is_some_and(|names| names.iter().any(|each| each == name))
    };
    let closed = schema["properties"].as_object().is_some_and(|properties| {
        schema["additionalProperties"] == false && properties.keys().all(required)
    });
    let is_object = match &schema["type"] {
        Value::Array(types) => types.iter().any(|each| each == "object"),
        single => single == "object",
    };
    (closed || !is_object)
        && keywords.iter().all(|(keyword, value)| match (keyword.as_str(), value) {
            ("properties" | "$defs", Value::Object(schemas)) => schemas.values().all(is_strict),
            ("anyOf", Value::Array(schemas)) => schemas.iter().all(is_strict),
            ("items", items) => is_strict(items),
            ("$ref", _) => keywords.len() == 1,
            ("additionalProperties" | "minimum" | "maximum" | "minItems" | "maxItems", _) => true,
            (keyword, _) => PLAIN.contains(&keyword),
        })
}
