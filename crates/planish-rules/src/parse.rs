//! From the text of one rule to its terms and their types.

use planish_ir::{BinOp, CastOp, Flags, IntPredicate, Intrinsic};

use crate::{Fact, Kind, Operator, Rule, Term, TypeClass};

/// Stands for `i1` among the terms whose types are unified.
const BOOL: u8 = Rule::MAX_TERMS as u8;

struct Parser<'text> {
    rest: &'text str,
    terms: Vec<Term>,
    symbols: Vec<(&'text str, u8)>,
    /// A forest over the terms, in which each tree has one type. Its root is `BOOL` or its first term.
    same_type: [u8; Rule::MAX_TERMS + 1],
    is_in_pattern: bool,
}

type Parsed<T = u8> = Result<T, String>;

impl Rule {
    /// Parses `pattern => result if guard, ...`, which has no alternatives or optional flags left.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut parser = Parser {
            rest: text,
            terms: Vec::with_capacity(16),
            symbols: Vec::new(),
            same_type: std::array::from_fn(|term| term as u8),
            is_in_pattern: true,
        };
        parser.rule().map_err(|problem| format!("{problem} in `{text}`"))
    }
}

impl<'text> Parser<'text> {
    fn rule(&mut self) -> Parsed<Rule> {
        let pattern = self.expression()?;
        self.expect("=>")?;
        self.is_in_pattern = false;
        let result = self.expression()?;
        self.unify(pattern, result);
        let mut guards = Vec::new();
        while self.eat(if guards.is_empty() { "if" } else { "," }) {
            let guard = self.expression()?;
            let term = self.terms[usize::from(guard)];
            if !term.is_constant && !matches!(term.kind, Kind::Known(_)) {
                return Err("a guard that is neither constant nor a fact".into());
            }
            self.unify(guard, BOOL);
            guards.push(guard.into());
        }
        if !self.rest.trim().is_empty() {
            return Err(format!("unexpected `{}`", self.rest));
        }
        for position in 0..self.terms.len() {
            self.terms[position].class = match self.root(position as u8) {
                BOOL => TypeClass::Bool,
                first if first <= pattern => TypeClass::Of(first),
                _ if self.terms[position].is_constant => TypeClass::Count,
                _ => return Err("a term whose type the pattern does not settle".into()),
            };
        }
        Ok(Rule { terms: std::mem::take(&mut self.terms), pattern: pattern.into(), result: result.into(), guards })
    }

    /// An operand, or two with an operator between them. There is no precedence to remember.
    fn expression(&mut self) -> Parsed {
        let left = self.operand()?;
        let before = self.rest;
        let Some(operator) = infix(self.take(|byte| !matches!(byte, b' ' | b'[' | b')' | b','))) else {
            self.rest = before;
            return Ok(left);
        };
        let flags = self.flags()?;
        let right = self.operand()?;
        self.apply(operator, flags, &[left, right])
    }

