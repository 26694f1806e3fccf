//! Tests of the CPU engine's passes, in the form that `compiler::text_tests` describes.

use super::blocking::block_loops;
use super::lanes::{Analysis, Layout, Plan};
use super::legalize::legalize;
use super::stacking::stack_rows;
use super::stencils::stack_stencil;
use super::vectorize::vectorize;
use crate::compiler::text_tests::check_folder;

#[test]
fn each_pass_gives_its_text() {
    let interior = Plan { layout: Layout::Along(0), lanes: 16, rows: 1, stack_axis: 1, is_interior: true };
    check_folder("src/cpu/text_tests", |pass, inputs| {
        let old = &inputs[0];
        let along_x = || Analysis::of(old, interior);
        let in_lanes = |plan| vectorize(old, &Analysis::of(old, plan), plan, true);
        vec![match pass {
            "blocking" => block_loops(old, &along_x(), interior).unwrap(),
            "general" => in_lanes(Plan { is_interior: false, ..interior }),
            "interior" => in_lanes(interior),
            "legalize" => legalize(&in_lanes(interior)),
            "stacking" => stack_rows(old, &along_x(), Plan { rows: 2, ..interior }),
            "stencils" => stack_stencil(old, Plan { rows: 2, ..interior }),
            _ => panic!("there is no pass {pass}"),
        }]
    });
}
