//! A place in the user's source. It becomes text only when an error needs it.

use std::fmt;
use std::sync::Arc;

/// Minified code has very long lines, so only this many characters on either side are shown.
const CONTEXT: usize = 60;

#[derive(Clone, Debug)]
pub struct Site {
    pub function: Arc<str>,
    pub text: Arc<str>,
    /// In bytes.
    pub offset: usize,
    /// The array that is indexed here, if any.
    pub array: String,
}

/// Names the place, and shows its line with a caret.
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (before, after) = self.text.split_at(self.text.floor_char_boundary(self.offset));
        let line = before.bytes().filter(|byte| *byte == b'\n').count() + 1;
        let left = before.rsplit('\n').next().unwrap_or_default();
        let column = left.chars().count();
        let left: String = left.chars().skip(column.saturating_sub(CONTEXT)).collect();
        let right: String = after.chars().take_while(|letter| !matches!(letter, '\n' | '\r')).take(CONTEXT).collect();
        let left = left.trim_start().replace('\t', " ");
        let indent = " ".repeat(left.chars().count());
        write!(f, "  in {}, line {line}, column {}:\n    {left}{right}\n    {indent}^", self.function, column + 1)
    }
}
