//! The table of crates in `docs/architecture.md` is the rule for what may depend on what.

use std::collections::{BTreeMap, BTreeSet};
use std::process::Command;

use serde_json::Value;

const PAGE: &str = include_str!("../../../../docs/architecture.md");

/// The rows of the table, in order: each crate, and those that it may name in its manifest.
fn documented() -> Vec<(String, BTreeSet<String>)> {
    let row = |line: &str| {
        let cells: Vec<&str> = line.strip_prefix("| `")?.split('|').collect();
        let name =
            cells[0].trim().strip_suffix('`').filter(|name| name.starts_with("planish") && !name.contains('/'))?;
        let allowed = cells[2].split([',', ' ']).filter(|short| !short.is_empty());
        Some((name.into(), allowed.map(|short| format!("planish-{short}")).collect()))
    };
    PAGE.lines().filter_map(row).collect()
}

/// Each of Planish's crates, and those that it links with.
fn actual() -> BTreeMap<String, BTreeSet<String>> {
    let output = Command::new(env!("CARGO")).args(["metadata", "--no-deps", "--format-version=1"]).output().unwrap();
    let metadata: Value = serde_json::from_slice(&output.stdout).unwrap();
    let ours = |item: &Value| item["name"].as_str().filter(|name| name.starts_with("planish")).map(String::from);
    let package = |package: &Value| {
        let linked = package["dependencies"].as_array()?.iter().filter(|dependency| dependency["kind"] != "dev");
        Some((ours(package)?, linked.filter_map(ours).filter(|name| name != "planish-source").collect()))
    };
    metadata["packages"].as_array().unwrap().iter().filter_map(package).collect()
}

#[test]
fn each_crate_depends_on_what_the_table_says() {
    assert_eq!(actual(), documented().into_iter().collect());
}

#[test]
fn each_crate_depends_only_on_those_above_it() {
    let mut above = BTreeSet::new();
    for (name, allowed) in documented() {
        assert!(allowed.is_subset(&above), "{name} is above one of {allowed:?}");
        above.insert(name);
    }
    assert!(above.contains("planish"));
}
