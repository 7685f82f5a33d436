//! Checking a module pass. Since it may rename globals and edit metadata in place, the old module is kept as bitcode.

use planish_interpret::{Program, compare_functions};
use planish_ir::{Aspect, Body, Global, GlobalData, Module, Snapshot};
use planish_pass::{Baseline, CheckedCode, Finding};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Comparison, finding};

pub(super) struct OldModule {
    comparison: Comparison,
    bitcode: Result<Vec<u8>, String>,
    globals: FxHashMap<Global, GlobalData>,
    /// In the order that bitcode keeps.
    functions: Vec<Global>,
    snapshots: FxHashMap<Global, Snapshot>,
}

impl OldModule {
    pub(super) fn new(module: &Module, comparison: &Comparison) -> Self {
        let mut bitcode = Vec::new();
        let written = planish_bitcode::write(module, &mut bitcode).map_err(|error| error.to_string());
        Self {
            comparison: comparison.clone(),
            bitcode: written.map(|()| bitcode),
            globals: module.globals().iter().map(|&global| (global, module.global(global).clone())).collect(),
            functions: module.functions().collect(),
            snapshots: module.bodies().map(|body| (body.function(), body.snapshot(Aspect::Code))).collect(),
        }
    }

    fn read(&self) -> Result<Module, String> {
        planish_bitcode::read(self.bitcode.as_ref()?).map_err(|error| error.to_string())
    }

    /// Whether `global` is of another kind or type, or has other attributes or another initializer.
    fn is_redefined(&self, module: &Module, global: Global) -> bool {
        let new = module.global(global);
        self.globals.get(&global).is_some_and(|old| old.kind != new.kind || old.value_type != new.value_type)
    }
}

impl Baseline for OldModule {
    fn changed_functions(&self, code: &CheckedCode<'_>) -> Vec<Global> {
        let module = module_of(code);
        let variables: FxHashSet<Global> = module.variables().filter(|&it| self.is_redefined(module, it)).collect();
        let is_changed = |body: &&Body| {
            let function = body.function();
            let Some(snapshot) = self.snapshots.get(&function) else { return false };
            !snapshot.is_current(body)
                || self.is_redefined(module, function)
                || !variables.is_empty() && body.mentioned_globals().any(|(global, _)| variables.contains(&global))
        };
        let changed = module.bodies().filter(is_changed).map(Body::function);
        changed.filter(|&function| self.comparison.includes(module, function)).collect()
    }

    fn compare(
        &mut self,
        code: &CheckedCode<'_>,
        changed: &[Global],
        _: Option<&planish_pass::Callees<'_>>,
        added: Vec<String>,
    ) -> Vec<Finding> {
        let old = match self.read() {
            Ok(old) => old,
            Err(error) => {
                return vec![Finding::Unchecked(format!("the module cannot be copied: {error}")); changed.len()];
            }
        };
        let copies: FxHashMap<Global, Global> = self.functions.iter().copied().zip(old.functions()).collect();
        let pairs: Vec<[Global; 2]> = changed.iter().map(|function| [copies[function], *function]).collect();
        let (before, after) = (Program::new(&old), Program::new(module_of(code)));
        let reports = compare_functions(&before, &after, &pairs, &self.comparison.options_ignoring(added));
        reports.into_iter().map(finding).collect()
    }

    fn restore(self: Box<Self>, module: &mut Module) {
        *module = self.read().expect("it was read once, to find the difference");
    }
}

fn module_of<'a>(code: &CheckedCode<'a>) -> &'a Module {
    let CheckedCode::Module(module) = code else { unreachable!("a pass stays on one kind of unit") };
    module
}
