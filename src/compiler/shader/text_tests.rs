//! Tests of the passes for shaders, in the form that `compiler::text_tests` describes.

use super::*;
use crate::compiler::text_tests::check_folder;

#[test]
fn each_pass_gives_its_text() {
    let quirks = Quirks {
        folds_zeros: true,
        approximates_division: true,
        loses_large_divisors: true,
        mixes_local_arrays: true,
        ..Quirks::NONE
    };
    let target = Target { max_group_size: 4, quirks, ..Target::FLAWLESS };
    check_folder("src/compiler/shader/text_tests", |pass, inputs| {
        let (old, added) = (&inputs[0], &mut Added::new());
        vec![match pass {
            "bits" => bits::as_integers(old),
            "cuts" => loops::report_cuts(old.clone(), added),
            "invocation" => simplify(&invocation::of(old, &target, added).0),
            "memory" => memory::place_arrays(old, &target, added),
            "numbers" => numbers::protect(old, &quirks),
            "seal" => loops::seal(old),
            "structure" => structure::structure(old),
            _ => panic!("there is no pass {pass}"),
        }]
    });
}
