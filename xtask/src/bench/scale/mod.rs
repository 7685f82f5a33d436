//! How the time and memory of a whole run grow with the size of the input.

mod template;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::growth::{MAX_RATIO, SCALE};
use super::measure::{self, Cost};
use crate::process::command;
use crate::tool::{Tool, ToolArgs};
use template::Template;

/// Each file of templates, and what repeats in it.
const SHAPES: [(&str, &str); 7] = [
    ("diamonds", "Diamonds in a chain"),
    ("switch", "Cases in a switch"),
    ("memory", "Loads and stores in one block"),
    ("allocas", "Allocas"),
    ("chain", "Functions in a call chain"),
    ("cycle", "Functions in one recursive cycle"),
    ("arc", "Live ARC pointers"),
];

/// The command line of `bench scale`.
#[derive(clap::Args)]
pub struct Args {
    /// The shapes or variants to measure, such as `switch` or `arc/slots` [default: all]
    names: Vec<String>,
    #[command(flatten)]
    tool: ToolArgs,
    /// The size of the smaller input; the larger is ten times that
    #[arg(long, default_value_t = 5_000, value_parser = clap::value_parser!(u32).range(1..))]
    size: u32,
    /// Fail if a run takes this long
    #[arg(long, default_value_t = 60, value_name = "SECONDS")]
    limit: u32,
    /// Keep the best of this many runs
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..))]
    rounds: u32,
    /// Leave the inputs in this folder
    #[arg(long, value_name = "FOLDER")]
    keep: Option<PathBuf>,
}

/// What one variant costs at the two sizes.
struct Growth {
    name: String,
    small: Cost,
    large: Cost,
}

impl Growth {
    fn ratios(&self) -> [f64; 2] {
        [self.large.seconds / self.small.seconds, self.large.megabytes / self.small.megabytes]
    }

    fn worst_ratio(&self) -> f64 {
        let [time, memory] = self.ratios();
        time.max(memory)
    }

    fn cells(&self) -> String {
        let (Growth { name, small, large }, [time, memory]) = (self, self.ratios());
        format!(
            "`{name}` | {time:.1} ({:.3} / {:.3} s) | {memory:.1} ({:.0} / {:.0} MB)",
            large.seconds, small.seconds, large.megabytes, small.megabytes
        )
    }
}

/// Prints a row for the worst variant of each shape, and fails if any grew too fast.
pub fn run(args: &Args) -> Result<()> {
    let (shapes, tool, scratch) = (args.shapes()?, args.tool.prepare()?, tempfile::tempdir()?);
    let folder = args.keep.as_deref().unwrap_or(scratch.path());
    fs::create_dir_all(folder)?;
    let (mut rows, mut too_costly) = (Vec::new(), Vec::new());
    for (title, variants) in shapes {
        let all = variants.iter().map(|variant| args.measure(&tool, variant, folder)).collect::<Result<Vec<_>>>()?;
        let worst = all.iter().max_by(|one, other| one.worst_ratio().total_cmp(&other.worst_ratio()));
        rows.extend(worst.map(|worst| format!("| {title} | {} |", worst.cells())));
        too_costly.extend(all.into_iter().filter(|growth| growth.worst_ratio() > MAX_RATIO).map(|growth| growth.name));
    }
    println!("| Shape | Worst variant | Time | Peak memory |\n| --- | --- | --- | --- |\n{}", rows.join("\n"));
    ensure!(too_costly.is_empty(), "time or memory grew more than {MAX_RATIO} times for {}", too_costly.join(", "));
    Ok(())
}

impl Args {
    /// The title of each shape, and its chosen variants.
    fn shapes(&self) -> Result<Vec<(&'static str, Vec<Template>)>> {
        let is_called = |variant: &Template, name: &String| Path::new(&variant.name).starts_with(name);
        let mut shapes = Vec::new();
        for (shape, title) in SHAPES {
            shapes.push((title, Template::load(shape)?));
        }
        for name in &self.names {
            let is_known = shapes.iter().flat_map(|(_, variants)| variants).any(|variant| is_called(variant, name));
            ensure!(is_known, "tests/scale has no shape or variant `{name}`");
        }
        for (_, variants) in &mut shapes {
            variants.retain(|variant| self.names.is_empty() || self.names.iter().any(|name| is_called(variant, name)));
        }
        Ok(shapes)
    }

    fn measure(&self, tool: &Tool, variant: &Template, folder: &Path) -> Result<Growth> {
        let cost = |size: u64| {
            let input = folder.join(format!("{}.{size}.ll", variant.name.replace('/', "-")));
            fs::write(&input, variant.expand(size)?)?;
            let optimize = command!(&tool.path, tool.pipeline_flag(), &input, "-o", "/dev/null");
            measure::best_within(self.limit, self.rounds, &optimize)
                .with_context(|| format!("`{}` at size {size} failed, or took {} s", variant.name, self.limit))
        };
        let size = u64::from(self.size);
        let growth = Growth { name: variant.name.clone(), small: cost(size)?, large: cost(size * SCALE as u64)? };
        eprintln!("{}", growth.cells());
        Ok(growth)
    }
}
