//! Taking a pipeline apart, to find the pass that is to blame.

use std::ops::Range;

/// A pipeline in `opt`'s syntax, with its aliases written out.
pub struct Pipeline {
    text: String,
    /// Where each pass is in the text. The names of groups, such as `function`, are not passes.
    passes: Vec<Range<usize>>,
}

impl Pipeline {
    /// Finds the passes in `text`, at any depth.
    pub fn new(text: &str) -> Self {
        let (mut passes, mut start, mut in_options) = (Vec::new(), 0, false);
        for (end, character) in text.char_indices().chain([(text.len(), ',')]) {
            match character {
                '<' | '>' => in_options = character == '<',
                '(' | ')' | ',' if !in_options => {
                    passes.extend((character != '(' && start < end).then_some(start..end));
                    start = end + 1;
                }
                _ => {}
            }
        }
        Self { text: text.into(), passes }
    }

    /// The passes with their options, in order.
    pub fn passes(&self) -> Vec<&str> {
        self.passes.iter().map(|pass| &self.text[pass.clone()]).collect()
    }

    /// The flag that runs the first `count` passes, in their groups.
    pub fn flag_for_first(&self, count: usize) -> String {
        let Some(last) = count.checked_sub(1) else { return "-passes=verify".into() };
        let text = &self.text[..self.passes[last].end];
        format!("-passes={text}{}", ")".repeat(text.matches('(').count() - text.matches(')').count()))
    }

    /// For a pipeline that fails as a whole: a count of passes that fails, where one fewer does not.
    pub fn bisect(&self, fails: impl Fn(&str) -> bool) -> usize {
        let counts: Vec<_> = (0..self.passes.len()).collect();
        counts.partition_point(|&count| !fails(&self.flag_for_first(count)))
    }

    /// Says what [`Self::bisect`] found.
    pub fn blame(&self, count: usize) -> String {
        match count.checked_sub(1) {
            Some(last) => format!("it first goes wrong after pass {count}, {}", self.passes()[last]),
            None => "it goes wrong with no pass at all".into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Pipeline;

    const NESTED: &str = "a,cgscc(b<x,y>,function<eager>(c,d),e),f";

    #[test]
    fn a_prefix_closes_its_groups() {
        let pipeline = Pipeline::new(NESTED);
        assert_eq!(pipeline.passes(), ["a", "b<x,y>", "c", "d", "e", "f"]);
        assert_eq!(pipeline.flag_for_first(3), "-passes=a,cgscc(b<x,y>,function<eager>(c))");
        assert_eq!(pipeline.flag_for_first(6), format!("-passes={NESTED}"));
    }

    #[test]
    fn blames_the_first_pass_that_fails() {
        let pipeline = Pipeline::new(NESTED);
        let blame = |culprit: &str| pipeline.blame(pipeline.bisect(|flag| flag.contains(culprit)));
        assert_eq!(blame(",d"), "it first goes wrong after pass 4, d");
        assert_eq!(blame("),f"), "it first goes wrong after pass 6, f");
        assert_eq!(blame("-passes"), "it goes wrong with no pass at all");
    }
}
