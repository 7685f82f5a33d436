//! Functions that compute one expression in several lanes, with the odd lane that differs, and other code in between.

use super::Function;

/// An expression, which each lane writes in its own way.
enum Expr {
    /// The array, and how far the lanes are rotated.
    Load(&'static str, usize),
    Constant,
    Argument,
    /// What a lane held before: the result of the last round, or a phi.
    Previous(usize),
    Binary(&'static str, Box<Expr>, Box<Expr>),
    Shift(&'static str, Box<Expr>),
    Extremum(&'static str, Box<Expr>, Box<Expr>),
    Select(Box<Expr>, Box<Expr>),
}

struct Lanes<'a> {
    out: &'a mut Function,
    count: usize,
    /// The type of the arithmetic, and the one in memory, which may be narrower.
    ty: &'static str,
    stored: &'static str,
    previous: Vec<String>,
}

pub(super) fn write(out: &mut Function, seed: u64) {
    let (ty, stored) = out.pick(&[
        ("i32", "i32"),
        ("i32", "i8"),
        ("i32", "i16"),
        ("i16", "i16"),
        ("i64", "i64"),
        ("float", "float"),
        ("double", "double"),
    ]);
    let (count, cpu) = (out.pick(&[2, 4, 4, 5, 8]), out.pick(&["x86-64", "x86-64-v3", "x86-64-v4"]));
    let noalias = out.pick(&["", "noalias", "noalias"]);
    out.text += &format!(
        "define {ty} @f{seed}(ptr %a, ptr %b, ptr {noalias} %c, {ty} %x) \"target-cpu\"=\"{cpu}\" {{\nentry:\n"
    );
    let mut lanes = Lanes { out, count, ty, stored, previous: vec!["%x".to_owned(); count] };
    lanes.previous = (0..count).map(|lane| lanes.lane(&Expr::Load("%a", 0), lane)).collect();
    if lanes.out.one_in(3) {
        lanes.repeat();
    }
    lanes.finish();
    out.text += "}\n";
}

impl Lanes<'_> {
    fn is_float(&self) -> bool {
        !self.ty.starts_with('i')
    }

    fn expr(&mut self, depth: u32) -> Box<Expr> {
        let rotation = if self.out.one_in(5) { self.out.rng.usize(..self.count) } else { 0 };
        Box::new(match self.out.rng.u32(if depth == 0 { 0..6 } else { 4..16 }) {
            0 => Expr::Constant,
            1 => Expr::Argument,
            2 | 3 => Expr::Previous(rotation),
            4 | 5 => Expr::Load(self.out.pick(&["%a", "%b", "%c"]), rotation),
            6 => Expr::Select(self.expr(depth - 1), self.expr(depth - 1)),
            _ if self.is_float() => {
                Expr::Binary(self.out.pick(&["fadd", "fsub", "fmul", "fdiv"]), self.expr(depth - 1), self.expr(0))
            }
            7 | 8 => Expr::Shift(self.out.pick(&["shl", "lshr", "ashr", "udiv", "urem"]), self.expr(depth - 1)),
            9 => Expr::Extremum(self.out.pick(&["smin", "smax", "umin", "umax"]), self.expr(depth - 1), self.expr(0)),
            _ => Expr::Binary(
                self.out.pick(&["add", "add", "sub", "mul", "and", "or", "xor"]),
                self.expr(depth - 1),
                self.expr(depth - 1),
            ),
        })
    }

    fn address(&mut self, array: &str, index: usize) -> String {
        self.out.value(&format!("getelementptr inbounds {}, ptr {array}, i64 {index}", self.stored))
    }

    fn store(&mut self, value: &str, array: &str, index: usize) {
        let (ty, stored, address) = (self.ty, self.stored, self.address(array, index));
        let value =
            if ty == stored { value.to_owned() } else { self.out.value(&format!("trunc {ty} {value} to {stored}")) };
        self.out.line(&format!("store {stored} {value}, ptr {address}"));
    }

    fn lane(&mut self, expr: &Expr, lane: usize) -> String {
        let (ty, stored) = (self.ty, self.stored);
        let instruction = match *expr {
            Expr::Constant => {
                return format!("{}{}", self.out.rng.i32(-3..300), if self.is_float() { ".0" } else { "" });
            }
            Expr::Argument => return "%x".to_owned(),
            Expr::Previous(rotation) => return self.previous[(lane + rotation) % self.count].clone(),
            Expr::Load(array, rotation) => {
                let address = self.address(array, (lane + rotation) % self.count);
                let load = format!("load {stored}, ptr {address}");
                let extension = if array == "%b" { "sext" } else { "zext" };
                if ty == stored { load } else { format!("{extension} {stored} {} to {ty}", self.out.value(&load)) }
            }
            Expr::Binary(_, ref left, _) | Expr::Shift(_, ref left) if self.out.one_in(24) => {
                return self.lane(left, lane);
            }
            Expr::Binary(op, ref left, ref right) => {
                let mut operands = [self.lane(left, lane), self.lane(right, lane)];
                operands.rotate_left(usize::from(self.out.one_in(4)));
                let op = match (op, self.out.rng.u32(..10)) {
                    ("add", 0) => "sub nuw",
                    ("add", 1) => "or disjoint",
                    ("add", 2..5) => "add nsw",
                    ("fadd", 0..3) => "fsub",
                    _ => op,
                };
                format!("{op} {ty} {}, {}", operands[0], operands[1])
            }
            Expr::Shift(op, ref value) => {
                format!("{op} {ty} {}, {}", self.lane(value, lane), if self.out.one_in(12) { 9 } else { 3 })
            }
            Expr::Extremum(op, ref left, ref right) => {
                format!("call {ty} @llvm.{op}.{ty}({ty} {}, {ty} {})", self.lane(left, lane), self.lane(right, lane))
            }
            Expr::Select(ref left, ref right) => {
                let (left, right) = (self.lane(left, lane), self.lane(right, lane));
                let (less, greater) = if self.is_float() { ("fcmp olt", "fcmp ogt") } else { ("icmp slt", "icmp sgt") };
                let test =
                    self.out.pick(&[format!("{less} {ty} {left}, {right}"), format!("{greater} {ty} {right}, {left}")]);
                format!("select i1 {}, {ty} {left}, {ty} {right}", self.out.value(&test))
            }
        };
        let value = self.out.value(&instruction);
        match self.out.rng.u32(..120) {
            0 => self.out.line(&format!("call void (...) @use({ty} {value})")),
            1 | 2 => self.store(&value, "%c", 12 + 2 * lane),
            3 => self.store(&value, "%b", lane),
            _ => {}
        }
        value
    }

    /// One expression in every lane, in some order. Each result may go to `%c` at once.
    fn round(&mut self, stores: bool) -> Vec<String> {
        let (expr, mut order, mut results) = (self.expr(2), Vec::from_iter(0..self.count), self.previous.clone());
        if self.out.one_in(3) {
            self.out.rng.shuffle(&mut order);
        }
        let stores_at_once = stores && self.out.rng.bool();
        for &lane in &order {
            results[lane] = self.lane(&expr, lane);
            if stores_at_once {
                self.store(&results[lane], "%c", lane);
            }
        }
        for lane in order.into_iter().filter(|_| stores && !stores_at_once) {
            self.store(&results[lane], "%c", lane);
        }
        results
    }

    /// A loop of three iterations, which carries every lane.
    fn repeat(&mut self) {
        let ty = self.ty;
        self.out.text += "  br label %loop\nloop:\n  %i = phi i32 [0, %entry], [%next, %loop]\n";
        for lane in 0..self.count {
            let start = std::mem::replace(&mut self.previous[lane], format!("%phi{lane}"));
            self.out.line(&format!("%phi{lane} = phi {ty} [{start}, %entry], [LANE{lane}, %loop]"));
        }
        for _ in 0..self.out.rng.u32(1..3) {
            let stores = self.out.one_in(3);
            self.previous = self.round(stores);
        }
        for (lane, result) in self.previous.iter().enumerate() {
            self.out.text = self.out.text.replace(&format!("LANE{lane}"), result);
        }
        self.out.text += "  %next = add i32 %i, 1\n  %more = icmp ult i32 %next, 3\n  br i1 %more, label %loop, label %exit\nexit:\n";
    }

    /// Stores the lanes, inserts them into a vector, or reduces them.
    fn finish(&mut self) {
        let (ty, vector, ending) = (self.ty, format!("<{} x {}>", self.count, self.ty), self.out.rng.u32(..6));
        let lanes = self.round(ending < 3);
        let mut result = self.out.pick(&["%x", "%x", &lanes[0]]).to_owned();
        if ending == 3 {
            let mut built = "poison".to_owned();
            for (lane, value) in lanes.iter().enumerate() {
                built = self.out.value(&format!("insertelement {vector} {built}, {ty} {value}, i32 {lane}"));
            }
            self.out.line(&format!("store {vector} {built}, ptr %c, align 1"));
        } else if ending == 4 && !self.is_float() {
            let mut all = "true".to_owned();
            for value in &lanes {
                let holds = self.out.value(&format!("icmp ne {ty} {value}, %x"));
                all = self.out.value(&format!("select i1 {all}, i1 {holds}, i1 false"));
            }
            result = self.out.value(&format!("zext i1 {all} to {ty}"));
        } else if ending > 3 {
            let op = if self.is_float() { "fadd" } else { self.out.pick(&["add nsw", "xor", "and", "mul"]) };
            for value in &lanes {
                result = self.out.value(&format!("{op} {ty} {result}, {value}"));
            }
        }
        self.out.line(&format!("ret {ty} {result}"));
    }
}
