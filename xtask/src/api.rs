//! Lists the public API in `crates/planish/api.txt`, so that every change to it shows in a diff.
//!
//! The listing is read from rustdoc's pages. Only they have what a user sees: re-exports resolved, hidden items left
//! out, and macros expanded.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use regex_lite::Regex;

use crate::process::{Run, command};

/// The command line of `cargo xtask api`.
#[derive(clap::Args)]
pub struct Args {
    /// Write nothing, and fail if the committed listing is stale
    #[arg(long)]
    check: bool,
}

/// Regenerates the listing, or checks that it is fresh.
pub fn run(args: &Args) -> Result<()> {
    let workspace = crate::workspace();
    let target = workspace.join("target");
    let mut doc = command!(env!("CARGO"), "doc", "--quiet", "--no-deps", "--lib", "--package", "planish");
    doc.arg("--target-dir").arg(&target).current_dir(workspace).run()?;

    let listing = listing(&target.join("doc/planish"))?;
    let path = workspace.join("crates/planish/api.txt");
    if args.check {
        ensure!(read(&path)? == listing, "{} is stale: run `cargo xtask api`, and read the diff", path.display());
        return Ok(());
    }
    Ok(fs::write(path, listing)?)
}

fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
}

/// The path of each item, with its declarations below it. The prelude only repeats items, so it has just the paths.
fn listing(pages: &Path) -> Result<String> {
    let (index, reader) = (read(&pages.join("all.html"))?, PageReader::new()?);
    let links = Regex::new(r#"<li><a href="([^"]+\.html)">([\w:]+)</a>"#)?;
    let mut items: Vec<[&str; 2]> = links.captures_iter(&index).map(|link| link.extract().1).collect();
    items.sort_unstable_by_key(|&[_, path]| path);

    let mut listing = String::new();
    for [page, path] in items {
        listing += &format!("{path}\n");
        if path.starts_with("prelude::") {
            continue;
        }
        let declarations = reader.declarations(&read(&pages.join(page))?);
        ensure!(!declarations.is_empty(), "rustdoc's page for {path} has a form that this command does not know");
        listing.extend(declarations.iter().map(|declaration| format!("    {declaration}\n")));
    }
    Ok(listing)
}

struct PageReader {
    /// The start of the sections that are about other items too.
    inherited: Regex,
    declaration: Regex,
    trait_impl: Regex,
    markup: Regex,
}

impl PageReader {
    fn new() -> Result<Self> {
        Ok(Self {
            inherited: Regex::new(r#"<h2 id="(deref-methods|trait-implementations|synthetic|implementors|foreign)"#)?,
            declaration: Regex::new(
                r#"(?s)<pre class="rust item-decl">(.*?)</pre>|<h4 class="code-header">(pub .*?)</h4>"#,
            )?,
            trait_impl: Regex::new(r#"(?s)<h3 class="code-header">impl(?:&lt;.*?&gt;)? (.*?)</h3>"#)?,
            markup: Regex::new(r"(?s)<summary.*?</summary>|<[^>]*>")?,
        })
    }

    /// The item's own declaration, those of its inherent methods and constants, and the traits that it implements.
    fn declarations(&self, page: &str) -> Vec<String> {
        let page = page.split_once(r#"<h2 id="synthetic-implementations""#).map_or(page, |(explicit, _)| explicit);
        let (own, rest) = page.split_at(self.inherited.find(page).map_or(page.len(), |section| section.start()));
        let mut lines: Vec<String> = self.declaration.find_iter(own).map(|found| self.text(found.as_str())).collect();
        if let Some(members) = lines.get_mut(1..) {
            members.sort_unstable();
        }
        let impls = self.trait_impl.captures_iter(rest).map(|found| self.text(&found[1]));
        let mut traits: Vec<String> = impls.filter_map(|text| Some(text.split_once(" for ")?.0.into())).collect();
        traits.sort_unstable();
        traits.dedup();
        if !traits.is_empty() {
            lines.push(format!("impl {}", traits.join(", ")));
        }
        lines
    }

    fn text(&self, html: &str) -> String {
        let html = html.replace("<div", " <div");
        let text = self.markup.replace_all(&html, "").replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        text.split_whitespace().collect::<Vec<_>>().join(" ").replace("( ", "(").replace(", )", ")")
    }
}
