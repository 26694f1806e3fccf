//! Refuses deep nesting. swc recurses without a limit, and a stack overflow cannot be caught.

use crate::compiler::stack::remaining_stack;
use std::cell::Cell;
use std::rc::Rc;
use swc_common::{BytePos, Span};
use swc_ecma_ast::{BinExpr, EsVersion, Expr, Pat, Stmt};
use swc_ecma_parser::error::Error;
use swc_ecma_parser::input::Tokens;
use swc_ecma_parser::unstable::{Token, TokenAndSpan, TokenFlags, TokenValue};
use swc_ecma_parser::{Context, Lexer, SyntaxFlags};
use swc_ecma_visit::{Visit, VisitWith};

pub const MAX_NESTING: usize = 256;

/// More than `MAX_NESTING` levels take. Much more would let swc's quadratic checks run for seconds.
const PARSER_STACK: usize = if cfg!(debug_assertions) { 32 << 20 } else { 4 << 20 };

/// A lexer that reports the end of the input once the parser has gone too deep.
#[derive(Clone)]
pub struct ShallowLexer<'a> {
    lexer: Lexer<'a>,
    stack_floor: usize,
    chains: Chains,
    pub overflowed: Rc<Cell<bool>>,
}

/// Chains of `else if` and of labels, on which swc spends quadratic time and little stack.
#[derive(Clone, Default)]
struct Chains {
    /// For each `if` that may yet get an `else`, its place in its chain. `None` marks an open brace.
    ifs: Vec<Option<usize>>,
    /// The place of an `if` that would come now.
    next_if: usize,
    /// Tokens since the last two in a row that were not colons.
    labels: usize,
    was_colon: bool,
}

impl Chains {
    /// Gives the length of the chain that `token` is in.
    fn follow(&mut self, token: Token) -> usize {
        let place = std::mem::take(&mut self.next_if);
        match token {
            Token::If => self.ifs.push(Some(place)),
            Token::Else => self.next_if = self.ifs.pop_if(|last| last.is_some()).flatten().map_or(0, |place| place + 1),
            Token::LBrace => self.ifs.push(None),
            Token::RBrace => while let Some(Some(_)) = self.ifs.pop() {},
            _ => {}
        }
        let is_colon = token == Token::Colon;
        self.labels = if std::mem::replace(&mut self.was_colon, is_colon) || is_colon { self.labels + 1 } else { 0 };
        place.max(self.labels / 2)
    }
}

impl<'a> ShallowLexer<'a> {
    pub fn new(lexer: Lexer<'a>) -> Self {
        let stack_floor = remaining_stack().unwrap_or(0).saturating_sub(PARSER_STACK);
        ShallowLexer { lexer, stack_floor, chains: Chains::default(), overflowed: Rc::default() }
    }
}

