//! What a kernel may use, as far as its syntax tells before any argument is known.
//!
//! A caller must know which constants to read before it can ask for a program, so this errs on the
//! side of too much. Comments, parts of longer names and functions that nothing mentions do not count.

use super::Module;
use super::parse::Parsed;
use crate::error::Result;
use std::collections::BTreeSet;
use swc_ecma_ast::*;
use swc_ecma_visit::{Visit, VisitWith};

pub struct Usage {
    /// The names that it may read from `this.constants`.
    pub constants: Vec<String>,
    pub uses_atomics: bool,
    /// Without an object literal, no result can have fields.
    pub makes_objects: bool,
}

#[derive(Default)]
struct Mentions {
    variables: BTreeSet<String>,
    /// Each `name` in `this.constants.name`.
    constants: BTreeSet<String>,
    /// The names of all other properties, and the strings that could be one.
    properties: BTreeSet<String>,
    makes_objects: bool,
}

impl Visit for Mentions {
    fn visit_ident(&mut self, name: &Ident) {
        self.variables.insert(name.sym.to_string());
    }

    fn visit_ident_name(&mut self, name: &IdentName) {
        self.properties.insert(name.sym.to_string());
    }

    fn visit_str(&mut self, text: &Str) {
        self.properties.extend(text.value.as_str().map(String::from));
    }

    fn visit_assign_pat_prop(&mut self, shorthand: &AssignPatProp) {
        self.properties.insert(shorthand.key.sym.to_string());
        shorthand.visit_children_with(self);
    }

    fn visit_object_lit(&mut self, object: &ObjectLit) {
        self.makes_objects = true;
        object.visit_children_with(self);
    }

    fn visit_member_expr(&mut self, member: &MemberExpr) {
        match (&*member.obj, &member.prop) {
            (Expr::Member(owner), MemberProp::Ident(name))
                if owner.obj.is_this() && owner.prop.is_ident_with("constants") =>
            {
                self.constants.insert(name.sym.to_string());
            }
            _ => member.visit_children_with(self),
        }
    }
}

impl Module {
    pub fn usage(&self) -> Result<Usage> {
        let mut mentions = Mentions::default();
        let mut unread: Vec<&Parsed> = vec![self.kernel()?];
        // Text that does not parse is an error only once the kernel runs it.
        unread.extend(self.prelude().ok());
        let mut unmentioned: BTreeSet<&str> = self.function_names().collect();
        while let Some(function) = unread.pop() {
            function.expr().visit_with(&mut mentions);
            // Bundlers turn a call of `helper` into one of `module.helper`.
            let is_mentioned = |name: &&str| mentions.variables.contains(*name) || mentions.properties.contains(*name);
            for name in unmentioned.extract_if(.., is_mentioned) {
                unread.extend(self.function(name).and_then(Result::ok));
            }
        }
        let Mentions { variables, mut constants, properties, makes_objects } = mentions;
        // After `const all = this.constants`, any `something.name` may read a constant.
        if properties.contains("constants") {
            constants.extend(properties);
        }
        Ok(Usage { constants: Vec::from_iter(constants), uses_atomics: variables.contains("Atomics"), makes_objects })
    }
}
