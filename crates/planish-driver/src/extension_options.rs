//! `opt`'s `-passes-ep-*` options.

use clap::{Arg, ArgMatches};
use planish_pass::{ExtensionPoint, Pipeline, Registry};

pub(super) fn args() -> impl Iterator<Item = Arg> {
    ExtensionPoint::ALL.iter().map(|point| {
        let arg = Arg::new(point.option()).long(point.option()).value_name("PIPELINE");
        arg.help(point.summary()).help_heading("Adding passes to a level")
    })
}

/// Adds the passes that the options name to `registry`, after those of the plugins, and returns where.
pub(super) fn apply(matches: &ArgMatches, registry: &mut Registry) -> Vec<ExtensionPoint> {
    let mut extended = Vec::new();
    for &point in ExtensionPoint::ALL {
        if let Some(text) = matches.get_one::<String>(point.option()) {
            registry.extend_by_option(point, text);
            extended.push(point);
        }
    }
    extended
}

/// Says which added passes will not run. `by_option` has the points that options extended.
pub(super) fn notes(pipeline: &Pipeline, registry: &Registry, by_option: &[ExtensionPoint]) -> Vec<String> {
    let unreached = by_option.iter().filter(|&&point| !pipeline.reaches(point));
    let mut notes: Vec<_> = unreached
        .map(|point| {
            use ExtensionPoint::{FullLinkTimeOptimizationEarly, FullLinkTimeOptimizationLast};
            let is_at_link = matches!(point, FullLinkTimeOptimizationEarly | FullLinkTimeOptimizationLast);
            let (option, level) = (point.option(), if is_at_link { "lto<O2>" } else { "-O2" });
            format!("note: `-{option}` has no effect, since the pipeline lacks that point; {level} has it")
        })
        .collect();
    // With any pass named, the user has chosen what the plugin is for.
    let reaches_any = ExtensionPoint::ALL.iter().any(|&point| pipeline.reaches(point));
    if notes.is_empty() && pipeline.is_empty() && !reaches_any && registry.is_extended() {
        notes.push("note: a plugin adds passes to the optimization levels, but none runs; add -O0 or -O2".into());
    }
    notes
}
