//! Objects with fixed fields. One is a list whose items have names, and so aliases as lists do.

use super::Lowering;
use super::members::Key;
use super::places::{List, Shape};
use super::values::Val;
use crate::compiler::ir::Term;
use crate::error::Result;
use std::collections::BTreeMap;
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

impl List<'_> {
    pub fn position_of(&self, name: &str) -> Option<usize> {
        self.fields.as_ref()?.binary_search_by(|field| field[..].cmp(name)).ok()
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn object(&mut self, object: &'a ObjectLit) -> Result<Val<'a>> {
        // Sorted, so that the order in which fields are written is no part of the type.
        let mut fields = BTreeMap::new();
        for property in &object.props {
            match property {
                PropOrSpread::Prop(property) => {
                    let (name, value) = self.field(property)?;
                    fields.insert(name, (value, property.span()));
                }
                PropOrSpread::Spread(spread) => match self.expression(&spread.expr)? {
                    Val::List(ref list) if let Some(names) = &list.fields => {
                        let values = list.items.iter().map(|item| (self.keep(self.peek(item)), spread.span()));
                        fields.extend(names.iter().cloned().zip(values));
                    }
                    _ => return Err(self.unsupported(spread.span(), "`...` of this in an object", "Name each field.")),
                },
            }
        }
        let (names, values): (Vec<String>, _) = fields.into_iter().unzip();
        self.written_list(values, Some(names.into()))
    }

    fn field(&mut self, property: &'a Prop) -> Result<(String, Val<'a>)> {
        let field = match property {
            Prop::Shorthand(name) => Some((&*name.sym, self.read_name(name, true)?)),
            Prop::KeyValue(pair) => match self.property_key(&pair.key)? {
                Key::Name(name) if name != "__proto__" => Some((name, self.expression(&pair.value)?)),
                _ => {
                    return Err(self.unsupported(
                        pair.key.span(),
                        "this name for a field",
                        "Use a plain name, or an array.",
                    ));
                }
            },
            _ => None,
        };
        match field {
            Some((name, value)) if value.shape() != Shape::Fixed => Ok((name.into(), value)),
            _ => Err(self.unsupported(
                property.span(),
                "methods, accessors and functions in objects",
                "Write a function that takes the object as an argument.",
            )),
        }
    }

    /// The position of the field that `key` names.
    pub(super) fn field_index(&self, object: &List<'a>, key: &Key<'a>, span: Span) -> Result<Term<'a>> {
        let Key::Name(name) = key else {
            return Err(self.unsupported(span, "indexing an object", "Name the field, or use an array."));
        };
        object.position_of(name).map(|position| self.b.constant(position as i32)).ok_or_else(|| {
            let problem = format!("`{name}` is not a field of {}", object.describe());
            self.error(span, &problem, "Give the object all of its fields where it is made.")
        })
    }
}
