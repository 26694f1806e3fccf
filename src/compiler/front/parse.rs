//! Parses one function, in any form that `Function.prototype.toString` gives.

use super::FunctionSource;
use super::diagnostics::site_of;
use super::iterators::iterator_call;
use super::nesting::{MAX_NESTING, ShallowLexer, depth_of};
use super::toolchains::seems_compiled_down;
use crate::compiler::ir::Site;
use crate::error::{Code, Result};
use rustc_hash::FxHashSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use swc_common::{BytePos, Span, Spanned};
use swc_ecma_ast::*;
use swc_ecma_parser::unstable::Token;
use swc_ecma_parser::{Lexer, Parser, StringInput, Syntax};
use swc_ecma_visit::{Visit, VisitWith};

const MAX_SOURCE_BYTES: usize = 1 << 20;
/// The position of the text's first byte. swc reserves 0, and a method gets a brace before it.
pub const FIRST_POSITION: u32 = 2;

pub struct Parsed {
    pub(super) start: Site,
    pub(super) sub_kernel: Option<usize>,
    /// Names that are given a value more than once, in any scope.
    pub(super) reassigned: FxHashSet<String>,
    /// Whether it mentions `arguments`, as default parameters do once they are compiled to ES5.
    pub(super) reads_arguments: bool,
    pub(super) iterator_calls: FxHashSet<Span>,
    pub(super) seems_compiled_down: bool,
    expr: Expr,
}

pub(super) enum Body<'a> {
    Statements(&'a [Stmt]),
    Expression(&'a Expr),
}

/// What all the ways to write a function have in common.
pub(super) struct Callable<'a> {
    pub params: Vec<&'a Pat>,
    pub body: Body<'a>,
    pub span: Span,
    pub is_arrow: bool,
    pub is_plain: bool,
}

/// Whether `stmt` has a `return` of the function that it is in.
fn may_return(stmt: &Stmt) -> bool {
    matches!(stmt, Stmt::Return(_)) || nested_statements(stmt).into_iter().any(may_return)
}

/// The statements directly in `stmt`, outside nested functions.
pub(super) fn nested_statements(stmt: &Stmt) -> Vec<&Stmt> {
    match stmt {
        Stmt::Block(block) => block.stmts.iter().collect(),
        Stmt::Try(attempt) => attempt.block.stmts.iter().collect(),
        Stmt::If(branch) => [&*branch.cons].into_iter().chain(branch.alt.as_deref()).collect(),
        Stmt::Switch(switch) => switch.cases.iter().flat_map(|case| &case.cons).collect(),
        Stmt::For(ForStmt { body, .. })
        | Stmt::ForOf(ForOfStmt { body, .. })
        | Stmt::While(WhileStmt { body, .. })
        | Stmt::DoWhile(DoWhileStmt { body, .. })
        | Stmt::Labeled(LabeledStmt { body, .. }) => vec![body],
        _ => Vec::new(),
    }
}

impl<'a> Callable<'a> {
    pub fn returns_early(&self) -> bool {
        match self.body {
            Body::Expression(_) => false,
            Body::Statements([earlier @ .., Stmt::Return(_)] | earlier) => earlier.iter().any(may_return),
        }
    }

    pub fn of_function(function: &'a Function) -> Self {
        Callable {
            params: function.params.iter().map(|param| &param.pat).collect(),
            body: Body::Statements(function.body.as_ref().map_or(&[], |body| &body.stmts)),
            span: function.span,
            is_arrow: false,
            is_plain: !function.is_async && !function.is_generator,
        }
    }

    pub fn of_expr(expr: &'a Expr) -> Option<Self> {
        match expr.unwrap_parens() {
            Expr::Fn(function) => Some(Callable::of_function(&function.function)),
            Expr::Arrow(arrow) => Some(Callable {
                params: arrow.params.iter().collect(),
                body: match &*arrow.body {
                    ArrowFunctionBody::FunctionBody(body) => Body::Statements(&body.stmts),
                    ArrowFunctionBody::Expr(expr) => Body::Expression(expr),
                },
                span: arrow.span,
                is_arrow: true,
                is_plain: !arrow.is_async,
            }),
            _ => None,
        }
    }
}

