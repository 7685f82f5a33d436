//! What the IR says about the source: typed views of debug info, and a builder for it.
//!
//! | For | Start from |
//! |---|---|
//! | an instruction's file and line | [`DiLocation::of`] |
//! | a function's name, file, line and types | [`DiSubprogram::of`] |
//! | the variable at an `alloca` or a global, or in a register | [`DiVariable::of`] |
//! | a type's name, size and fields | [`DiVariable::ty`] |
//! | a location for new code | [`line_zero`] |
//! | describing new code and data | [`DiBuilder`] |
//!
//! A view is a small copyable value that borrows the module's context. Without `-g`, each `of` gives `None`. What the
//! views leave out can be read from their `md()`, as a [`Node`](crate::ir::Node).
//!
//! Describing a function, and reading that back:
//!
//! ```
//! use planish::debug_info::{DiBuilder, dwarf};
//! use planish::prelude::*;
//!
//! let mut module = planish::parse("define void @f() {\n %slot = alloca [4 x i32]\n ret void\n}", "f.ll")?;
//! let f = module.global_named("f").unwrap();
//! let slot = module.body(f).unwrap().all_insts().next().unwrap();
//!
//! let builder = DiBuilder::new(&mut module, "f.c", "/src");
//! let int = builder.basic_type(&module, "int", 32, dwarf::DW_ATE_signed);
//! let scope = builder.describe_function(&mut module, f, "f", 3, None, &[]);
//! let row = builder.local_variable(&module, scope, "row", 4, builder.array_type(&module, int, 4));
//! module.edit(f, |body, _| builder.declare(body, Position::After(slot), row, slot));
//! # planish::verify_module(&module).unwrap();
//!
//! let body = module.body(f).unwrap();
//! let variable = DiVariable::of(&module, body, slot).unwrap();
//! let ty = variable.ty().unwrap();
//! assert_eq!(format!("{ty} {}, line {}", variable.name(), variable.line()), "int[4] row, line 4");
//! assert_eq!(ty.size_in_bits(), Some(128));
//! assert_eq!(DiLocation::of(body, slot).unwrap().to_string(), "f.c:3:0");
//! # Ok::<(), planish::Error>(())
//! ```

pub use planish_ir::dwarf;
pub use planish_utils::debug_info::{
    DiBuilder, DiFile, DiLocation, DiMember, DiSubprogram, DiType, DiVariable, line_zero,
};
