//! A kernel with the functions that it may call. Each is parsed when it is first needed, so one
//! that is never called cannot fail.

use super::native::NativeSource;
use super::parse::{Parsed, parse};
use crate::error::Result;
use std::sync::OnceLock;

#[derive(Clone, Debug, Default)]
pub struct FunctionSource {
    pub name: String,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct Source {
    pub kernel: String,
    /// Of two with the same name, the later one counts.
    pub functions: Vec<FunctionSource>,
    /// Functions whose last result is an output of the kernel too.
    pub sub_kernels: Vec<FunctionSource>,
    /// JavaScript declarations that all the functions can see.
    pub prelude: String,
    pub natives: Vec<NativeSource>,
    /// GLSL that goes before the native functions.
    pub injected: String,
}

struct Entry {
    source: FunctionSource,
    sub_kernel: Option<usize>,
    parsed: OnceLock<Result<Parsed>>,
}

impl Entry {
    fn new(source: FunctionSource, sub_kernel: Option<usize>) -> Self {
        Entry { source, sub_kernel, parsed: OnceLock::new() }
    }

    fn parsed(&self) -> Result<&Parsed> {
        self.parsed.get_or_init(|| parse(&self.source, self.sub_kernel)).as_ref().map_err(Clone::clone)
    }
}

pub struct Module {
    kernel: Entry,
    prelude: Entry,
    functions: Vec<Entry>,
    pub(super) natives: Vec<NativeSource>,
    injected: String,
}

impl Module {
    pub fn new(source: Source) -> Self {
        let functions = source.functions.into_iter().map(|function| Entry::new(function, None));
        let sub_kernels =
            source.sub_kernels.into_iter().enumerate().map(|(index, function)| Entry::new(function, Some(index)));
        Module {
            kernel: Entry::new(FunctionSource { name: "kernel".into(), text: source.kernel }, None),
            prelude: Entry::new(
                FunctionSource { name: "injected code".into(), text: format!("()=>{{{}\n}}", source.prelude) },
                None,
            ),
            functions: functions.chain(sub_kernels).collect(),
            natives: source.natives,
            injected: source.injected,
        }
    }

    pub fn kernel(&self) -> Result<&Parsed> {
        self.kernel.parsed()
    }

    /// A function whose body is the prelude.
    pub(super) fn prelude(&self) -> Result<&Parsed> {
        self.prelude.parsed()
    }

    pub fn function(&self, name: &str) -> Option<Result<&Parsed>> {
        self.functions.iter().rfind(|entry| entry.source.name == name).map(Entry::parsed)
    }

    pub(super) fn function_names(&self) -> impl Iterator<Item = &str> {
        self.functions.iter().map(|entry| &*entry.source.name)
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

    /// The names of the added functions that `root` calls, directly or not, in order of first mention.
    pub fn reachable(&self, root: &Parsed) -> Result<Vec<String>> {
        let mut found = Vec::new();
        self.collect_callees(root, &mut found).map(|()| found)
    }

    fn collect_callees(&self, caller: &Parsed, found: &mut Vec<String>) -> Result<()> {
        for name in caller.callee_names() {
            let function = self.function(&name).transpose()?;
            if !found.contains(&name) && (function.is_some() || self.natives.iter().any(|native| native.name == name)) {
                found.push(name);
                function.map(|function| self.collect_callees(function, found)).transpose()?;
            }
        }
        Ok(())
    }

    pub(super) fn sub_kernel_count(&self) -> usize {
        self.functions.iter().filter(|entry| entry.sub_kernel.is_some()).count()
    }
}
