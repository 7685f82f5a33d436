//! The dependencies between Planish's crates, in the two forms that their manifests have: one line each as written, and
//! one table each as packaged. A TOML library would add to the build of every plugin.

/// A crate of Planish that another links with.
#[derive(Debug, PartialEq)]
pub(crate) struct Dependency<'manifest> {
    pub(crate) name: &'manifest str,
    /// If so, the feature of the same name turns it on.
    pub(crate) is_optional: bool,
}

/// The bundled crates that `manifest` depends on, by name.
pub(crate) fn planish_dependencies(manifest: &str) -> Vec<Dependency<'_>> {
    let is_optional = |entry: &str| entry.contains("optional = true");
    let mut dependencies = Vec::new();
    for (header, entries) in manifest.split("\n[").filter_map(|table| table.split_once(']')) {
        if let Some(name) = header.strip_prefix("dependencies.") {
            dependencies.push(Dependency { name, is_optional: is_optional(entries) });
        } else if header == "dependencies" {
            for entry in entries.lines() {
                let (name, _) = entry.split_once(['.', ' ']).unwrap_or_default();
                dependencies.push(Dependency { name, is_optional: is_optional(entry) });
            }
        }
    }
    dependencies.retain(|dependency| dependency.name.starts_with("planish-") && dependency.name != "planish-source");
    dependencies.sort_unstable_by_key(|dependency| dependency.name);
    dependencies
}

/// Packaging drops the path of each dependency. This puts those of Planish's crates back.
pub(crate) fn with_sibling_paths(manifest: &str) -> String {
    let restore = |line: &str| match line.strip_suffix(']').and_then(|table| table.rsplit_once("dependencies.")) {
        Some((_, name)) if name.starts_with("planish-") && !manifest.contains(&format!("\"../{name}\"")) => {
            format!("{line}\npath = \"../{name}\"\n")
        }
        _ => format!("{line}\n"),
    };
    manifest.lines().map(restore).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PACKAGED: &str = "[package]\n[dependencies.planish-arc]\nversion = \"1\"\noptional = true\n\
        [dependencies.planish-ir]\nversion = \"1\"\n[dependencies.rayon]\nversion = \"1\"\n";

    #[test]
    fn both_forms_give_the_same_dependencies() {
        let written = "[package]\n[dependencies]\nplanish-ir.workspace = true\nplanish-source.workspace = true\n\
            planish-arc = { workspace = true, optional = true }\n[dev-dependencies]\nplanish-text.workspace = true\n";
        let expected = [
            Dependency { name: "planish-arc", is_optional: true },
            Dependency { name: "planish-ir", is_optional: false },
        ];
        for manifest in [written, &written.replace('\n', "\r\n"), PACKAGED] {
            assert_eq!(planish_dependencies(manifest), expected);
        }
    }

    #[test]
    fn a_packaged_manifest_gets_its_paths_back_once() {
        let restored = with_sibling_paths(PACKAGED);
        assert!(restored.contains("[dependencies.planish-ir]\npath = \"../planish-ir\"\n"));
        assert_eq!(restored.matches("path").count(), 2);
        assert_eq!(with_sibling_paths(&restored), restored);
    }
}
