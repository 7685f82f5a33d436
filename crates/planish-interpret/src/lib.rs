//! An interpreter of LLVM IR that stops at undefined behaviour, and a comparison of two functions that runs them.
//!
//! A [`Machine`] runs a [`Program`]. It knows poison, `undef`, provenance, lifetimes, and the attributes and metadata
//! that passes rely on. Whatever has no body comes back to the host, so interpreted code can reach nothing by itself.
//!
//! ```
//! use planish_interpret::{Budget, Fault, Machine, Program, Rule, Stop, Word};
//!
//! let text = "define i32 @ratio(i32 %a, i32 %b) {\n %q = udiv i32 %a, %b\n ret i32 %q\n}";
//! let module = planish_text::parse(text.as_bytes(), "").unwrap();
//! let (program, ratio) = (Program::new(&module), module.global_named("ratio").unwrap());
//! let mut machine = Machine::new(&program, Budget::default());
//!
//! machine.call(ratio, &[Word::new(42), Word::new(6)])?;
//! assert!(matches!(machine.run()?, Stop::Returned(words) if words[0].bits() == 7));
//! machine.call(ratio, &[Word::new(42), Word::new(0)])?;
//! assert_eq!(machine.run().unwrap_err(), Fault::Undefined(Rule::Division));
//! # Ok::<(), Fault>(())
//! ```

mod code;
mod compare;
mod fault;
mod lanes;
mod library;
mod machine;
mod memory;
mod program;
mod run;
mod value;

pub use compare::{
    CompareOptions, Coverage, Difference, Outcome, Report, Scope, Setting, Verdict, common_functions, compare_function,
    compare_functions,
};
pub use fault::{Fault, Result, Rule};
pub use machine::{Argument, Budget, Callee, Exception, ExternalCall, Machine, StackFrame, Stop};
pub use program::{Bodies, Program};
pub use run::{Cause, RunError, SourceFrame, Streams, run_program};
pub use value::Word;

planish_source::bundle!();
