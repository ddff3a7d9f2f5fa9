//! Text in columns.

use std::fmt;

use shadersan_report::printable;

/// Rows under a header. A column with nothing in it is left out, and so is a table with no rows.
pub(crate) struct Table<const N: usize> {
    rows: Vec<[String; N]>,
}

impl<const N: usize> Table<N> {
    pub(crate) fn new(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell)));
        Self { rows: [header.map(str::to_owned)].into_iter().chain(rows).collect() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.len() == 1
    }
}

/// The formatter's width is the indent.
impl<const N: usize> fmt::Display for Table<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let columns = (0..N).filter(|&column| self.rows[1..].iter().any(|row| !row[column].is_empty()));
        let width = |column: usize| self.rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let columns: Vec<_> = columns.map(|column| (column, width(column))).collect();
        for row in self.rows.iter().filter(|_| !self.is_empty()) {
            let mut line = " ".repeat(f.width().unwrap_or(0));
            for &(column, width) in &columns {
                line.extend([&row[column], " ".repeat(width + 2 - row[column].chars().count()).as_str()]);
            }
            writeln!(f, "{}", line.trim_end())?;
        }
        Ok(())
    }
}

/// The text of a value, or none.
pub(crate) fn cell(value: Option<impl ToString>) -> String {
    value.map(|value| value.to_string()).unwrap_or_default()
}

/// Values with commas between them.
pub(crate) fn list<T: ToString>(values: impl IntoIterator<Item = T>) -> String {
    values.into_iter().map(|value| value.to_string()).collect::<Vec<_>>().join(", ")
}
