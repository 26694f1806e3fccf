//! What a caller must know to make room for a program's results.

use crate::compiler::ir::{Interface, OutputName};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Each with the numbers that it has in a cell.
    pub outputs: Vec<(OutputName, usize)>,
    /// The inputs that `Atomics` changes, by their positions among those that have memory.
    pub written: Vec<usize>,
}

impl Layout {
    pub fn of(interface: &Interface) -> Layout {
        let widths = interface.outputs.iter().map(|output| output.width);
        let written = interface.shared_buffers().filter(|id| Some(*id) != interface.report);
        Layout {
            outputs: interface.output_names.iter().cloned().zip(widths).collect(),
            written: written.map(|id| id.index()).collect(),
        }
    }
}
