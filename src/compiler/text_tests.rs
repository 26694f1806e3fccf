//! Tests of single passes. Each is a file in a `text_tests` folder, with a program before and after:
//!
//! ```text
//! ; What the test shows.
//! <a program, as `ir::print` writes it>
//! becomes
//! <another>
//! ```
//!
//! The file's name, up to its first dot, is the pass's. `INSTA_UPDATE=always cargo test --release`
//! rewrites what follows `becomes`.

use super::ir::{BufferId, Program, parse, verify};
use super::{Features, MulAdd, Precision, passes};
use std::fs;
use std::path::Path;

pub const FEATURES: Features = Features {
    mul_add: MulAdd::Fused,
    float64: true,
    bounds_library_loops: false,
    any_angle: true,
    slow_doubles: false,
    fast_math: false,
};

/// `run` takes a pass's name and its input, and gives the programs that it makes. There is nearly always one of each.
pub fn check_folder(folder: &str, run: impl Fn(&str, &[Program]) -> Vec<Program>) {
    const NEXT_PROGRAM: &str = "and\n";
    let files: Vec<_> = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().collect();
    assert!(!files.is_empty());
    for path in files.into_iter().map(|file| file.unwrap().path()) {
        let (text, name) = (fs::read_to_string(&path).unwrap(), path.file_name().unwrap().to_str().unwrap());
        let (before, expected) = text.split_once("becomes\n").expect(name);
        let code: String = before.split_inclusive('\n').filter(|line| !line.starts_with(';')).collect();
        let inputs: Vec<Program> = code.split(&format!("\n{NEXT_PROGRAM}")).map(parse).collect();
        let outputs = run(name.split('.').next().unwrap(), &inputs);
        for program in inputs.iter().chain(&outputs) {
            assert_eq!(verify(program), Ok(()), "{name}");
            assert_eq!(parse(&program.to_string()).to_string(), program.to_string(), "{name} parses as it prints");
        }
        let actual = outputs.iter().map(Program::to_string).collect::<Vec<_>>().join(NEXT_PROGRAM);
        if std::env::var("INSTA_UPDATE").is_ok_and(|mode| mode == "always") {
            fs::write(&path, format!("{before}becomes\n{actual}")).unwrap();
        } else {
            assert!(actual == expected, "{name} became\n{actual}");
        }
    }
}

#[test]
fn each_pass_gives_its_text() {
    check_folder("src/compiler/text_tests", |pass, inputs| {
        let old = &inputs[0];
        if pass == "hoist" {
            return passes::hoist(old).map_or_else(Vec::new, |hoisted| vec![hoisted.first, hoisted.second]);
        }
        vec![match pass {
            "bounds" => passes::check_bounds(old),
            "dead_code" => passes::map_values(old, |_, _| None),
            "expand" => passes::expand(old, FEATURES),
            "guard" => passes::guard_loops(old.clone()),
            "inline" => passes::simplify(&passes::inline(old, BufferId::new(0), &inputs[1], &[None])),
            "mul_add" => passes::join_mul_adds(old),
            "narrow" => passes::narrow(old, Precision::Single, FEATURES),
            "promote" => passes::promote(old),
            "simplify" => passes::simplify(old),
            _ => panic!("there is no pass {pass}"),
        }]
    });
}
