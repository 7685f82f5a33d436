//! A whole module: its sections in order, rendered on all threads a little at a time.

use std::io::{self, Write};

use rustc_hash::FxHashSet;

use super::numbering::Numbering;
use super::printer::Printer;
use super::text::Text;
use crate::{Body, Module};

/// About how many lines one task renders: few enough that its text stays in the processor's cache.
const LINES_PER_TASK: usize = 4096;
/// How many tasks each thread gets before their text is written, so that uneven tasks even out.
const TASKS_PER_THREAD: usize = 8;

/// Writes `module` as the text that `opt -S` gives. The writes are large, so `out` needs no buffer.
pub fn module(module: &Module, out: &mut impl Write) -> io::Result<()> {
    write_module(module, &Numbering::new(module), out)
}

pub(super) fn write_module(module: &Module, numbering: &Numbering, out: &mut dyn Write) -> io::Result<()> {
    let [variables, aliases, ifuncs, functions] = &numbering.sections;
    let tasks = match rayon::current_num_threads() {
        1 => 1,
        threads => threads * TASKS_PER_THREAD,
    };
    let mut stream = Stream { printers: (0..tasks).map(|_| Printer::new(module, Some(numbering))).collect(), out };

    stream.items(&[module], |_| 1, |printer, module| printer.header(module))?;
    stream.section(&numbering.structs, |printer, &ty| printer.struct_definition(ty))?;

    let mut seen = FxHashSet::default();
    let comdats = functions.iter().chain(variables).filter_map(|&global| module.global(global).comdat);
    let comdats: Vec<_> = comdats.filter(|comdat| seen.insert(comdat.name)).collect();
    stream.paragraphs(&comdats, |_| 1, |printer, &comdat| printer.comdat_definition(comdat))?;

    for globals in [variables, aliases, ifuncs] {
        stream.section(globals, |printer, &global| printer.global(module, global))?;
    }
    stream.paragraphs(
        functions,
        |&function| 1 + module.body(function).map_or(0, Body::inst_count),
        |printer, &function| printer.global(module, function),
    )?;
    stream.section(&numbering.attr_group_order, |printer, &attrs| printer.attr_group_definition(attrs))?;
    stream.section(&module.named_metadata, Printer::named_metadata)?;
    stream.section(&numbering.metadata_order, |printer, &md| printer.metadata_definition(md))
}

struct Stream<'a, 'out> {
    /// One for each task of a batch.
    printers: Vec<Printer<'a>>,
    out: &'out mut dyn Write,
}

impl<'a> Stream<'a, '_> {
    /// A blank line, then a line for each item; nothing if there are none.
    fn section<T: Sync>(&mut self, items: &[T], print: impl Fn(&mut Printer<'a>, &T) + Sync) -> io::Result<()> {
        self.printers[0].put_if(!items.is_empty(), "\n");
        self.items(
            items,
            |_| 1,
            |printer, item| {
                print(printer, item);
                printer.out.push(b'\n');
            },
        )
    }

    /// Each item after a blank line.
    fn paragraphs<T: Sync>(
        &mut self,
        items: &[T],
        lines: impl Fn(&T) -> usize,
        print: impl Fn(&mut Printer<'a>, &T) + Sync,
    ) -> io::Result<()> {
        self.items(items, lines, |printer, item| {
            printer.out.push(b'\n');
            print(printer, item);
            printer.out.push(b'\n');
        })
    }

    fn items<T: Sync>(
        &mut self,
        mut items: &[T],
        lines: impl Fn(&T) -> usize,
        print: impl Fn(&mut Printer<'a>, &T) + Sync,
    ) -> io::Result<()> {
        let render = |printer: &mut Printer<'a>, task: &[T]| task.iter().for_each(|item| print(printer, item));
        while !items.is_empty() {
            let mut batch = Vec::new();
            while !items.is_empty() && batch.len() < self.printers.len() {
                let mut total = 0;
                let last = items.iter().position(|item| {
                    total += lines(item);
                    total >= LINES_PER_TASK
                });
                let task;
                (task, items) = items.split_at(last.map_or(items.len(), |last| last + 1));
                batch.push(task);
            }
            let printers = &mut self.printers[..batch.len()];
            match batch[..] {
                [task] => render(&mut printers[0], task),
                _ => _ = planish_parallel::map((&mut *printers, batch), |(printer, task)| render(printer, task)),
            }
            for printer in printers {
                self.out.write_all(&printer.out)?;
                printer.out.clear();
            }
        }
        Ok(())
    }
}

impl Printer<'_> {
    fn header(&mut self, module: &Module) {
        let source = module.str(module.source_filename);
        if !source.is_empty() && !source.contains(&b'\n') && !source.contains(&b'\r') {
            self.out.put([b"; ModuleID = '", &**source, b"'\n"].concat());
        }
        let properties = [
            ("source_filename = ", &**source),
            ("target datalayout = ", module.data_layout().as_str().as_bytes()),
            ("target triple = ", module.str(module.triple)),
        ];
        for (key, value) in properties.into_iter().filter(|(_, value)| !value.is_empty()) {
            self.out.put(key);
            self.out.quoted(value);
            self.out.push(b'\n');
        }
        self.put_if(!module.asm.is_empty(), "\n");
        for line in module.asm.split_inclusive(|&byte| byte == b'\n') {
            self.out.put("module asm ");
            self.out.quoted(line.strip_suffix(b"\n").unwrap_or(line));
            self.out.push(b'\n');
        }
    }
}