impl Parsed {
    pub(super) fn expr(&self) -> &Expr {
        &self.expr
    }

    pub(super) fn callable(&self) -> Callable<'_> {
        Callable::of_expr(&self.expr).expect("only functions are kept")
    }

    pub fn argument_names(&self) -> Vec<String> {
        let name = |(index, pat): (usize, &&Pat)| {
            let pat = pat.as_assign().map_or(*pat, |default| &default.left);
            pat.as_ident().map_or_else(|| format!("#{}", index + 1), |ident| ident.sym.to_string())
        };
        self.callable().params.iter().enumerate().map(name).collect()
    }

    /// The last name in each callee, as in `f()` and `(0, module.f)()`.
    pub(super) fn callee_names(&self) -> Vec<String> {
        struct Callees(Vec<String>);

        impl Visit for Callees {
            fn visit_callee(&mut self, callee: &Callee) {
                self.0.extend(match callee.as_expr().map(|callee| callee.unwrap_seqs_and_parens()) {
                    Some(Expr::Ident(name)) => Some(name.sym.to_string()),
                    Some(Expr::Member(member)) if !member.obj.is_ident_ref_to("Math") => {
                        member.prop.as_ident().map(|name| name.sym.to_string())
                    }
                    _ => None,
                });
                callee.visit_children_with(self);
            }
        }

        let mut callees = Callees(Vec::new());
        self.expr.visit_with(&mut callees);
        callees.0
    }

    /// The arguments after these have default values.
    pub fn required_arguments(&self) -> usize {
        self.callable().params.iter().rposition(|pat| !pat.is_assign() && !pat.is_rest()).map_or(0, |last| last + 1)
    }

    /// Whether it can reach arguments that it has no names for.
    pub fn takes_more(&self) -> bool {
        self.reads_arguments || self.callable().params.last().is_some_and(|pat| pat.is_rest())
    }
}

pub fn parse(source: &FunctionSource, sub_kernel: Option<usize>) -> Result<Parsed> {
    let FunctionSource { name, text } = source;
    if text.len() > MAX_SOURCE_BYTES {
        return Err(Code::Limit
            .error(format!("the source of {name} has {} bytes; the limit is 1 MiB ({MAX_SOURCE_BYTES})", text.len())));
    }
    let start = Site { function: name[..].into(), text: text[..].into(), offset: 0, array: String::new() };
    let too_deep = |depth: &str| {
        Code::Limit
            .error(format!("the code of {name} is nested {depth} levels deep; the limit on nesting is {MAX_NESTING}"))
    };
    let expr = match parse_expression(text, FIRST_POSITION) {
        Ok(expr) => Ok(expr),
        Err(Failure::Syntax(first, message)) => match parse_expression(&format!("{{{text}\n}}"), FIRST_POSITION - 1) {
            Ok(object) => only_method(object).ok_or(Failure::Syntax(first, message)),
            Err(Failure::Syntax(second, _)) if second.lo <= first.lo => Err(Failure::Syntax(first, message)),
            Err(failure) => Err(failure),
        },
        Err(failure) => Err(failure),
    };
    let expr = expr.map_err(|failure| match failure {
        Failure::TooDeep => too_deep("hundreds or thousands of"),
        Failure::Syntax(span, message) => Code::Compile.error(format!(
            "syntax error: {message}\n{}\nPass the source of one JavaScript function.",
            site_of(&start, span)
        )),
    })?;
    let depth = depth_of(&expr);
    if depth > MAX_NESTING {
        return Err(too_deep(&format!("at least {depth}")));
    }
    if Callable::of_expr(&expr).is_none() {
        let place = site_of(&start, expr.span());
        return Err(Code::Compile
            .error(format!("source not a function string\n{place}\nPass the source of one JavaScript function.")));
    }
    let mut names = Names::default();
    expr.visit_with(&mut names);
    let Names { reassigned, reads_arguments, iterator_calls, .. } = names;
    Ok(Parsed {
        start,
        sub_kernel,
        reassigned,
        reads_arguments,
        iterator_calls,
        seems_compiled_down: seems_compiled_down(text),
        expr,
    })
}

