//! The functions of `library.js`, each of which is lowered when a kernel first needs it.

use super::FunctionSource;
use super::module::{Entry, UnitId};
use super::syntax::Role;
use std::sync::LazyLock;

static ENTRIES: LazyLock<Vec<Entry>> = LazyLock::new(|| {
    let entry = |text: &str| {
        let name = text.split('(').next().unwrap_or_default().into();
        Entry::new(
            FunctionSource { name, text: format!("function {text}"), ..FunctionSource::default() },
            Role::Library,
        )
    };
    include_str!("library.js").split("\nfunction ").skip(1).map(entry).collect()
});

pub fn entry(index: usize) -> &'static Entry {
    &ENTRIES[index]
}

pub fn find(name: &str) -> Option<UnitId> {
    ENTRIES.iter().position(|entry| entry.source.name == name).map(UnitId::Library)
}

/// The method `name` of `owner`, which is written `owner_name`.
pub fn method(owner: &str, name: &str) -> Option<UnitId> {
    find(&format!("{owner}_{name}"))
}
