//! Rows for a person to read.

use comfy_table::{ContentArrangement, Table, presets};

use crate::output::{BOLD, Output, safe};

impl Output {
    /// Prints aligned columns, wrapped to the terminal; or `when_empty`.
    pub(crate) fn table(
        &self,
        header: &[&str],
        rows: impl IntoIterator<Item = Vec<String>>,
        when_empty: &str,
    ) {
        let mut table = Table::new();
        table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
        table.set_header(header.iter().map(|name| name.to_uppercase()));
        table.add_rows(rows.into_iter().map(|row| row.into_iter().map(|cell| safe(&cell))));
        if table.is_empty() {
            return self.say(when_empty);
        }
        for (column, name) in table.column_iter_mut().zip(header) {
            column.set_padding((0, 2));
            // A wrapped id can't be copied.
            if *name == "id" {
                column.set_constraint(comfy_table::ColumnConstraint::ContentWidth);
            }
        }
        for (n, line) in table.lines().enumerate() {
            match n {
                0 => self.say(format!("{BOLD}{}{BOLD:#}", line.trim_end())),
                _ => self.say(line.trim_end()),
            }
        }
    }
}
