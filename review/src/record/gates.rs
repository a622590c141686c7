//! A gates file, and the rubrics and cases that it names.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use schemars::{JsonSchema, Schema};
use serde::Deserialize;
use serde_json::Value;
use serde_saphyr::Spanned;

use super::cases::{self, Case};
use super::patch::{Field, alike, same};
use super::require::Requirement;
use super::{Record, criteria, yaml};
use crate::error::{Error, Result};
use crate::workspace::read_text;
use crate::{Folder, GateSettings, Share};

/// The gates that guard a record's transitions.
#[derive(Clone, Debug)]
pub struct Gates(pub(super) Vec<Gate>);

#[derive(Clone, Debug)]
pub(super) struct Gate {
    pub(super) name: String,
    pub(super) when: When,
    pub(super) producer: String,
    pub(super) require: Vec<Requirement>,
    pub(super) judge: Option<Judging>,
}

/// A gate's judge, with the project's settings applied.
#[derive(Clone, Debug)]
pub(super) struct Judging {
    pub(super) rubric: String,
    pub(super) cases: Vec<Case>,
    pub(super) escalate_below: Share,
    pub(super) sample_rate: Share,
    always_escalate: BTreeMap<Field, Vec<Value>>,
}

/// Gates on the transitions of a record.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct GatesFile {
    #[schemars(with = "Vec<Declared>")]
    gates: Vec<Spanned<Declared>>,
}

/// One gate.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Gate")]
struct Declared {
    /// What `audit` counts it under.
    name: String,
    #[schemars(with = "When")]
    when: Spanned<When>,
    /// Whom a record is returned to.
    produced_by: String,
    #[serde(default)]
    #[schemars(with = "Option<Vec<Requirement>>", !default)]
    require: Vec<Spanned<Requirement>>,
    #[schemars(with = "Option<DeclaredJudge>")]
    judge: Option<DeclaredJudge>,
}

/// The transition that a gate guards.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct When {
    /// A dotted path.
    pub(super) field: Field,
    /// The gate fires when the field changes to one of these.
    becomes: Vec<Value>,
}

/// What a record that meets the requirements is judged by.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(rename = "Judge")]
struct DeclaredJudge {
    /// Names SLUG.md beside this file.
    #[schemars(with = "String")]
    rubric: Spanned<String>,
    /// Names SLUG.yaml beside this file.
    #[schemars(with = "Option<String>")]
    cases: Option<Spanned<String>>,
    /// A verdict with less confidence goes to a person. 0.6 unless set.
    escalate_below: Option<Share>,
    /// The share of transitions that are judged. 1 unless set.
    sample_rate: Option<Share>,
    /// A record with one of these values in that field goes to a person, judged or not.
    #[serde(default)]
    always_escalate: BTreeMap<Field, Vec<Value>>,
}

impl Gates {
    /// Reads a gates file, with the rubrics and cases beside it or named by the settings of the
    /// project at `root`.
    pub fn load(file: &Path, root: &Path, settings: &GateSettings) -> Result<Self> {
        Self::read(&read_text(file)?, file, root, settings)
    }

    /// Like [`Gates::load`], for a file that has been read already.
    pub fn read(yaml: &str, file: &Path, root: &Path, settings: &GateSettings) -> Result<Self> {
        let source = Source { file, root, settings };
        let mut gates: Vec<Gate> = Vec::new();
        for declared in yaml::parse::<GatesFile>(file, yaml)?.gates {
            if gates.iter().any(|gate| gate.name == declared.value.name) {
                return Err(source.mistake(&declared, "an earlier gate has this name; rename one"));
            }
            gates.push(source.gate(declared)?);
        }
        Ok(Self(gates))
    }

    /// Refuses a near miss of a guarded value, which a reader would take for one that had passed.
    pub(super) fn check_spelling(&self, before: &Record, after: &Record) -> Result<()> {
        for Gate { name, when: When { field, becomes }, .. } in &self.0 {
            let to = field.of(after);
            let guards = |gate: &Gate| gate.when.field == *field && gate.when.holds(after);
            if let Some(guarded) = becomes.iter().find(|guarded| alike(guarded, to))
                && !same(field.of(before), to)
                && !self.0.iter().any(guards)
            {
                return Err(Error::Invalid(format!(
                    "the patch sets `{field}` to {to}, which would slip past the gate `{name}`; \
                     write {guarded}"
                )));
            }
        }
        Ok(())
    }

    /// Whether a write goes through this gate: it makes the guarded transition, or it changes a
    /// gated field of a record that has made it. `passed` is the record as the gate last passed it.
    pub(super) fn fires(
        &self,
        gate: &Gate,
        before: &Record,
        after: &Record,
        passed: Option<&Record>,
    ) -> bool {
        let differs = |field: &Field| !same(field.of(before), field.of(after));
        // A judge read the whole record. Other gates' own fields are theirs to guard.
        let judged = passed.filter(|_| gate.judge.is_some()).into_iter().flat_map(Record::keys);
        let mut judged =
            judged.filter(|name| !self.0.iter().any(|gate| gate.when.field.is_under(name)));
        gate.when.holds(after)
            && (differs(&gate.when.field)
                || gate.require.iter().any(|requirement| differs(&requirement.field))
                || gate.judge.as_ref().is_some_and(|it| it.risk_in(before) != it.risk_in(after))
                || criteria::of(before) != criteria::of(after)
                || judged.any(|name| before.get(name) != after.get(name)))
    }

