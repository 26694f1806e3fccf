//! `checkBounds`: an index out of range ends the call, and leaves a record for the message.

use super::Lowering;
use crate::compiler::ir::{AtomicOp, Buffer, BufferKind, Element, Site, Term, Trap};
use swc_common::Spanned;
use swc_ecma_ast::{Expr, MemberProp};

/// The nearest name in `a`, `a[i]` or `this.constants.a`.
fn name_of(array: &Expr) -> &str {
    match array.unwrap_parens() {
        Expr::Ident(name) => &name.sym,
        Expr::Member(member) if let MemberProp::Ident(name) = &member.prop => &name.sym,
        Expr::Member(member) => name_of(&member.obj),
        _ => "the array",
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn declare_fault(&self) {
        if self.options.checks_bounds {
            let fault = Buffer::flat("fault", Element::I32, 4, BufferKind::Shared);
            self.b.edit_interface(|interface| interface.fault = Some(interface.add_buffer(fault)));
        }
    }

    /// The checks that follow are about `array`.
    pub(super) fn note_access(&mut self, array: &'a Expr) {
        self.access = (name_of(array), array.span());
    }

    pub(super) fn check_index(&self, array: &str, index: Term<'a>, length: Term<'a>) {
        let (b, Some(fault)) = (self.b, self.b.interface().fault) else { return };
        b.when(!index.below(length), || {
            let site = self.add_site(Site { array: array.into(), ..self.excerpt(self.access.1) });
            let zero = b.constant(0);
            let is_first = b.atomic(AtomicOp::CompareExchange, fault, [zero, b.constant(site as i32 + 1), zero]).eq(0);
            for (position, word) in (1..).zip([index, length, self.cell_number()]) {
                b.atomic(AtomicOp::Exchange, fault, [is_first.select(b.constant(position), -1), word, zero]);
            }
            b.trap(Trap::Bounds, zero);
        });
    }
}
