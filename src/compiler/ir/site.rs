//! A place in the user's source. It becomes text only when an error needs it.

use crate::error::Error;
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
    /// The number by which `lib/` knows the function, or 0. It looks for the function's file only when there is an error.
    pub origin: u32,
    pub fault: Option<Fault>,
}

/// What has gone wrong if a cell stops at a site.
#[derive(Clone, Debug)]
pub enum Fault {
    Fixed(Error),
    /// Of the array of this name. The report has the index and the length.
    Index(String),
    /// What has this name is `undefined` or `null`.
    PartOfNothing(String),
    /// The report has the message.
    Thrown,
}

impl Site {
    pub fn start_of(function: &str, text: &str, origin: u32) -> Site {
        Site { function: function.into(), text: text.into(), offset: 0, origin, fault: None }
    }

    pub fn at(&self, offset: u32) -> Site {
        Site { offset: offset as usize, ..self.clone() }
    }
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
        write!(f, "  in {}, line {line}, column {}:\n    {left}{right}\n    {indent}^", self.function, column + 1)?;
        // `lib/places.js` replaces this with the file and the line.
        if self.origin == 0 { Ok(()) } else { write!(f, "\n  at <{}:{}>", self.origin, before.encode_utf16().count()) }
    }
}
