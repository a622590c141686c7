//! Figures in rows and columns, as a table, JSON or CSV.

use noloss_verifier::quote::excerpt;
use serde::ser::{Serialize, Serializer};

use crate::output::Output;

pub(crate) struct Sheet {
    pub(crate) columns: Vec<&'static str>,
    pub(crate) rows: Vec<Vec<Cell>>,
    /// What a person reads in place of no rows.
    pub(crate) when_empty: &'static str,
}

#[derive(serde::Serialize)]
#[serde(untagged)]
pub(crate) enum Cell {
    Text(Option<String>),
    Count(u64),
    /// From 0 to 1.
    Share(f64),
}

impl Sheet {
    pub(crate) fn print(&self, out: &Output) {
        let readable = |cell: &Cell| match cell {
            Cell::Text(text) => excerpt(text.as_deref().unwrap_or("-"), 40),
            Cell::Count(count) => count.to_string(),
            Cell::Share(share) => format!("{:.0}%", share * 100.0),
        };
        out.report(self, |_| {
            out.table(
                &self.columns,
                self.rows.iter().map(|row| row.iter().map(readable).collect()),
                self.when_empty,
            )
        });
    }

    pub(crate) fn print_csv(&self, out: &Output) {
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => inert(text.as_deref().unwrap_or_default()),
            Cell::Count(count) => count.to_string(),
            Cell::Share(share) => format!("{share:.4}"),
        };
        let mut csv = csv::Writer::from_writer(Vec::new());
        // Writing to memory can't fail.
        let _ = csv.write_record(&self.columns);
        let _ = self.rows.iter().try_for_each(|row| csv.write_record(row.iter().map(field)));
        let _ = out.bytes(&[&csv.into_inner().unwrap_or_default()]);
    }
}

/// A spreadsheet reads a cell that starts with one of these as a formula, unless an apostrophe comes first.
fn inert(text: &str) -> String {
    let is_live = text.starts_with(['\t', '\r', '\n'])
        || text.trim_start().starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
    if is_live { format!("'{text}") } else { text.to_owned() }
}

/// A list of objects, each with its fields in the columns' order.
impl Serialize for Sheet {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Row<'a>(&'a [&'static str], &'a [Cell]);
        impl Serialize for Row<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_map(self.0.iter().zip(self.1))
            }
        }
        serializer.collect_seq(self.rows.iter().map(|row| Row(&self.columns, row)))
    }
}
