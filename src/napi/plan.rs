//! Plans from `lib/run/words.js`, and their outcomes back.

use super::environment::is_ending;
use super::memo::memo_in;
use super::program::{Uniform, program_in};
use super::slots::{self, create_slot, fill};
use super::texture::texture_in;
use super::values::{Bytes, check_apart};
use super::words::{Words, duration, malformed};
use super::{Status, guarded};
use crate::error::{self, Code};
use crate::runtime::{
    Contents, Delivery, Home, InputType, Item, Memory, Outcome, Piece, Plan, Source, Stage, Step, Stop, Wanted, Work,
};
use napi::bindgen_prelude::*;
use napi_derive::napi;

#[napi(object)]
pub struct StageSettings {
    pub program: u32,
    pub uniforms: Vec<Uniform>,
    pub timeout: f64,
}

#[napi(object)]
pub struct PlanSettings {
    pub stages: Vec<StageSettings>,
    /// The names that the words refer to by position.
    pub fields: Vec<String>,
    pub timeout: f64,
    pub threads: bool,
    pub memo: Option<u32>,
}

/// One of `number`, `slot` and neither, for what has gone to the array that was given for it.
#[napi(object, object_from_js = false)]
pub struct PieceInfo<'env> {
    pub field: Option<String>,
    pub width: Option<u32>,
    /// The name of an array's class, and its length.
    pub format: Option<&'static str>,
    pub length: Option<u32>,
    pub number: Option<f64>,
    pub slot: Option<u32>,
    /// The slot lasts as long as this does.
    pub owner: Option<Object<'env>>,
}

#[napi(object, object_from_js = false)]
pub struct Ending<'env> {
    pub pieces: Vec<Vec<PieceInfo<'env>>>,
    pub fallback: Option<String>,
}

/// `borrowed` are the inputs that are read in place, and `results` the arrays of every `Delivery::Read`.
pub fn decode_plan<'a>(
    words: &Bytes,
    settings: PlanSettings,
    borrowed: &'a [Bytes],
    results: Vec<&'a mut [u8]>,
) -> error::Result<Plan<'a>> {
    let (mut words, mut borrowed, mut results) = (Words::of(words)?, borrowed.iter(), results.into_iter());
    let source = |words: &mut Words| {
        let (value, field) = (words.index()?, words.index()?);
        Ok(Source { value, field: settings.fields.get(field).cloned() })
    };
    let given = words.list(|words| {
        let ty = words.input_type()?;
        let params = words.take(ty.param_count())?;
        if !matches!(ty, InputType::Array { .. }) {
            return Ok(Item::given(ty, params, None, None));
        }
        let memory = match words.number()? {
            ..0.0 => Memory::Borrowed(borrowed.next().ok_or_else(malformed)?.as_input()),
            slot => Memory::Texture(texture_in(slot as u32)?),
        };
        let (buffer, start) = (words.number()?, words.index()?);
        Ok(Item::given(ty, params, Some(memory), (buffer >= 0.0).then_some(Home { buffer: buffer as usize, start })))
    })?;
    let steps = words.list(|words| {
        let (stage, rank) = (words.index()?, words.index()?);
        let first_params = words.take(5)?.try_into().map_err(|_| malformed())?;
        Ok(Step { stage, rank, first_params, inputs: words.list(source)? })
    })?;
    let wanted = words.list(|words| {
        let source = source(words)?;
        let delivery = match words.number()? {
            -1.0 => Delivery::Keep,
            -2.0 => Delivery::Copy,
            count => Delivery::Read(results.by_ref().take(count as usize).collect()),
        };
        Ok(Wanted { source, delivery })
    })?;
    let stage = |StageSettings { program, uniforms, timeout }| {
        let uniforms = uniforms.into_iter().map(Into::into).collect();
        let work = match slots::contents(program) {
            slots::Contents::Block(block) => Work::Block(block),
            _ => Work::Kernel(program_in(program)?.kernel.clone()),
        };
        Ok(Stage { work, uniforms, timeout: duration(timeout) })
    };
    let stages = settings.stages.into_iter().map(stage).collect::<error::Result<_>>()?;
    let memo = memo_in(settings.memo);
    Ok(Plan {
        given,
        stages,
        steps,
        wanted,
        memo,
        timeout: duration(settings.timeout),
        may_use_threads: settings.threads,
    })
}

/// Puts each texture in a new slot of `group`.
pub fn ending_of(env: &Env, Outcome { pieces, fallback }: Outcome, group: u32) -> error::Result<Ending<'_>> {
    let describe = |Piece { field, width, array, contents }| {
        let width = width.map(|width| width as u32);
        let (format, length) = array.map(|(format, length)| (format.name(), length as u32)).unzip();
        let mut info = PieceInfo { field, width, format, length, number: None, slot: None, owner: None };
        match contents {
            Contents::Number(number) => info.number = Some(number),
            Contents::Delivered => {}
            Contents::Texture(texture) => {
                let owner = Object::new(env)?;
                let slot = create_slot(env, owner, group, false)?;
                fill(slot, slots::Contents::Texture(texture));
                (info.slot, info.owner) = (Some(slot), Some(owner));
            }
        }
        Ok(info)
    };
    let pieces: Result<_> = pieces.into_iter().map(|fields| fields.into_iter().map(describe).collect()).collect();
    Ok(Ending { pieces: pieces.map_err(|error| Code::Device.error(&*error.reason))?, fallback })
}

/// Runs a plan on this thread. The last `result_count` of `arrays` are for results, and the others are inputs.
#[napi]
pub fn run_plan<'env>(
    env: &'env Env,
    words: Bytes,
    settings: PlanSettings,
    arrays: Vec<Bytes>,
    result_count: u32,
    group: u32,
    is_worker: bool,
) -> Result<Ending<'env>, Status> {
    guarded(|| {
        let (borrowed, results) = arrays.split_at(arrays.len().saturating_sub(result_count as usize));
        check_apart(results, &arrays)?;
        check_apart([&words], results)?;
        // SAFETY: nothing else of the call overlaps them, and the plan ends with the call.
        let results = results.iter().map(|array| unsafe { array.as_exclusive() }).collect::<error::Result<_>>()?;
        let is_abandoned = || is_ending(env);
        let plan = decode_plan(&words, settings, borrowed, results)?;
        ending_of(env, plan.run(&Stop::default(), is_worker.then_some(&is_abandoned))?, group)
    })
}
