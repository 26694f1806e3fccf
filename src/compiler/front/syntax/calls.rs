//! Calls and `new`.

use super::{Lowering, Role};
use crate::compiler::front::untyped::{Access, Call, CallForm, Inst, Item, Key, Property, Reg, Writing};
use swc_common::{Span, Spanned};
use swc_ecma_ast::*;

/// The `n` and the `v` of `new Array(n).fill(v)`.
fn filled_array(call: &CallExpr) -> Option<[&Expr; 2]> {
    let fill = call.callee.as_expr()?.as_member().filter(|member| member.prop.is_ident_with("fill"))?;
    let (class, lengths) = match fill.obj.unwrap_parens() {
        Expr::New(new) => (&new.callee, new.args.as_ref()?),
        Expr::Call(call) => (call.callee.as_expr()?, &call.args),
        _ => return None,
    };
    match (&lengths[..], &call.args[..]) {
        ([ExprOrSpread { spread: None, expr: length }], [ExprOrSpread { spread: None, expr: filler }]) => {
            class.is_ident_ref_to("Array").then_some([length, filler])
        }
        _ => None,
    }
}

impl Lowering {
    pub(super) fn arguments(&mut self, arguments: &[ExprOrSpread], span: Span) -> Vec<Item> {
        self.items(arguments.iter().map(Some), span)
    }

    pub(super) fn call_library(&mut self, name: &'static str, arguments: &[Reg], span: Span) -> Reg {
        let (callee, arguments) =
            (self.add(Inst::Library(name), span), arguments.iter().map(|arg| Item::from(*arg)).collect());
        self.add(Inst::Call(Call { callee, this: None, arguments, form: CallForm::Plain }), span)
    }

    pub(super) fn call(&mut self, call: &CallExpr) -> Reg {
        let span = call.span;
        let callee = match &call.callee {
            Callee::Expr(callee) => callee.unwrap_parens(),
            Callee::Super(_) => {
                let arguments = self.arguments(&call.args, span);
                return self.super_call(arguments, span);
            }
            Callee::Import(_) => return self.unsupported(span, "`import`", "Import it outside the kernel."),
        };
        if let Some(result) = self.helper_call(callee, call) {
            return result;
        }
        // An array that is filled as it is made never has holes, which would cost a tag for each element.
        if let Some(operands) = filled_array(call).filter(|_| self.is_outer("Array")) {
            let operands = operands.map(|operand| self.expression(operand));
            return self.call_library("filled", &operands, span);
        }
        let last = callee.unwrap_seqs_and_parens();
        let named = last
            .as_member()
            .filter(|member| !member.obj.is_ident_ref_to("Math"))
            .and_then(|member| member.prop.as_ident());
        self.mentions.callees.extend(
            last.as_ident().map(|name| &name.sym).or(named.map(|name| &name.sym)).map(|name| name.as_str().into()),
        );

        let (function, owner) = match callee {
            Expr::Ident(name) if self.role == Role::Library && matches!(&*name.sym, "$call" | "$put") => {
                return self.library_form(&name.sym, call);
            }
            Expr::Ident(name) => (self.read_callee_name(name), None),
            Expr::Member(member) => self.method(member),
            Expr::SuperProp(property) => {
                let (callee, this) = (self.super_property(property), Some(self.this(span)));
                let arguments = self.arguments(&call.args, span);
                return self.invoke(Call { callee, this, arguments, form: CallForm::Plain }, span);
            }
            other => (self.expression(other), None),
        };
        self.call_value(function, owner, &call.args, span)
    }

    /// Gives the function, and where it was read from.
    pub(super) fn method(&mut self, member: &MemberExpr) -> (Reg, Option<Access>) {
        let object = self.object_of(member, 0);
        let access = self.access(object, member);
        (self.get(access.clone(), member.prop.span()), Some(access))
    }

    pub(super) fn call_value(
        &mut self,
        callee: Reg,
        owner: Option<Access>,
        arguments: &[ExprOrSpread],
        span: Span,
    ) -> Reg {
        let arguments = self.arguments(arguments, span);
        let form = match &owner {
            Some(Access { property: Property::Fixed(Key::Field(name)), .. }) => CallForm::Method(name.clone()),
            _ => CallForm::Plain,
        };
        self.invoke(Call { callee, this: owner.map(|owner| owner.object), arguments, form }, span)
    }

    /// `Math.max(...row)` and `list.push(...row)` take any number of arguments, one at a time.
    fn invoke(&mut self, call: Call, span: Span) -> Reg {
        self.with_spreads(&call.arguments, Some(call.callee), span, |this, needs_loop| {
            if !needs_loop {
                return this.add(Inst::Call(call.clone()), span);
            }
            let receiver = call.this.unwrap_or(call.callee);
            let start = this.call_library("beforeArguments", &[call.callee, receiver], span);
            call.arguments.iter().fold(start, |result, argument| {
                let step = if argument.is_spread { "withArguments" } else { "withArgument" };
                this.call_library(step, &[call.callee, receiver, result, argument.value], span)
            })
        })
    }

    /// `library.js` says what these two mean.
    fn library_form(&mut self, name: &str, call: &CallExpr) -> Reg {
        let mut arguments = self.arguments(&call.args, call.span);
        let [first, second] = [arguments.remove(0).value, arguments.remove(0).value];
        if name == "$call" {
            return self
                .invoke(Call { callee: first, this: Some(second), arguments, form: CallForm::Plain }, call.span);
        }
        let access = Access { object: first, property: Property::Computed(second), about: "the array".into() };
        self.add(Inst::Set { access, value: arguments[0].value, writing: Writing::Updates }, call.span)
    }

    pub(super) fn construct(&mut self, new: &NewExpr) -> Reg {
        let is_array =
            new.callee.as_ident().is_some_and(|name| name.sym.ends_with("Array") && self.is_outer(&name.sym));
        self.mentions.makes_objects |= !is_array;
        let callee = self.expression(&new.callee);
        let arguments = self.arguments(new.args.as_deref().unwrap_or_default(), new.span);
        self.add(Inst::New(Call { callee, this: None, arguments, form: CallForm::Plain }), new.span)
    }
}
