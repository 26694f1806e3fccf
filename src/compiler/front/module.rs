//! A kernel with the functions that it may call. Each is lowered when it is first needed, so one
//! that is never called cannot fail.

use super::given::{GivenId, Surroundings};
use super::library;
use super::native::NativeSource;
use super::syntax::{self, Role};
use super::untyped::{Mentions, Name, Parameters, Unit};
use crate::error::Result;
use std::sync::OnceLock;

#[derive(Clone, Debug, Default)]
pub struct FunctionSource {
    pub name: String,
    pub text: String,
    /// As in `Site`.
    pub origin: u32,
    /// Its outer names.
    pub scope: Vec<(Name, GivenId)>,
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub kernel: FunctionSource,
    /// Of two with the same name, the later one counts.
    pub functions: Vec<FunctionSource>,
    /// Functions whose last result is an output of the kernel too.
    pub sub_kernels: Vec<FunctionSource>,
    /// JavaScript declarations that all the functions can see.
    pub prelude: String,
    pub natives: Vec<NativeSource>,
    /// GLSL that goes before the native functions.
    pub injected: String,
    pub surroundings: Surroundings,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum UnitId {
    Kernel,
    Prelude,
    Added(usize),
    SubKernel(usize),
    /// One of `Surroundings::functions`.
    Outer(usize),
    Library(usize),
}

/// A text, and what it has been lowered to.
pub struct Entry {
    pub source: FunctionSource,
    role: Role,
    unit: OnceLock<Result<Unit>>,
}

impl Entry {
    pub fn new(source: FunctionSource, role: Role) -> Self {
        Entry { source, role, unit: OnceLock::new() }
    }

    pub fn unit(&self) -> Result<&Unit> {
        self.unit.get_or_init(|| syntax::lower(&self.source, self.role)).as_ref().map_err(Clone::clone)
    }
}

fn prelude_source(declarations: &str) -> FunctionSource {
    FunctionSource {
        name: "injected code".into(),
        text: format!("()=>{{{declarations}\n}}"),
        ..FunctionSource::default()
    }
}

/// What can be said of a function, or of the prelude's declarations, before any argument is known.
pub fn mentions_of(source: &FunctionSource, is_prelude: bool) -> Result<(Parameters, Mentions, Vec<Name>)> {
    let unit = match is_prelude {
        true => syntax::lower(&prelude_source(&source.text), Role::Prelude)?,
        false => syntax::lower(source, Role::User)?,
    };
    Ok((unit.parameters, unit.mentions, Vec::from_iter(unit.exports)))
}

pub struct Module {
    kernel: Entry,
    prelude: Option<Entry>,
    added: Vec<Entry>,
    sub_kernels: Vec<Entry>,
    outer: Vec<Entry>,
    pub(super) natives: Vec<NativeSource>,
    injected: String,
    pub surroundings: Surroundings,
}

impl Module {
    pub fn new(mut source: Source) -> Self {
        let entries =
            |sources: Vec<FunctionSource>| sources.into_iter().map(|source| Entry::new(source, Role::User)).collect();
        Module {
            kernel: Entry::new(FunctionSource { name: "kernel".into(), ..source.kernel }, Role::User),
            prelude: (!source.prelude.is_empty()).then(|| Entry::new(prelude_source(&source.prelude), Role::Prelude)),
            added: entries(source.functions),
            sub_kernels: entries(source.sub_kernels),
            outer: entries(std::mem::take(&mut source.surroundings.functions)),
            natives: source.natives,
            injected: source.injected,
            surroundings: source.surroundings,
        }
    }

    pub(super) fn entry(&self, id: UnitId) -> &Entry {
        match id {
            UnitId::Kernel => &self.kernel,
            UnitId::Prelude => self.prelude.as_ref().expect("only a prelude that there is can run"),
            UnitId::Added(index) => &self.added[index],
            UnitId::SubKernel(index) => &self.sub_kernels[index],
            UnitId::Outer(index) => &self.outer[index],
            UnitId::Library(index) => library::entry(index),
        }
    }

    pub(super) fn prelude(&self) -> Option<&Entry> {
        self.prelude.as_ref()
    }

    /// The sub-kernel or the added function of this name.
    pub(super) fn added(&self, name: &str) -> Option<UnitId> {
        let position = |entries: &[Entry]| entries.iter().rposition(|entry| entry.source.name == name);
        position(&self.sub_kernels).map(UnitId::SubKernel).or_else(|| position(&self.added).map(UnitId::Added))
    }

    pub(super) fn sub_kernel_count(&self) -> usize {
        self.sub_kernels.len()
    }

    /// The injected code with the native functions that `called` needs, directly or through each other.
    pub(super) fn native_code(&self, called: &[&str]) -> String {
        let mut needed: Vec<&NativeSource> = Vec::new();
        for native in self.natives.iter().rev() {
            let is_used =
                called.contains(&&*native.name) || needed.iter().any(|later| later.text.contains(&native.name));
            if is_used && needed.iter().all(|later| later.name != native.name) {
                needed.push(native);
            }
        }
        [&*self.injected]
            .into_iter()
            .chain(needed.iter().rev().map(|native| &*native.text))
            .collect::<Vec<_>>()
            .join("\n")
    }
}
