//! Source text through the compiler. An input is one byte of choices, the kernel, and then the
//! functions that are added to it, each after a NUL. `seeds.js` writes the same layout.
#![no_main]

// The engines' share of the compiler goes unused here.
#[allow(dead_code, unused_imports)]
#[path = "../../src/compiler/mod.rs"]
mod compiler;
#[allow(dead_code)]
#[path = "../../src/error.rs"]
mod error;

use compiler::analysis::Fact;
use compiler::front::{FunctionSource, Module, Source, lower, mentions_of};
use compiler::ir::{Element, ParamId, Reduction};
use compiler::shader::{self, Quirks, Target};
use compiler::{
    Cells, ColorDepth, Container, Features, Format, InputType, MulAdd, Options, Precision, glsl, optimize,
    with_deep_stack,
};
use libfuzzer_sys::fuzz_target;

const EXTENT: f64 = 4.0;

const fn array(element: Element, rank: usize, cells: Cells) -> InputType {
    InputType::Array {
        element,
        rank,
        cells,
        container: if rank == 1 && matches!(element, Element::F32) { Container::Plain } else { Container::Typed },
    }
}

/// An input's name picks its type, so that editing the text explores types too.
fn type_of(name: &str) -> InputType {
    match name.bytes().next() {
        Some(b'n' | b'k' | b's') => InputType::Number,
        Some(b'o') => InputType::Boolean,
        Some(b'm' | b'g') => array(Element::F32, 2, Cells::Numbers),
        Some(b'c') => array(Element::F64, 3, Cells::Numbers),
        Some(b'i' | b'w') => array(Element::I32, 1, Cells::Numbers),
        Some(b'u') => array(Element::U32, 1, Cells::Numbers),
        Some(b'y') => array(Element::U8, 1, Cells::Numbers),
        Some(b't') => array(Element::F32, 2, Cells::Flat),
        Some(b'e') => array(Element::F32, 2, Cells::Vectors),
        Some(b'p') => array(Element::U8, 3, Cells::Pixels { channels: 3 }),
        _ => array(Element::F32, 1, Cells::Numbers),
    }
}

fn added_function(text: &str) -> FunctionSource {
    let name = text.trim_start_matches("function").split('(').next().unwrap_or_default().trim();
    FunctionSource { name: name.into(), text: text.into(), ..FunctionSource::default() }
}

fn compile(choices: u8, text: &str) -> error::Result<()> {
    let [doubles, graphical, caps_loops, sizes_vary, is_es, is_map, checks_bounds, is_converted] =
        std::array::from_fn(|bit| choices >> bit & 1 == 1);
    let mut texts = text.split('\0');
    let kernel = added_function(texts.next().unwrap_or_default());
    let arguments = mentions_of(&kernel, false)?.0.names;
    let sub_kernels = texts.by_ref().take(is_map.into()).map(added_function).collect();
    let functions = texts.map(added_function).collect();
    let module = Module::new(Source { kernel, functions, sub_kernels, ..Default::default() });
    let options = Options {
        precision: if doubles { Precision::Double } else { Precision::Single },
        graphical,
        checks_bounds,
        fast_math: is_es,
        format: Format::named(["Uint8ClampedArray", "Int16Array", "Float64Array"][text.len() % 3])
            .filter(|_| is_converted)
            .unwrap_or_default(),
        reduce: (is_converted && !graphical && text.len().is_multiple_of(2)).then_some(Reduction::Sum),
        finds_index: false,
        reduce_axis: None,
        loop_cap: caps_loops.then_some(100.0),
        constants: ["size", "values", "matrix", "on"].map(String::from).into(),
        color_depth: if is_converted { ColorDepth::Sixteen } else { ColorDepth::Eight },
        round_colors_down: doubles,
    };

    let inputs: Vec<InputType> = arguments.iter().chain(&options.constants).map(|name| type_of(name)).collect();
    let mut params = vec![64.0, 64.0, 1.0, 0.0, 0.0];
    for input in &inputs {
        params.extend(vec![if *input == InputType::Boolean { 1.0 } else { EXTENT }; input.param_count()]);
    }
    let lowered = lower(&module, &options, &inputs, &params)?;
    let fact = |(index, value): (usize, f64)| match ParamId::new(index) {
        param if ParamId::RANDOM_SEED.contains(&param) => Fact::ANY,
        param if sizes_vary && value > 1.0 && !lowered.pinned.contains(&param) => Fact::whole(1.0, 4096.0),
        _ => Fact::exactly(value),
    };
    let facts = params.into_iter().enumerate().map(fact).collect();
    let source = lowered.assuming(facts)?;

    let mul_add = if is_es { MulAdd::Loose } else { MulAdd::Fused };
    let features = Features {
        mul_add,
        float64: doubles || !is_es,
        bounds_library_loops: is_es,
        any_angle: !is_es,
        slow_doubles: is_es,
        fast_math: is_es,
    };
    let program = optimize(&source, options.precision, features)?;
    let quirks = Quirks {
        cuts_loops: is_es,
        leaks_loop_values: is_es,
        folds_zeros: is_es,
        mixes_local_arrays: doubles,
        ..Quirks::NONE
    };
    let target = Target { samplers: 1, quirks, ..Target::FLAWLESS };
    shader::lower(&program, &target).map(|shader| drop(glsl::print(&shader, is_es)))
}

/// libFuzzer's hook aborts at any panic, but the front end turns swc's into syntax errors.
fn let_swc_unwind() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|location| location.file().contains("swc_ecma_parser")) {
            abort(panic);
        }
    }));
}

fuzz_target!(init: let_swc_unwind(), |data: &[u8]| {
    let Some((choices, text)) = data.split_first() else { return };
    if let Err(error) = with_deep_stack(|| compile(*choices, &String::from_utf8_lossy(text))) {
        assert!(!error.message.contains("a bug to report"), "{error}");
    }
});