    fn operand(&mut self) -> Parsed {
        if self.eat("(") {
            let inner = self.expression()?;
            return self.expect(")").map(|()| inner);
        }
        if self.eat("~") {
            let args = [self.operand()?, self.push(Kind::Literal(-1), &[])?];
            return self.apply(Operator::Binary(BinOp::Xor), Flags::empty(), &args);
        }
        let name = self.take(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-'));
        if let Ok(number) = name.parse() {
            return self.push(Kind::Literal(number), &[]);
        }
        let flags = self.flags()?;
        if !self.eat("(") {
            return self.leaf(name);
        }
        let mut args = vec![self.expression()?];
        while self.eat(",") {
            args.push(self.expression()?);
        }
        self.expect(")")?;
        self.call(name, flags, &args)
    }

    fn leaf(&mut self, name: &'text str) -> Parsed {
        let term = match (name, self.symbols.iter().find(|&&(known, _)| known == name)) {
            ("W", _) => return self.push(Kind::Width, &[]),
            ("MIN", _) => return self.push(Kind::SignedMin, &[]),
            (_, Some(&(_, first))) => {
                let term = self.push(Kind::Same(first), &[])?;
                self.unify(term, first);
                term
            }
            _ if self.is_in_pattern && name.len() == 1 && name != "-" => {
                self.symbols.push((name, self.terms.len() as u8));
                self.push(Kind::Symbol, &[])?
            }
            _ => return Err(format!("the unknown name `{name}`")),
        };
        self.terms[usize::from(term)].is_constant = name.starts_with(char::is_uppercase);
        Ok(term)
    }

    fn call(&mut self, name: &str, flags: Flags, args: &[u8]) -> Parsed {
        let cast = match (name, args) {
            ("once", &[inner]) => {
                self.terms[usize::from(inner)].once = true;
                return Ok(inner);
            }
            ("bool", &[inner]) => {
                self.unify(inner, BOOL);
                return Ok(inner);
            }
            ("W", [_]) => return self.push(Kind::Width, args),
            ("nonneg", [_]) => return self.push(Kind::Known(Fact::NonNegative), args),
            ("defined", [_]) => return self.push(Kind::Known(Fact::Defined), args),
            ("disjoint", &[a, b]) => {
                self.unify(a, b);
                return self.push(Kind::Known(Fact::Disjoint), args);
            }
            ("select", [_, _, _]) => return self.apply(Operator::Select, flags, args),
            ("trunc", [_] | [_, _]) => CastOp::Trunc,
            ("zext", [_] | [_, _]) => CastOp::ZExt,
            ("sext", [_] | [_, _]) => CastOp::SExt,
            _ => {
                let is_meant = |&(known, _, count): &(&str, _, u8)| known == name && args.len() == count.into();
                let (_, intrinsic, _) = (Operator::INTRINSICS.into_iter().find(is_meant))
                    .ok_or_else(|| format!("no `{name}` with {} arguments", args.len()))?;
                return self.apply(Operator::Call(intrinsic), flags, args);
            }
        };
        let term = self.apply(Operator::Cast(cast), flags, &args[..1])?;
        args[1..].iter().for_each(|&model| self.unify(term, model));
        Ok(term)
    }

    fn apply(&mut self, operator: Operator, flags: Flags, args: &[u8]) -> Parsed {
        let term = self.push(Kind::Apply(operator), args)?;
        self.terms[usize::from(term)].flags = flags;
        self.terms[usize::from(term)].is_constant = args.iter().all(|&arg| self.terms[usize::from(arg)].is_constant);
        match operator {
            Operator::Cast(_) => {}
            Operator::Call(Intrinsic::UCMP | Intrinsic::SCMP) => self.unify(args[0], args[1]),
            Operator::Binary(_) | Operator::Call(_) => args.iter().for_each(|&arg| self.unify(term, arg)),
            Operator::Compare(_) => {
                self.unify(args[0], args[1]);
                self.unify(term, BOOL);
            }
            Operator::Select => {
                self.unify(args[0], BOOL);
                args[1..].iter().for_each(|&arm| self.unify(term, arm));
            }
        }
        Ok(term)
    }

    fn push(&mut self, kind: Kind, args: &[u8]) -> Parsed {
        if self.terms.len() == Rule::MAX_TERMS {
            return Err("too many terms".into());
        }
        self.terms.push(Term {
            kind,
            class: TypeClass::Bool,
            flags: Flags::empty(),
            once: false,
            is_constant: !matches!(kind, Kind::Known(_)),
            args: std::array::from_fn(|index| args.get(index).copied().unwrap_or(0)),
            arg_count: args.len() as u8,
        });
        Ok(self.terms.len() as u8 - 1)
    }

    fn flags(&mut self) -> Parsed<Flags> {
        let Some((list, rest)) = self.rest.strip_prefix('[').and_then(|rest| rest.split_once(']')) else {
            return Ok(Flags::empty());
        };
        self.rest = rest;
        list.split(',').filter(|name| !name.is_empty()).try_fold(Flags::empty(), |flags, name| {
            let known = Flags::KEYWORDS.iter().find(|&&(keyword, _)| keyword == name);
            known.map(|&(_, flag)| flags | flag).ok_or_else(|| format!("the unknown flag `{name}`"))
        })
    }

    fn root(&self, mut term: u8) -> u8 {
        while self.same_type[usize::from(term)] != term {
            term = self.same_type[usize::from(term)];
        }
        term
    }

    fn unify(&mut self, a: u8, b: u8) {
        let (a, b) = (self.root(a), self.root(b));
        let (root, other) = if a == BOOL || b != BOOL && a < b { (a, b) } else { (b, a) };
        self.same_type[usize::from(other)] = root;
    }

    fn take(&mut self, belongs: impl Fn(u8) -> bool) -> &'text str {
        let text = self.rest.trim_ascii_start();
        let (taken, rest) = text.split_at(text.bytes().take_while(|&byte| belongs(byte)).count());
        self.rest = rest;
        taken
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest.trim_ascii_start().strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(format!("no `{token}` before `{}`", self.rest)) }
    }
}

fn infix(spelling: &str) -> Option<Operator> {
    use Operator::{Binary, Compare};
    Some(match spelling {
        "+" => Binary(BinOp::Add),
        "-" => Binary(BinOp::Sub),
        "*" => Binary(BinOp::Mul),
        "/u" => Binary(BinOp::UDiv),
        "/s" => Binary(BinOp::SDiv),
        "%u" => Binary(BinOp::URem),
        "%s" => Binary(BinOp::SRem),
        "<<" => Binary(BinOp::Shl),
        ">>u" => Binary(BinOp::LShr),
        ">>s" => Binary(BinOp::AShr),
        "&" => Binary(BinOp::And),
        "|" => Binary(BinOp::Or),
        "^" => Binary(BinOp::Xor),
        "==" => Compare(IntPredicate::Eq),
        "!=" => Compare(IntPredicate::Ne),
        "<u" => Compare(IntPredicate::Ult),
        ">u" => Compare(IntPredicate::Ugt),
        "<s" => Compare(IntPredicate::Slt),
        ">s" => Compare(IntPredicate::Sgt),
        "<=u" => Compare(IntPredicate::Ule),
        ">=u" => Compare(IntPredicate::Uge),
        "<=s" => Compare(IntPredicate::Sle),
        ">=s" => Compare(IntPredicate::Sge),
        _ => return None,
    })
}
