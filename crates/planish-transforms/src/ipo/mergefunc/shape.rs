//! A body as a sequence of tokens, which is the same for bodies that differ only in names and debug information.

use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use planish_ir::{Body, Const, Flags, Global, Inst, Md, MdKind, Op, Type, Value, declared_scopes};
use rustc_hash::{FxBuildHasher, FxHashMap};

pub(super) struct Shape {
    pub(super) function: Global,
    pub(super) code: Code,
    /// What each [`Token::Global`] stands for. These are kept apart, since they may be merged too.
    pub(super) globals: Vec<Global>,
}

/// The tokens, with their hash, so that the thread that makes them also reads them.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Code {
    hash: u64,
    tokens: Arc<[Token]>,
}

impl Hash for Code {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Token {
    /// Its label and its instructions follow.
    Block,
    /// Its result, its operands and its attachments follow.
    Inst(Op, Type, Flags),
    /// An argument, instruction or block, numbered as first seen.
    Local(usize),
    Global,
    Const(Const),
    Attachment(MdKind),
    Md(Md),
    /// A list of alias scopes, numbered as first seen. The first time, each scope and its domain follow.
    Scopes(usize),
    Scope(usize),
}

impl Shape {
    pub(super) fn of(body: &Body) -> Self {
        let locals = body.args().map(Value::from).zip(0..).collect();
        let mut encoder = Encoder { body, code: Vec::new(), globals: Vec::new(), locals, nodes: FxHashMap::default() };
        for block in body.blocks() {
            encoder.code.push(Token::Block);
            encoder.value(block.into());
            body.insts(block).for_each(|inst| encoder.inst(inst));
        }
        let code = Code { hash: FxBuildHasher.hash_one(&encoder.code), tokens: encoder.code.into() };
        Self { function: body.function(), code, globals: encoder.globals }
    }
}

struct Encoder<'a> {
    body: &'a Body,
    code: Vec<Token>,
    globals: Vec<Global>,
    locals: FxHashMap<Value, usize>,
    /// Each function has alias scopes of its own, so only the way in which it uses them is compared.
    nodes: FxHashMap<Md, usize>,
}

impl Encoder<'_> {
    fn inst(&mut self, inst: Inst) {
        let body = self.body;
        self.code.push(Token::Inst(body.op(inst), body.ty(inst), body.flags(inst)));
        self.value(inst.into());
        match declared_scopes(body, inst) {
            Some(list) => self.scopes(list),
            None => body.operands(inst).for_each(|operand| self.value(operand)),
        }
        for (kind, node) in body.attachments(inst).iter(body.cx()).filter(|&(kind, _)| kind != MdKind::DI_ASSIGN_ID) {
            match kind {
                MdKind::ALIAS_SCOPE | MdKind::NOALIAS => {
                    self.code.push(Token::Attachment(kind));
                    self.scopes(node);
                }
                // The node is distinct, and with debug information there is one for a loop that has no hint.
                MdKind::LOOP => {
                    let hints = node.items(body.cx()).filter(|&item| item != node && item.as_loc().is_none());
                    self.code.extend(hints.flat_map(|hint| [Token::Attachment(kind), Token::Md(hint)]));
                }
                _ => self.code.extend([Token::Attachment(kind), Token::Md(node)]),
            }
        }
    }

    fn value(&mut self, value: Value) {
        let next = self.locals.len();
        self.code.push(match value.as_const() {
            Some(constant) if let Some(global) = constant.as_global() => {
                self.globals.push(global);
                Token::Global
            }
            Some(constant) => Token::Const(constant),
            None => Token::Local(*self.locals.entry(value).or_insert(next)),
        });
    }

    fn scopes(&mut self, list: Md) {
        let (cx, is_new) = (self.body.cx(), !self.nodes.contains_key(&list));
        let number = self.number(list);
        self.code.push(Token::Scopes(number));
        for scope in list.items(cx).take_while(|_| is_new) {
            let domain = scope.as_tuple(cx).and_then(|scope| scope.operands().nth(1)?);
            for node in [scope].into_iter().chain(domain) {
                let number = self.number(node);
                self.code.push(Token::Scope(number));
            }
        }
    }

    fn number(&mut self, node: Md) -> usize {
        let next = self.nodes.len();
        *self.nodes.entry(node).or_insert(next)
    }
}
