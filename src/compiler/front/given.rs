//! What a kernel gets besides numbers and arrays of numbers: objects, strings, functions and classes, whether
//! they are arguments, constants or outer names. `lib/data/structure.js` describes them.
//!
//! Their structure is part of the program, and their numbers are further inputs. An array of objects is stored by
//! columns, and a value that is "in rows" carries the number of its row:
//!
//! ```text
//! balls = [{ r: 1, at: [2, 3] }, { r: 4, at: [5, 6] }]
//!
//! List { length: 2, item: Object { r: Column [1, 4], at: List { length: 2, item: Column [2, 3, 5, 6] } } }
//! ```

use super::FunctionSource;
use super::untyped::{Key, Name};
use crate::compiler::Format;

/// An index into `Surroundings::nodes`.
pub type GivenId = usize;

#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    pub nodes: Vec<Node>,
    /// The arguments and constants that a node stands for, by their positions among the inputs.
    pub replaced: Vec<(usize, GivenId)>,
    /// How many inputs follow the constants. Nodes count those from 0.
    pub extra_inputs: usize,
    pub functions: Vec<FunctionSource>,
    /// A string in the data is its position here. One that is not here has a negative number of its own.
    pub texts: Vec<Name>,
}

#[derive(Clone, Debug)]
pub struct Node {
    pub given: Given,
    /// Names it in messages, as in "the argument `scene.balls[]`".
    pub label: String,
    pub is_in_rows: bool,
    /// Whether it was reached through an outer name.
    pub is_outer: bool,
}

#[derive(Clone, Debug)]
pub enum Given {
    Undefined,
    Null,
    /// A number, a boolean, or an array as an argument can be.
    Input(usize),
    /// A number or a boolean for each row. The input has one such column after the other.
    Column {
        input: usize,
        column: usize,
        holds_booleans: bool,
    },
    /// A string, by the node of its number.
    Text(GivenId),
    Object(GivenObject),
    /// An array, whose items are in rows. Without a `start`, those of row `r` begin at `r * length`.
    List {
        start: Option<GivenId>,
        length: GivenId,
        item: GivenId,
        format: Option<Format>,
    },
    /// For each row, one of the items of a list that it is in, as in a graph.
    Reference {
        row: GivenId,
        item: GivenId,
    },
    /// Rows of several kinds. `selector` has each row's position in `options`.
    Either {
        selector: GivenId,
        options: Vec<GivenId>,
    },
    /// `Math`, `Math.sin`, `Float32Array` and the like, by name.
    Builtin(Name),
    /// A function that was also added to the kernel, by that name.
    Added(Name),
    /// Says what it is.
    Unusable(String),
}

#[derive(Clone, Debug)]
pub struct GivenObject {
    /// Only those that the kernel may read.
    pub fields: Vec<(Key, GivenId)>,
    /// Whether those are all that it has.
    pub is_whole: bool,
    pub prototype: Option<GivenId>,
    /// If it is a function or a class: its position in `Surroundings::functions`.
    pub function: Option<usize>,
    pub is_getter: bool,
    /// In rows, a number that is the same only for the same object. For any other, that is its `GivenId`.
    pub identity: Option<GivenId>,
}

impl GivenObject {
    pub fn field(&self, key: &Key) -> Option<GivenId> {
        self.fields.iter().find(|(own, _)| own == key).map(|(_, id)| *id)
    }
}
