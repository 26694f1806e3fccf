//! Snapshots of what the compiler makes. `INSTA_UPDATE=always cargo test --release` rewrites them.

use super::analysis::Fact;
use super::front::{FunctionSource, Module, Source, lower};
use super::ir::{Builder, Element, Interface, Op, Program, Scalar, interpret, verify};
use super::shader::{Quirks, Target};
use super::*;

const MATRIX: InputType =
    InputType::Array { element: Element::F32, rank: 2, cells: Cells::Numbers, container: Container::Typed };
const WORDS: InputType =
    InputType::Array { element: Element::I32, rank: 1, cells: Cells::Numbers, container: Container::Typed };

/// For an output of 64 by 64 cells, with every other size and number 64 too.
fn source(kernel: &str, inputs: &[InputType]) -> Program {
    let mut params = vec![64.0, 64.0, 1.0, 0.0, 0.0];
    params.extend(inputs.iter().flat_map(|input| vec![64.0; input.param_count()]));
    let kernel = FunctionSource { text: kernel.into(), ..FunctionSource::default() };
    let module = Module::new(Source { kernel, ..Source::default() });
    let facts = params.iter().copied().map(Fact::exactly).collect();
    with_deep_stack(|| lower(&module, &Options::default(), inputs, &params)?.assuming(facts)).unwrap()
}

fn optimized(kernel: &str, inputs: &[InputType]) -> Program {
    optimize(&source(kernel, inputs), Precision::Single, text_tests::FEATURES).unwrap()
}

const PRODUCT: &str = "function (a, b) {
    let sum = 0;
    for (let i = 0; i < 64; i++) sum += a[this.thread.y][i] * b[i][this.thread.x];
    return sum;
}";

const SEARCH: &str = "function (words) {
    outer: for (let i = 0; i < 64; i++) {
        let word = words[i];
        while (word !== 0) {
            if ((word & 255) === this.thread.x) return i;
            if (word < 0) continue outer;
            word >>= 1;
        }
    }
    return -1;
}";

#[test]
fn the_front_end_computes_in_doubles() {
    insta::assert_snapshot!(source(PRODUCT, &[MATRIX, MATRIX]));
}

#[test]
fn counters_become_integers_and_products_fuse() {
    insta::assert_snapshot!(optimized(PRODUCT, &[MATRIX, MATRIX]));
}

#[test]
fn a_hash_needs_no_floats_and_a_wide_remainder_needs_doubles() {
    let kernel = "function (words) { const w = words[this.thread.x]; return [(w * 31 + 7) & 255, (w * w) % 4]; }";
    insta::assert_snapshot!(optimized(kernel, &[WORDS]));
}

#[test]
fn short_loops_unroll_and_small_arrays_vanish() {
    let kernel =
        "function (m) { const v = [1, 2, 4]; let s = 0; for (let i = 0; i < 3; i++) s += v[i] * m[i][0]; return s; }";
    insta::assert_snapshot!(optimized(kernel, &[MATRIX]));
}

fn printed(kernel: &str, inputs: &[InputType], target: Target, is_es: bool) -> String {
    glsl::print(&shader::lower(&optimized(kernel, inputs), &target).unwrap(), is_es).source
}

#[test]
fn desktop_shader() {
    insta::assert_snapshot!(printed(
        "function (m) { return Math.max(m[this.thread.y][this.thread.x + 1], 0); }",
        &[MATRIX],
        Target::FLAWLESS,
        false
    ));
}

#[test]
fn es_shader_with_far_jumps_and_a_guarded_loop() {
    let target = Target { quirks: Quirks { cuts_loops: true, ..Quirks::NONE }, ..Target::FLAWLESS };
    insta::assert_snapshot!(printed(SEARCH, &[WORDS], target, true));
}

#[test]
fn optimizing_keeps_the_results() {
    let words: Vec<u8> = (0..64).flat_map(|index: i32| (index * index * 37 - 500).to_le_bytes()).collect();
    let params = [64.0, 64.0, 1.0, 0.0, 0.0, 64.0];
    let (before, after) = (source(SEARCH, &[WORDS]), optimized(SEARCH, &[WORDS]));
    for x in 0..64 {
        let run = |program| interpret(program, &params, &mut [words.clone()], [x, 0, 0]);
        assert_eq!(run(&after), run(&before));
    }
}

#[test]
fn the_verifier_refuses_mixed_types_and_escaped_values() {
    let check = |build: fn(&Builder)| {
        let b = Builder::new(Interface::default());
        build(&b);
        verify(&b.finish()).unwrap_err()
    };
    let mixed = check(|b| b.jump(Program::ROOT, &[(b.apply(Op::Thread(0), &[]) + b.constant(0.1)).value]));
    assert_eq!(mixed, "Add cannot take [I32, F64]");
    let escaped = check(|b| {
        let x = b.apply(Op::Thread(0), &[]);
        let inner = b.when(x.gt(0), || {
            let inner = x.convert(Scalar::F32);
            b.jump(Program::ROOT, &[inner.value]);
            inner
        });
        b.jump(Program::ROOT, &[inner.unwrap().value]);
    });
    assert!(escaped.ends_with("is out of scope"), "{escaped}");
}
