//! Figures in rows and columns, as a table, JSON or CSV.

use std::time::Duration;

use noloss::handoff::audit::Label;
use noloss::verifier::quote::excerpt;
use serde::ser::{Serialize, Serializer};

use crate::output::Output;

/// How much of a name, such as a writer's command line, a person is shown.
const NAME_CHARS: usize = 48;

pub(super) struct Sheet {
    columns: Vec<String>,
    /// How many of the columns name a row's group.
    groups: usize,
    fold: Option<usize>,
    pub(super) rows: Vec<Vec<Cell>>,
    /// What a person reads in place of no rows.
    when_empty: &'static str,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
pub(super) enum Cell {
    Label(Label),
    Count(u64),
    /// From 0 to 1.
    Share(Option<f64>),
    Time(#[serde(serialize_with = "as_seconds")] Option<Duration>),
}

impl Sheet {
    pub(super) fn new(
        mut columns: Vec<String>,
        figures: impl IntoIterator<Item = &'static str>,
        rows: impl Iterator<Item = Vec<Cell>>,
        when_empty: &'static str,
    ) -> Self {
        let groups = columns.len();
        columns.extend(figures.into_iter().map(str::to_owned));
        Self { columns, groups, fold: None, rows: rows.collect(), when_empty }
    }

    /// For a terminal's width, the columns from this one on make a second table.
    pub(super) fn folded_at(self, column: &str) -> Self {
        Self { fold: self.columns.iter().position(|name| name == column), ..self }
    }

    pub(super) fn print(&self, out: &Output) {
        out.report(self, |_| {
            let all = self.columns.len();
            self.print_table(out, 0..self.fold.unwrap_or(all));
            if let Some(fold) = self.fold.filter(|_| !self.rows.is_empty()) {
                out.say("");
                self.print_table(out, (0..self.groups).chain(fold..all));
            }
        });
    }

    /// It leaves out a figure that is zero in every row.
    fn print_table(&self, out: &Output, columns: impl Iterator<Item = usize>) {
        let has_figures = |&n: &usize| self.rows.iter().any(|row| !row[n].is_nil());
        let shown: Vec<_> = columns.filter(has_figures).collect();
        let header: Vec<_> = shown.iter().map(|&n| self.columns[n].as_str()).collect();
        let cells = |row: &Vec<Cell>| shown.iter().map(|&n| row[n].readable()).collect();
        out.table(&header, self.rows.iter().map(cells), self.when_empty);
    }

    pub(super) fn print_csv(&self, out: &Output) {
        let mut csv = csv::Writer::from_writer(Vec::new());
        // Writing to memory can't fail.
        let _ = csv.write_record(&self.columns);
        let _ = self.rows.iter().try_for_each(|row| {
            csv.write_record(row.iter().map(|cell| cell.field().unwrap_or_default()))
        });
        let _ = out.bytes(&[&csv.into_inner().unwrap_or_default()]);
    }
}

impl Cell {
    fn is_nil(&self) -> bool {
        matches!(self, Self::Count(0) | Self::Time(None))
    }

    fn readable(&self) -> String {
        let text = match self {
            Self::Label(Label::Rule(rule)) => Some(format!("{rule} {}", rule.title())),
            Self::Label(label) => label.text().as_deref().map(name),
            Self::Count(count) => Some(count.to_string()),
            Self::Share(share) => share.map(percent),
            Self::Time(time) => time.map(duration),
        };
        text.unwrap_or_else(|| "-".to_owned())
    }

    fn field(&self) -> Option<String> {
        match self {
            Self::Label(label) => label.text().as_deref().map(inert),
            Self::Count(count) => Some(count.to_string()),
            Self::Share(share) => share.map(|share| format!("{share:.4}")),
            Self::Time(time) => time.map(|time| format!("{:.3}", time.as_secs_f64())),
        }
    }
}

/// A long name keeps both ends, since command lines often differ only in their last word.
pub(super) fn name(text: &str) -> String {
    let chars: Vec<_> = excerpt(text, usize::MAX).chars().collect();
    match chars.len() {
        ..=NAME_CHARS => chars.iter().collect(),
        length => {
            let (start, end) = (&chars[..NAME_CHARS / 2], &chars[length - NAME_CHARS / 2 + 1..]);
            start.iter().chain(&['…']).chain(end).collect()
        }
    }
}

/// Only all is 100%, and only none is 0%.
pub(super) fn percent(share: f64) -> String {
    match (share * 100.0).round() {
        0.0 if share > 0.0 => "<1%".to_owned(),
        100.0 if share < 1.0 => ">99%".to_owned(),
        whole => format!("{whole}%"),
    }
}

pub(super) fn duration(time: Duration) -> String {
    match time.as_secs() {
        seconds @ ..120 => format!("{seconds} s"),
        seconds @ 120..7200 => format!("{} min", seconds / 60),
        seconds @ 7200..172_800 => format!("{} h", seconds / 3600),
        seconds => format!("{} days", seconds / 86_400),
    }
}

fn as_seconds<S: Serializer>(time: &Option<Duration>, serializer: S) -> Result<S::Ok, S::Error> {
    time.map(|time| time.as_secs_f64()).serialize(serializer)
}

/// A spreadsheet reads a cell that starts with one of these as a formula, unless an apostrophe comes
/// first. In some locales it also begins a cell after a semicolon, a tab or a line break.
fn inert(text: &str) -> String {
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    let guarded = |cell: &str| {
        let is_live = cell.starts_with(['\t', '\r', '\n'])
            || cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"').starts_with(signs);
        if is_live { format!("'{cell}") } else { cell.to_owned() }
    };
    text.split_inclusive([';', '\t', '\r', '\n']).map(guarded).collect()
}

/// A list of objects, each with its fields in the columns' order.
impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [String], &'a [Cell]);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.columns, row)))
    }
}
