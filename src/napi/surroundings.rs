//! What `lib/data/structure.js` says of objects, strings and functions. `compiler/front/given.rs` explains it.

use super::module::NamedSource;
use crate::runtime::{self, Format, Given, GivenObject, Key};
use napi_derive::napi;

/// Each kind has only some of these.
#[napi(object)]
pub struct Node {
    pub kind: String,
    pub label: String,
    pub is_in_rows: bool,
    pub is_outer: bool,
    /// Other nodes, inputs and columns, in the order of `Given`'s fields. One that is not there is -1.
    pub links: Vec<i32>,
    pub name: Option<String>,
    pub fields: Option<Vec<(String, u32)>>,
    pub setters: Option<Vec<(String, u32)>>,
    pub is_whole: Option<bool>,
}

#[napi(object)]
pub struct Surroundings {
    pub nodes: Vec<Node>,
    pub replaced: Vec<(u32, u32)>,
    pub extra_inputs: u32,
    pub functions: Vec<NamedSource>,
    pub texts: Vec<String>,
}

impl From<Node> for runtime::Node {
    fn from(Node { kind, label, is_in_rows, is_outer, links, name, fields, setters, is_whole }: Node) -> Self {
        let optional = |position: usize| usize::try_from(*links.get(position)?).ok();
        let link = |position: usize| optional(position).unwrap_or(0);
        let keyed = |list: Option<Vec<(String, u32)>>, key: fn(_) -> Key| {
            list.into_iter().flatten().map(move |(name, id)| (key(name.into()), id as usize))
        };
        let name = name.unwrap_or_default();
        let given = match &*kind {
            "undefined" => Given::Undefined,
            "null" => Given::Null,
            "input" => Given::Input(link(0)),
            "numbers" | "booleans" => {
                Given::Column { input: link(0), column: link(1), holds_booleans: kind == "booleans" }
            }
            "text" => Given::Text(link(0)),
            "object" | "getter" => Given::Object(GivenObject {
                fields: keyed(fields, Key::Field).chain(keyed(setters, Key::Setter)).collect(),
                is_whole: is_whole.unwrap_or(false),
                prototype: optional(0),
                function: optional(1),
                is_getter: kind == "getter",
                identity: optional(2),
            }),
            "list" => Given::List { start: optional(0), length: link(1), item: link(2), format: Format::named(&name) },
            "reference" => Given::Reference { row: link(0), item: link(1) },
            "either" => Given::Either { selector: link(0), options: (1..links.len()).map(link).collect() },
            "builtin" => Given::Builtin(name.into()),
            "added" => Given::Added(name.into()),
            _ => Given::Unusable(name),
        };
        runtime::Node { given, label, is_in_rows, is_outer }
    }
}

impl From<Surroundings> for runtime::Surroundings {
    fn from(Surroundings { nodes, replaced, extra_inputs, functions, texts }: Surroundings) -> Self {
        runtime::Surroundings {
            nodes: nodes.into_iter().map(Into::into).collect(),
            replaced: replaced.into_iter().map(|(input, node)| (input as usize, node as usize)).collect(),
            extra_inputs: extra_inputs as usize,
            functions: functions.into_iter().map(Into::into).collect(),
            texts: texts.into_iter().map(Into::into).collect(),
        }
    }
}
