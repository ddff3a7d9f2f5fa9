//! Finding a line in the source text that a module carries.

use rustc_hash::FxHashMap;

/// The lines of all embedded sources, numbered as the compiler numbered them.
#[derive(Default)]
pub(crate) struct SourceText {
    by_file: FxHashMap<String, FxHashMap<u32, String>>,
}

impl SourceText {
    /// Adds one source. `#line` directives renumber what follows them, and may move it to another file.
    pub(crate) fn add(&mut self, file: &str, text: &[u8]) {
        let mut lines = self.by_file.entry(file.to_owned()).or_default();
        let mut number = 1u32;
        for line in String::from_utf8_lossy(text).trim_start_matches('\u{feff}').lines() {
            if let Some((next, file)) = line_directive(line) {
                number = next;
                if let Some(file) = file {
                    lines = self.by_file.entry(file.to_owned()).or_default();
                }
            } else {
                lines.insert(number, line.to_owned());
                number = number.wrapping_add(1);
            }
        }
    }

    pub(crate) fn line(&self, file: &str, line: u32) -> Option<&str> {
        Some(self.by_file.get(file)?.get(&line)?)
    }
}

/// The number and the file that a `#line` directive gives the next line.
pub fn line_directive(line: &str) -> Option<(u32, Option<&str>)> {
    let operands = line.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((operands.split_whitespace().next()?.parse().ok()?, operands.split('"').nth(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn line_directives_renumber_and_rename() {
        let mut text = SourceText::default();
        text.add("a", b"// preamble\r\n#line 1\r\none\r\n# line 40 \"b\"\r\nforty\r\n");
        assert_eq!(text.line("a", 1), Some("one"));
        assert_eq!(text.line("b", 40), Some("forty"));
        assert_eq!(text.line("a", 40), None);
    }
}
