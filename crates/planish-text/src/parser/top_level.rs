//! The sequence of things that a file holds.

use planish_ir::DataLayout;

use super::Parser;
use super::fault::{Fault, Result, require};
use crate::lexer::Kind;

impl Parser<'_> {
    /// The whole file, less the function bodies.
    pub(super) fn top_level(&mut self, triple: Option<&str>) -> Result {
        self.header(triple)?;
        loop {
            match self.kind() {
                Kind::MetadataId => self.metadata_definition()?,
                Kind::MetadataName => self.named_metadata()?,
                Kind::GlobalName | Kind::GlobalId => self.global_definition()?,
                Kind::LocalName | Kind::LocalId => self.type_definition()?,
                Kind::ComdatName => self.comdat_definition()?,
                Kind::SummaryId => self.skip_summary()?,
                Kind::End => return Ok(()),
                _ => match self.word() {
                    b"define" => self.function_definition()?,
                    b"declare" => self.function_declaration()?,
                    b"attributes" => self.attribute_group()?,
                    b"module" => self.module_asm()?,
                    b"uselistorder" => self.global_use_list_order()?,
                    b"uselistorder_bb" => self.block_use_list_order()?,
                    b"target" | b"source_filename" => {
                        return Err(self.fault(format_args!("`{}` must come before all definitions", self.spelling())));
                    }
                    _ => return Err(self.expected("a definition or a declaration")),
                },
            }
        }
    }

    /// The source file's name, the triple unless one is given, and the data layout.
    fn header(&mut self, triple: Option<&str>) -> Result {
        let mut layout = None;
        loop {
            if self.eat_word("source_filename") {
                self.expect(Kind::Equals)?;
                self.tables.top_level().module.source_filename = self.interned_string()?;
            } else if !self.eat_word("target") {
                break;
            } else if self.eat_word("triple") {
                self.expect(Kind::Equals)?;
                self.tables.top_level().module.triple = self.interned_string()?;
            } else if self.eat_word("datalayout") {
                self.expect(Kind::Equals)?;
                layout = Some((self.offset(), self.string()?)).filter(|(_, text)| !text.is_empty());
            } else {
                return Err(self.expected("`triple` or `datalayout`"));
            }
        }
        if let Some(triple) = triple {
            self.tables.top_level().module.triple = self.cx.intern(triple);
        }
        let layout = match layout {
            Some((offset, text)) => {
                DataLayout::parse(&String::from_utf8_lossy(&text)).map_err(|error| Fault::new(offset, error))?
            }
            None => DataLayout::for_triple(&self.cx.str(self.tables.module.triple).to_string()).unwrap_or_default(),
        };
        require(self.cx.set_data_layout(layout), 0, "the data layout was needed before it was given")
    }

    /// `module asm "..."`
    fn module_asm(&mut self) -> Result {
        self.advance();
        self.expect_word("asm")?;
        let line = self.string()?;
        let asm = &mut self.tables.top_level().module.asm;
        asm.extend_from_slice(&line);
        if asm.last().is_some_and(|&last| last != b'\n') {
            asm.push(b'\n');
        }
        Ok(())
    }

    /// `^0 = kind: (...)`. A ThinLTO summary describes the module as it was, so like `opt` we drop it.
    fn skip_summary(&mut self) -> Result {
        self.advance();
        self.expect(Kind::Equals)?;
        let has_colon = self.at(Kind::Label);
        let is_number = match if has_colon { self.token().text } else { self.word() } {
            b"flags" | b"blockcount" => true,
            b"gv" | b"module" | b"typeid" => false,
            _ => return Err(self.expected("a kind of summary entry")),
        };
        self.advance();
        if !has_colon {
            self.expect(Kind::Colon)?;
        }
        if is_number {
            return self.u64().map(drop);
        }
        self.expect(Kind::LeftParen)?;
        let mut depth = 1_usize;
        while depth > 0 {
            match self.kind() {
                Kind::LeftParen => depth += 1,
                Kind::RightParen => depth -= 1,
                Kind::End | Kind::Invalid => return Err(self.expected("`)`")),
                _ => {}
            }
            self.advance();
        }
        Ok(())
    }
}
