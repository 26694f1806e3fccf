//! Reads what cells have left in the report, which `compiler/ir/report.rs` describes.

use crate::compiler::ir::report::*;
use crate::compiler::ir::{Fault, Interface};
use crate::error::{Code, Error};
use std::fmt;

/// A value that a cell has printed or thrown.
#[derive(Clone, Debug)]
pub struct Printed {
    pub token: Token,
    /// A number, a boolean, an array's length, or the number of a string that the program does not know.
    pub number: f64,
    pub text: Option<String>,
    pub children: Vec<Printed>,
}

/// What one call has printed.
pub struct Log {
    /// Each is a list of the arguments of one `console.log`, in the order of the cells.
    pub lines: Vec<Printed>,
    pub has_more: bool,
}

pub struct Report<'a> {
    interface: &'a Interface,
    params: &'a [f64],
    words: Vec<i32>,
}

/// The number that the kernel most likely means: the shortest that rounds to `float`, or `whole` with its further digits.
fn widened(float: f32, whole: i32) -> f64 {
    let exact = [f64::from(whole), f64::from(whole as u32)]
        .into_iter()
        .find(|number| whole != i32::MIN && whole != 0 && *number as f32 == float);
    exact.unwrap_or_else(|| {
        if float.fract() == 0.0 { float.into() } else { float.to_string().parse().unwrap_or(f64::NAN) }
    })
}

impl<'a> Report<'a> {
    pub fn new(interface: &'a Interface, params: &'a [f64], bytes: &[u8]) -> Self {
        Report { interface, params, words: bytemuck::pod_collect_to_vec(bytes) }
    }

    fn value(&self, words: &mut &[i32]) -> Printed {
        let [word, first, second] =
            words.split_off(..TOKEN_WORDS).and_then(|own| own.try_into().ok()).unwrap_or_default();
        let (token, count) = Token::of_word(word);
        let number = match token {
            Token::Single => widened(f32::from_bits(first as u32), second),
            Token::Double => f64::from_bits(u64::from(first as u32) << 32 | u64::from(second as u32)),
            _ => first.into(),
        };
        let text =
            self.interface.texts.get(first as usize).filter(|_| token == Token::Text).map(|text| text.to_string());
        let mut children: Vec<Printed> = (0..count.min(MOST_TOKENS)).map(|_| self.value(words)).collect();
        children.truncate(match token {
            Token::List => first as usize,
            Token::Object | Token::Joined => count,
            _ => 0,
        });
        Printed { token, number, text, children }
    }

    pub fn log(&self) -> Log {
        let count = self.words[LINE_COUNT] as usize;
        let mut lines: Vec<&[i32]> = self.words[WORDS..].chunks(LINE_WORDS).take(count).collect();
        lines.sort_by_key(|line| line[0]);
        Log { lines: lines.into_iter().map(|line| self.value(&mut &line[1..])).collect(), has_more: count > MOST_LINES }
    }

    pub fn error(&self) -> Error {
        let (site, details) = (&self.interface.sites[self.words[SITE] as usize - 1], &self.words[DETAILS..]);
        let (cell, [width, height]) = (self.words[CELL], [0, 1].map(|axis| self.params[axis] as i32));
        let (x, y, z) = (cell % width, cell / width % height, cell / width / height);
        let (code, text) = match &site.fault {
            Some(Fault::Index(array)) => {
                let index = if details[0] == i32::MIN {
                    "that is no number or past 32 bits".into()
                } else {
                    details[0].to_string()
                };
                (
                    Code::Bounds,
                    format!("the index {index} is out of range for `{array}`, which has length {} there", details[1]),
                )
            }
            Some(Fault::PartOfNothing(name)) => {
                (Code::Bounds, format!("`{name}` is null or undefined, and so has no fields or elements"))
            }
            _ => (Code::Thrown, self.value(&mut &*details).to_string()),
        };
        code.error(format!("{text}, in the cell x = {x}, y = {y}, z = {z}\n{site}"))
    }
}

/// As JavaScript makes a string of it.
impl fmt::Display for Printed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let joined = |separator: &str| self.children.iter().map(Printed::to_string).collect::<Vec<_>>().join(separator);
        f.write_str(&match self.token {
            Token::Undefined => "undefined".into(),
            Token::Null => "null".into(),
            Token::Boolean => (self.number != 0.0).to_string(),
            Token::Single | Token::Double => (self.number + 0.0).to_string().replace("inf", "Infinity"),
            Token::Text => self.text.clone().unwrap_or("(a string)".into()),
            Token::List => joined(","),
            Token::Object => "[object Object]".into(),
            Token::Joined => joined(""),
        })
    }
}