enum Failure {
    TooDeep,
    Syntax(Span, String),
}

fn parse_expression(text: &str, start: u32) -> std::result::Result<Expr, Failure> {
    let input = StringInput::new(text, BytePos(start), BytePos(start + text.len() as u32));
    let lexer = ShallowLexer::new(Lexer::new(Syntax::default(), EsVersion::latest(), input, None));
    let overflowed = lexer.overflowed.clone();
    let mut parser = Parser::new_from(lexer);
    // swc panics on a few texts that are not JavaScript, such as a broken escape in a nested template.
    let outcome = catch_unwind(AssertUnwindSafe(|| parser.parse_expr()));
    if overflowed.get() {
        return Err(Failure::TooDeep);
    }
    let outcome = outcome.map_err(|_| Failure::Syntax(parser.input().cur_span(), "unexpected text".into()))?;
    let expr = parser
        .take_errors()
        .into_iter()
        .next()
        .map_or(outcome, Err)
        .map_err(|error| Failure::Syntax(error.span(), error.kind().msg().into()))?;
    while parser.input().cur() == Token::Semi {
        parser.bump();
    }
    match parser.input().cur() {
        Token::Eof => Ok(*expr),
        _ => Err(Failure::Syntax(parser.input().cur_span(), "unexpected text".into())),
    }
}

fn only_method(object: Expr) -> Option<Expr> {
    let [property] = <[PropOrSpread; 1]>::try_from(object.object()?.props).ok()?;
    Some(FnExpr { ident: None, function: property.prop()?.method()?.function }.into())
}

#[derive(Default)]
struct Names {
    reassigned: FxHashSet<String>,
    /// `var` may declare a name again, be it that of another `var` or of a parameter.
    declared: FxHashSet<String>,
    reads_arguments: bool,
    iterator_calls: FxHashSet<Span>,
    in_target: bool,
    in_lexical_declaration: bool,
}

impl Visit for Names {
    fn visit_ident(&mut self, ident: &Ident) {
        self.reads_arguments |= ident.sym == "arguments";
    }

    fn visit_stmts(&mut self, stmts: &[Stmt]) {
        self.iterator_calls.extend(stmts.windows(2).filter_map(|pair| iterator_call(Some(&pair[0]), &pair[1])));
        stmts.visit_children_with(self);
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.iterator_calls.extend(iterator_call(None, stmt));
        stmt.visit_children_with(self);
    }

    fn visit_binding_ident(&mut self, ident: &BindingIdent) {
        if self.in_target || (!self.in_lexical_declaration && !self.declared.insert(ident.sym.to_string())) {
            self.reassigned.insert(ident.sym.to_string());
        }
    }

    fn visit_assign_target(&mut self, target: &AssignTarget) {
        let outer = std::mem::replace(&mut self.in_target, true);
        if let AssignTarget::Simple(SimpleAssignTarget::Paren(paren)) = target {
            self.reassigned.extend(paren.expr.unwrap_parens().as_ident().map(|ident| ident.sym.to_string()));
        }
        target.visit_children_with(self);
        self.in_target = outer;
    }

    fn visit_for_head(&mut self, head: &ForHead) {
        let outer = std::mem::replace(&mut self.in_target, head.is_pat());
        head.visit_children_with(self);
        self.in_target = outer;
    }

    fn visit_update_expr(&mut self, update: &UpdateExpr) {
        self.reassigned.extend(update.arg.unwrap_parens().as_ident().map(|ident| ident.sym.to_string()));
        update.visit_children_with(self);
    }

    fn visit_var_decl(&mut self, declaration: &VarDecl) {
        for declarator in &declaration.decls {
            self.in_lexical_declaration = declaration.kind != VarDeclKind::Var;
            declarator.name.visit_with(self);
            self.in_lexical_declaration = false;
            declarator.init.visit_with(self);
        }
    }
}