    pub(super) fn differ_in_risk(&self, before: &Record, after: &Record) -> bool {
        let mut judges = self.0.iter().filter_map(|gate| gate.judge.as_ref());
        judges.any(|judge| judge.risk_in(before) != judge.risk_in(after))
    }

    /// The JSON Schema of a gates file.
    pub fn schema() -> Schema {
        schemars::schema_for!(GatesFile)
    }
}

impl FromStr for Gates {
    type Err = Error;

    /// Reads gates with no settings, as if from `gates.yaml` in the current folder.
    fn from_str(yaml: &str) -> Result<Self> {
        Self::read(yaml, Path::new("gates.yaml"), Path::new("."), &GateSettings::default())
    }
}

impl When {
    /// Whether the record is in a guarded state.
    fn holds(&self, record: &Record) -> bool {
        self.becomes.iter().any(|guarded| same(guarded, self.field.of(record)))
    }
}

impl Judging {
    /// The field and value that send this record to a person. In a list, any item counts.
    pub(super) fn risk_in<'a>(&'a self, record: &'a Record) -> Option<(&'a Field, &'a Value)> {
        self.always_escalate.iter().find_map(|(field, risky)| {
            let value = field.of(record);
            let values = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            let hit = values.iter().find(|value| risky.iter().any(|risk| alike(risk, value)));
            hit.map(|value| (field, value))
        })
    }
}

struct Source<'a> {
    file: &'a Path,
    root: &'a Path,
    settings: &'a GateSettings,
}

impl Source<'_> {
    fn gate(&self, declared: Spanned<Declared>) -> Result<Gate> {
        let Declared { name, when, produced_by, require, .. } = &declared.value;
        if name.trim().is_empty() || produced_by.trim().is_empty() {
            return Err(self.mistake(&declared, "`name` and `producedBy` can't be blank"));
        }
        if when.value.becomes.is_empty() {
            let cause = "`becomes` is empty, so the gate would never fire; list the values";
            return Err(self.mistake(when, cause));
        }
        for requirement in require {
            if let Some(cause) = requirement.value.mistake() {
                return Err(self.mistake(requirement, cause));
            }
        }
        let Declared { name, when, produced_by: producer, require, judge } = declared.value;
        Ok(Gate {
            name,
            when: when.value,
            producer,
            require: require.into_iter().map(|requirement| requirement.value).collect(),
            judge: judge.map(|judge| self.judging(judge)).transpose()?,
        })
    }

    fn judging(&self, judge: DeclaredJudge) -> Result<Judging> {
        let GateSettings { rubrics, cases, escalate_below, sample_rate, .. } = self.settings;
        let rubric = read_text(&self.locate(&judge.rubric, "md", rubrics)?)?;
        if rubric.trim().is_empty() {
            return Err(self.mistake(&judge.rubric, "the rubric is blank; say what good work is"));
        }
        let cases = judge.cases.map(|slug| cases::load(&self.locate(&slug, "yaml", cases)?));
        Ok(Judging {
            rubric,
            cases: cases.transpose()?.unwrap_or_default(),
            escalate_below: escalate_below.or(judge.escalate_below).unwrap_or(Share(0.6)),
            sample_rate: sample_rate.or(judge.sample_rate).unwrap_or(Share(1.0)),
            always_escalate: judge.always_escalate,
        })
    }

    /// The project's own file for a slug, else the one beside the gates file.
    fn locate(
        &self,
        slug: &Spanned<String>,
        extension: &str,
        own: &BTreeMap<String, PathBuf>,
    ) -> Result<PathBuf> {
        let name = &slug.value;
        let plain = |c: char| c.is_alphanumeric() || "-_.".contains(c);
        if !name.starts_with(char::is_alphanumeric) || !name.chars().all(plain) {
            let cause = format!("`{name}` is not a slug; use letters, digits and `-_.`");
            return Err(self.mistake(slug, cause));
        }
        // A cloned project's settings must not send the user's other files to a judge.
        if let Some(path) = own.get(name) {
            return Folder::new(self.root, self.root)?.locate(path).ok_or_else(|| {
                Error::Invalid(format!(
                    "[defaults.gates] gives {} for `{name}`, which is no file in the project; \
                     fix the path",
                    path.display()
                ))
            });
        }
        let beside = self.file.with_file_name(format!("{name}.{extension}"));
        let cause = format!("there is no {}; create it or fix the slug", beside.display());
        if beside.is_file() { Ok(beside) } else { Err(self.mistake(slug, cause)) }
    }

    fn mistake<T>(&self, at: &Spanned<T>, cause: impl Into<String>) -> Error {
        Error::mistake(self.file, at.referenced.line(), cause)
    }
}
