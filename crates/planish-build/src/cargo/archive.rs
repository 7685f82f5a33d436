//! Replacing a crate's modules in its `.rlib` or static library by objects.

use std::io::{self, Cursor};
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use object::read::archive::ArchiveFile;

use super::backend::{Backend, OBJECT_SUFFIX};
use crate::error::{Error, cannot, read, write};

pub(super) fn compile_members(backend: &Backend<'_>, path: &Path) -> Result<(), Error> {
    let contents = read(path)?;
    let old = members(&contents).map_err(io::Error::other).map_err(cannot(format!("read {}", path.display())))?;
    let (mut new, mut is_changed) = (Vec::new(), false);
    for (name, data) in old {
        let Some(objects) = backend.compile_object(&name, data)? else {
            new.push(NewArchiveMember::new(data, &DEFAULT_OBJECT_READER, name));
            continue;
        };
        is_changed = true;
        for (index, object) in objects.iter().enumerate() {
            // rustc knows the objects of Rust code by their suffix.
            let name = format!("{}.{index}{OBJECT_SUFFIX}", name.trim_end_matches(OBJECT_SUFFIX));
            new.push(NewArchiveMember::new(read(object)?, &DEFAULT_OBJECT_READER, name));
        }
    }
    if !is_changed {
        return Ok(());
    }
    let mut archive = Cursor::new(Vec::new());
    let written = write_archive_to_stream(&mut archive, &new, ArchiveKind::Gnu, false, None);
    written.map_err(cannot(format!("write {}", path.display())))?;
    write(path, archive.into_inner())
}

fn members(archive: &[u8]) -> object::Result<Vec<(String, &[u8])>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(archive)?.members() {
        let member = member?;
        members.push((String::from_utf8_lossy(member.name()).into_owned(), member.data(archive)?));
    }
    Ok(members)
}
