//! The report: a shared buffer in which cells leave what the call is to say afterwards. It has the details of the
//! first fault, and then the lines of `console.log`.
//!
//! A value is written as tokens of three words, each followed by the tokens of its children:
//!
//! ```text
//! console.log('at', [x, 2])     List(2 children)  Text("at")  List(2 children)  Single(x)  Single(2)
//! ```

/// The fault's site plus one, or 0 if there is none.
pub const SITE: usize = 0;
pub const CELL: usize = 1;
pub const LINE_COUNT: usize = 2;
pub const DETAILS: usize = 3;
/// All of a report that has no log.
pub const WORDS: usize = DETAILS + MOST_TOKENS * TOKEN_WORDS;

pub const TOKEN_WORDS: usize = 3;
pub const MOST_TOKENS: usize = 80;
/// A line starts with its cell.
pub const LINE_WORDS: usize = 1 + MOST_TOKENS * TOKEN_WORDS;
pub const MOST_LINES: usize = 100;
pub const LOG_WORDS: usize = MOST_LINES * LINE_WORDS;

/// The low bits of a token's first word. The others count its children. `lib/run/log.js` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token {
    Undefined,
    Null,
    Boolean,
    /// The bits of a float32, and then the number as a 32-bit integer, which may have more digits.
    Single,
    /// The upper word of a double, and the lower.
    Double,
    /// Its position in `Interface::texts`.
    Text,
    /// With its length. It may have more children than that, or fewer.
    List,
    /// Names and values in turn.
    Object,
    /// The parts of a string.
    Joined,
}

impl Token {
    const BITS: i32 = 4;

    pub fn with_children(self, count: usize) -> i32 {
        self as i32 | (count as i32) << Token::BITS
    }

    /// The inverse of `with_children`.
    pub fn of_word(word: i32) -> (Token, usize) {
        use Token::*;
        let all = [Undefined, Null, Boolean, Single, Double, Text, List, Object, Joined];
        (all.get(word as usize % (1 << Token::BITS)).copied().unwrap_or(Undefined), (word >> Token::BITS) as usize)
    }
}
