//! Reading the tables that `cargo xtask processors` takes from LLVM.
//!
//! A line is `feature NAME: IMPLIED...`, `tuning NAME: IMPLIED...`, `processor NAME: FEATURE...` or
//! `tuned PROCESSOR: TUNING...`. The features, with the tuning among them, are sorted by name, and so is each other kind.

use std::sync::OnceLock;

/// The features and processors of one family. Lists stay text until they are asked for, since few ever are.
pub(super) struct Table {
    pub(super) features: Vec<Row>,
    pub(super) processors: Vec<Row>,
    tunings: Vec<Row>,
}

pub(super) struct Row {
    name: &'static str,
    implied: &'static str,
    /// The places of those in [`Table::features`].
    places: OnceLock<Vec<usize>>,
    /// Whether the feature only guides the choice among instructions that are there anyway.
    pub(super) is_tuning: bool,
}

impl Row {
    /// The features that this one implies directly, or that this processor has.
    pub(super) fn implied(&self) -> impl Iterator<Item = &'static [u8]> + use<> {
        self.implied.split_ascii_whitespace().map(str::as_bytes)
    }

    pub(super) fn name(&self) -> &[u8] {
        self.name.as_bytes()
    }
}

impl Table {
    pub(super) fn parse(text: &'static str) -> Self {
        let mut table = Self { features: Vec::new(), processors: Vec::new(), tunings: Vec::new() };
        for line in text.lines().filter(|line| !line.starts_with('#')) {
            let (kind, rest) = line.split_once(' ').expect("a row starts with its kind");
            let (name, implied) = rest.split_once(':').expect("a colon follows the name");
            let rows = match kind {
                "processor" => &mut table.processors,
                "tuned" => &mut table.tunings,
                _ => &mut table.features,
            };
            rows.push(Row { name, implied, places: OnceLock::new(), is_tuning: kind == "tuning" });
        }
        table
    }

    /// The place of a feature in [`Self::features`].
    pub(super) fn feature(&self, name: &[u8]) -> Option<usize> {
        self.features.binary_search_by_key(&name, Row::name).ok()
    }

    pub(super) fn processor(&self, name: &[u8]) -> Option<&Row> {
        self.processors.binary_search_by_key(&name, Row::name).ok().map(|index| &self.processors[index])
    }

    /// The features that `processor` is tuned with.
    pub(super) fn tuning(&self, processor: &[u8]) -> Option<&Row> {
        self.tunings.binary_search_by_key(&processor, Row::name).ok().map(|index| &self.tunings[index])
    }

    /// The place of each feature that `row` implies directly.
    pub(super) fn implied_by<'a>(&self, row: &'a Row) -> &'a [usize] {
        row.places.get_or_init(|| row.implied().filter_map(|name| self.feature(name)).collect())
    }
}
