//! The command's input, which a failure report needs a second time: one module, or several to link.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use planish_api::input::{self, Warn};
use planish_api::link::{self, Input};
use planish_api::{Error, Format};
use planish_ir::{Global, Module};
use planish_parallel::Stages;

use crate::options::Options;
use crate::resolutions::{self, ResolvedInputs};

pub(super) struct InputFile<'a> {
    pub(super) name: String,
    path: PathBuf,
    contents: Contents<'a>,
}

enum Contents<'a> {
    /// It stays on disk, so that its bytes take no memory while the passes run.
    File,
    /// It can be read only once.
    Stream(Vec<u8>),
    Linked(Vec<InputFile<'a>>, &'a Options),
    Resolved(ResolvedInputs, &'a Options),
}

impl<'a> InputFile<'a> {
    /// What `options` name as the input.
    pub(super) fn of(options: &'a Options) -> Result<Self, Error> {
        if let Some(path) = &options.resolutions {
            let contents = Contents::Resolved(ResolvedInputs::open(path)?, options);
            return Ok(Self { name: link::LINKED.into(), path: PathBuf::new(), contents });
        }
        if options.input.iter().filter(|path| super::is_standard_stream(path)).count() > 1 {
            return Err(Error::Usage("standard input is named twice".into()));
        }
        let mut files = options.input.iter().map(|path| Self::open(path)).collect::<Result<Vec<_>, _>>()?;
        if files.len() == 1 && !files[0].is_archive() {
            return Ok(files.remove(0));
        }
        Ok(Self { name: link::LINKED.into(), path: PathBuf::new(), contents: Contents::Linked(files, options) })
    }

    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let name = if super::is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        let contents = if super::is_standard_stream(path) {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).map(|_| Contents::Stream(bytes))
        } else if path.is_file() {
            Ok(Contents::File)
        } else {
            input::read(path).map(Contents::Stream)
        };
        Ok(Self { contents: contents.map_err(|error| Error::Read(name.clone(), error))?, path: path.into(), name })
    }

    fn is_archive(&self) -> bool {
        if let Contents::Stream(bytes) = &self.contents {
            return link::is_archive(bytes);
        }
        let mut start = [0; 8];
        File::open(&self.path).and_then(|mut file| file.read_exact(&mut start)).is_ok() && link::is_archive(&start)
    }

    /// The bytes of one file that holds the module.
    pub(super) fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match &self.contents {
            Contents::File => input::read(&self.path).map(Cow::Owned),
            Contents::Stream(bytes) => Ok(Cow::Borrowed(bytes)),
            Contents::Linked(_, options) | Contents::Resolved(_, options) => {
                let module = self.load(options, &|_| {}, &mut Stages::default());
                let (module, mut bytes) = (module.map_err(|error| io::Error::other(error.to_string()))?, Vec::new());
                planish_api::write(&module, &mut bytes, Format::Bitcode).map(|()| Cow::Owned(bytes))
            }
        }
    }

    /// The module, ready for the passes.
    pub(super) fn load(&self, options: &Options, warn: Warn, stages: &mut Stages) -> Result<Module, Error> {
        if let Contents::Resolved(resolved, _) = &self.contents {
            let mut module = super::link(stages.run("reading", || resolved.inputs())?, options, warn, stages)?;
            resolutions::drop_unused_old_names(&mut module);
            return Ok(module);
        }
        let Contents::Linked(files, _) = &self.contents else {
            let contents =
                stages.run("reading", || self.read()).map_err(|error| Error::Read(self.name.clone(), error))?;
            return super::parse_in_stages(contents, self, options, warn, stages);
        };
        let modules = stages.run("reading", || planish_parallel::map(files, |file| file.modules(options)));
        let modules = modules.into_iter().collect::<Result<Vec<_>, _>>()?;
        super::link(modules.into_iter().flatten().collect(), options, warn, stages)
    }

    /// The globals of its `module` that must be in one object with their users.
    pub(super) fn pinned(&self, module: &Module) -> Vec<Global> {
        if let Contents::Resolved(resolved, _) = &self.contents { resolved.pinned(module) } else { Vec::new() }
    }

    /// The module in the file, or those in the archive.
    fn modules(&self, options: &Options) -> Result<Vec<Input<'_>>, Error> {
        let bytes = self.read().map_err(|error| Error::Read(self.name.clone(), error))?;
        if !link::is_archive(&bytes) {
            return Ok(vec![Input::new(&self.name, bytes)]);
        }
        let members = link::members(&self.name, &self.path, &bytes)?;
        Ok(if options.only_needed_members { members.into_iter().map(Input::only_if_needed).collect() } else { members })
    }
}
