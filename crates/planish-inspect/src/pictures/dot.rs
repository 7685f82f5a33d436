//! Graphviz's language. All text goes through [`quote`], so no name can be taken for markup.

use std::fmt::{Display, Write};

/// Longer lines are folded, and cut short after so many rows.
const COLUMNS: usize = 100;
const MAX_ROWS: usize = 4;

/// The style of loops, and of the edges that close them.
pub(super) const LOOP: &str = "color=\"#1f5fbf\", penwidth=2";
/// The style of what is unreachable, or not defined here.
pub(super) const ABSENT: &str = "style=\"filled,dashed\", color=gray50, fontcolor=gray35";

/// `text` as a label, with its lines flush left if there are several.
pub(super) fn quote(text: &str) -> String {
    let end_of_row = if text.contains('\n') || text.len() > COLUMNS { "\\l" } else { "" };
    let mut label = String::from('"');
    for line in text.lines() {
        for (column, letter) in line.chars().enumerate() {
            if column == COLUMNS * MAX_ROWS {
                label.push_str("...");
                break;
            }
            if column > 0 && column % COLUMNS == 0 {
                label.push_str("\\l    ");
            }
            match letter {
                '"' | '\\' => label.extend(['\\', letter]),
                '&' => label.push_str("&amp;"),
                _ if letter.is_control() => label.push(char::REPLACEMENT_CHARACTER),
                _ => label.push(letter),
            }
        }
        label.push_str(end_of_row);
    }
    label + "\""
}

/// The style of something that runs `amount` times, from white for never to red for `greatest`, on a logarithmic scale.
pub(super) fn heat(amount: f64, greatest: f64) -> String {
    let share = if amount > 0.0 { (amount.ln_1p() / greatest.ln_1p()).min(1.0) } else { 0.0 };
    let (green, blue) = (255.0 - 145.0 * share * share, 255.0 - 175.0 * share);
    format!("fillcolor=\"#ff{:02x}{:02x}\"", green as u8, blue as u8)
}

/// A directed graph being written. Its nodes are numbered.
pub(super) struct Graph {
    text: String,
    clusters: usize,
}

impl Graph {
    pub fn new() -> Self {
        let text = "digraph {\n\
            graph [fontname=Helvetica, labelloc=t];\n\
            node [shape=box, style=filled, fillcolor=white, fontname=Courier, fontsize=11];\n\
            edge [fontname=Helvetica, fontsize=10];\n";
        Self { text: text.into(), clusters: 0 }
    }

    fn statement(&mut self, subject: impl Display, label: &str, styles: &[&str]) {
        let _ = write!(self.text, "{subject} [label={}", quote(label));
        styles.iter().filter(|style| !style.is_empty()).for_each(|style| self.text.extend([", ", style]));
        self.text.push_str("];\n");
    }

    pub fn node(&mut self, number: usize, label: &str, styles: &[&str]) {
        self.statement(format_args!("n{number}"), label, styles);
    }

    pub fn edge(&mut self, from: usize, to: usize, label: &str, styles: &[&str]) {
        self.statement(format_args!("n{from} -> n{to}"), label, styles);
    }

    /// Puts a frame round the nodes that are added until [`Self::close_frame`].
    pub fn open_frame(&mut self, label: &str, styles: &[&str]) {
        let _ = writeln!(self.text, "subgraph cluster{} {{", self.clusters);
        self.clusters += 1;
        self.statement("graph", label, &[&["labeljust=l, fontsize=10"], styles].concat());
    }

    pub fn close_frame(&mut self) {
        self.text.push_str("}\n");
    }

    pub fn finish(mut self, title: &str) -> String {
        self.statement("graph", title, &[]);
        self.text + "}\n"
    }
}