macro_rules! forward {
    ($(fn $name:ident($($receiver:tt)*) ($($arg:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        $(fn $name(self: $($receiver)* Self, $($arg: $type),*) $(-> $result)? {
            Tokens::$name($($receiver)* self.lexer, $($arg),*)
        })*
    };
}

impl<'a> Tokens for ShallowLexer<'a> {
    type Checkpoint = <Lexer<'a> as Tokens>::Checkpoint;

    fn next_token(&mut self) -> TokenAndSpan {
        if self.overflowed.get() || remaining_stack().is_some_and(|left| left < self.stack_floor) {
            self.overflowed.set(true);
            return TokenAndSpan::new(Token::Eof, Span::new(self.end_pos(), self.end_pos()), false);
        }
        let next = self.lexer.next_token();
        self.overflowed.set(self.chains.follow(next.token) > 4 * MAX_NESTING);
        next
    }

    forward! {
        fn set_ctx(&mut) (ctx: Context);
        fn ctx(&) () -> Context;
        fn ctx_mut(&mut) () -> &mut Context;
        fn syntax(&) () -> SyntaxFlags;
        fn target(&) () -> EsVersion;
        fn checkpoint_save(&) () -> Self::Checkpoint;
        fn checkpoint_load(&mut) (checkpoint: Self::Checkpoint);
        fn read_string(&) (span: Span) -> &str;
        fn start_pos(&) () -> BytePos;
        fn end_pos(&) () -> BytePos;
        fn set_expr_allowed(&mut) (allow: bool);
        fn set_next_regexp(&mut) (start: Option<BytePos>);
        fn add_error(&mut) (error: Error);
        fn add_module_mode_error(&mut) (error: Error);
        fn take_errors(&mut) () -> Vec<Error>;
        fn has_errors(&) () -> bool;
        fn diagnostic_checkpoint_save(&) () -> (usize, usize);
        fn diagnostic_checkpoint_load(&mut) (checkpoint: (usize, usize));
        fn take_script_module_errors(&mut) () -> Vec<Error>;
        fn update_token_flags(&mut) (update: impl FnOnce(&mut TokenFlags));
        fn token_flags(&) () -> TokenFlags;
        fn clone_token_value(&) () -> Option<TokenValue>;
        fn take_token_value(&mut) () -> Option<TokenValue>;
        fn get_token_value(&) () -> Option<&TokenValue>;
        fn set_token_value(&mut) (value: Option<TokenValue>);
        fn first_token(&mut) () -> TokenAndSpan;
        fn scan_jsx_token(&mut) () -> TokenAndSpan;
        fn scan_jsx_open_el_terminal_token(&mut) () -> TokenAndSpan;
        fn rescan_jsx_open_el_terminal_token(&mut) (reset: BytePos) -> TokenAndSpan;
        fn rescan_jsx_token(&mut) (reset: BytePos) -> TokenAndSpan;
        fn rescan_type_gt(&mut) (span: Span) -> TokenAndSpan;
        fn scan_jsx_identifier(&mut) (start: BytePos) -> TokenAndSpan;
        fn scan_jsx_attribute_value(&mut) () -> TokenAndSpan;
        fn rescan_template_token(&mut) (start: BytePos, back_tick: bool) -> TokenAndSpan;
    }
}

/// The first operand of a chain such as `a + b - c`, and then its operations in order, as far as `goes_on` takes them.
pub fn left_spine(mut expr: &Expr, goes_on: impl Fn(&BinExpr) -> bool) -> (&Expr, Vec<&BinExpr>) {
    let mut operations = Vec::new();
    while let Some(binary) = expr.as_bin().filter(|binary| goes_on(binary)) {
        operations.push(binary);
        expr = &binary.left;
    }
    operations.reverse();
    (expr, operations)
}

/// How deeply `expr` nests. A chain of operators is one level. Brackets around an operation, or around a statement's body, are free.
pub fn depth_of(expr: &Expr) -> usize {
    let mut measure = Measure::default();
    expr.visit_with(&mut measure);
    measure.deepest
}

#[derive(Default)]
struct Measure {
    depth: usize,
    deepest: usize,
}

impl Measure {
    fn nested(&mut self, counts: bool, visit: impl FnOnce(&mut Self)) {
        self.depth += usize::from(counts);
        self.deepest = self.deepest.max(self.depth);
        if self.depth <= 4 * MAX_NESTING {
            visit(self);
        }
        self.depth -= usize::from(counts);
    }
}

impl Visit for Measure {
    fn visit_expr(&mut self, expr: &Expr) {
        let is_free = matches!(expr, Expr::Paren(paren) if !paren.expr.is_paren()) || expr.is_ident() || expr.is_lit();
        self.nested(!is_free, |measure| expr.visit_children_with(measure));
    }

    fn visit_bin_expr(&mut self, last: &BinExpr) {
        let (first, earlier) = left_spine(&last.left, |_| true);
        self.visit_expr(first);
        earlier.into_iter().chain([last]).for_each(|binary| self.visit_expr(&binary.right));
    }

    fn visit_pat(&mut self, pat: &Pat) {
        self.nested(!pat.is_ident(), |measure| pat.visit_children_with(measure));
    }

    fn visit_stmt(&mut self, stmt: &Stmt) {
        self.nested(!stmt.is_block(), |measure| stmt.visit_children_with(measure));
    }

    fn visit_stmts(&mut self, stmts: &[Stmt]) {
        for stmt in stmts {
            self.nested(stmt.is_block(), |measure| measure.visit_stmt(stmt));
        }
    }
}
