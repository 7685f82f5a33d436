//! The command's input, which a failure report needs a second time.

use std::borrow::Cow;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use planish_api::{Error, input};

pub(super) struct InputFile {
    pub(super) name: String,
    contents: Contents,
}

enum Contents {
    /// It stays on disk, so that its bytes take no memory while the passes run.
    File(PathBuf),
    /// It can be read only once.
    Stream(Vec<u8>),
}

impl InputFile {
    pub(super) fn open(path: &Path) -> Result<Self, Error> {
        let name = if super::is_standard_stream(path) { "<stdin>".into() } else { path.display().to_string() };
        let contents = if super::is_standard_stream(path) {
            let mut bytes = Vec::new();
            io::stdin().read_to_end(&mut bytes).map(|_| Contents::Stream(bytes))
        } else if path.is_file() {
            Ok(Contents::File(path.into()))
        } else {
            input::read(path).map(Contents::Stream)
        };
        Ok(Self { contents: contents.map_err(|error| Error::Read(name.clone(), error))?, name })
    }

    pub(super) fn read(&self) -> io::Result<Cow<'_, [u8]>> {
        match &self.contents {
            Contents::File(path) => input::read(path).map(Cow::Owned),
            Contents::Stream(bytes) => Ok(Cow::Borrowed(bytes)),
        }
    }
}
