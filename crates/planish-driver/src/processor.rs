//! `-mcpu` and `-mattr`. They become attributes of each function, so the code generator sees what the optimizer saw.

use clap::Args;
use planish_api::analysis::Subtarget;
use planish_ir::{Global, Module};

#[derive(Args)]
pub(super) struct Processor {
    /// The processor for the functions that name none, as in x86-64-v3
    #[arg(long, value_name = "CPU", value_parser = named)]
    mcpu: Option<String>,
    /// Add these features to each function's own, as in +avx2,-fma
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,
}

fn named(cpu: &str) -> Result<String, &'static str> {
    match cpu {
        "native" | "help" => Err("name the processor: `llc-22 --version` shows this one, and `llc-22 -mcpu=help` all"),
        _ => Ok(cpu.into()),
    }
}

impl Processor {
    pub(super) fn apply(&self, module: &mut Module, warn: impl Fn(&str)) {
        let cpu = self.mcpu.as_deref().filter(|cpu| !cpu.is_empty());
        let signed =
            |feature: &String| if feature.starts_with(['+', '-']) { feature.clone() } else { format!("+{feature}") };
        let added = self.mattr.iter().filter(|feature| !feature.is_empty()).map(signed).collect::<Vec<_>>().join(",");
        if cpu.is_none() && added.is_empty() {
            return;
        }
        let subtarget = Subtarget::new(module.target().arch, cpu.unwrap_or_default().as_bytes(), added.as_bytes());
        for name in subtarget.unrecognized() {
            let (name, triple) = (name.escape_ascii(), module.str(module.triple));
            warn(&format!(
                "warning: `{name}` is no processor or feature of {triple}: `llc-22 -mtriple={triple} -mcpu=help` lists them"
            ));
        }
        for function in module.functions().collect::<Vec<Global>>() {
            let list = module.function_attrs(function);
            let mut attrs = list.function(module);
            if let Some(cpu) = cpu.filter(|_| attrs.string(module, "target-cpu").is_none()) {
                attrs = attrs.with_string(module, "target-cpu", cpu);
            }
            if !added.is_empty() {
                let own = attrs.string(module, "target-features").filter(|own| !own.is_empty());
                let features = own.map_or_else(
                    || added.clone().into_bytes(),
                    |own| [own.as_ref(), b",".as_slice(), added.as_bytes()].concat(),
                );
                attrs = attrs.with_string(module, "target-features", features);
            }
            module.function_mut(function).attrs = list.with_function(module, attrs);
        }
    }
}
