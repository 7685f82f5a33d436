//! Shrinking a module for as long as a test holds, as `llvm-reduce` does.
//!
//! ```
//! use planish::ir::{BinOp, Module, Op};
//! use planish::reduce::{Options, reduce};
//!
//! let text = "define i8 @f(i8 %x) {\n %y = add i8 %x, 1\n %z = udiv i8 7, %y\n ret i8 %z\n}";
//! let divides = |module: Module| {
//!     module.bodies().any(|body| body.all_insts().any(|inst| body.op(inst) == Op::Binary(BinOp::UDiv)))
//! };
//! let reduced = reduce(&planish::parse(text, "in.ll")?, &Options::default(), divides)?;
//! assert_eq!(reduced.module.bodies().map(|body| body.inst_count()).sum::<usize>(), 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub use planish_reduce::{Error, Options, Reduced, reduce};
