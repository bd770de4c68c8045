//! Writes results so that a failed command leaves existing files as they were.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use tempfile::NamedTempFile;

use crate::input::is_standard;

/// Writes each file, or standard output for `-`. None is replaced until all are written.
pub fn write(files: &[(&Path, &[u8])]) -> Result<()> {
    let failure = |path: &Path| format!("cannot write {}", path.display());
    let mut staged = Vec::new();
    let mut streams = Vec::new();
    for &(path, bytes) in files {
        // A device or a pipe, such as /dev/null, must not be replaced by a file.
        let is_stream = fs::metadata(path).is_ok_and(|found| !found.is_file() && !found.is_dir());
        if is_standard(path) || is_stream {
            streams.push((path, bytes));
        } else {
            staged.push(stage(path, bytes).with_context(|| failure(path))?);
        }
    }
    for (path, bytes) in streams {
        stream(path, bytes).with_context(|| failure(path))?;
    }
    for (file, path) in staged {
        file.persist(&path).with_context(|| failure(&path))?;
    }
    Ok(())
}

/// Writes `bytes` beside `path`. Returns the new file and the path that it is to replace.
fn stage(path: &Path, bytes: &[u8]) -> io::Result<(NamedTempFile, PathBuf)> {
    if path.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    let path = resolve(path)?;
    let folder = path.parent().unwrap_or(&path);
    // tempfile's own way of creating a file would make it readable by its owner alone.
    let mut file = tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
    if let Ok(old) = fs::metadata(&path) {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.write_all(bytes)?;
    Ok((file, path))
}

/// The file that writing to `path` changes, through any symbolic link.
pub fn resolve(path: &Path) -> io::Result<PathBuf> {
    fs::canonicalize(path).or_else(|_| std::path::absolute(path))
}

fn stream(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let outcome = if is_standard(path) {
        let mut stdout = io::stdout().lock();
        stdout.write_all(bytes).and_then(|()| stdout.flush())
    } else {
        fs::write(path, bytes)
    };
    // A reader such as `head` has all that it wants.
    outcome.or_else(|error| match error.kind() {
        io::ErrorKind::BrokenPipe => Ok(()),
        _ => Err(error),
    })
}

/// Writes `text` to standard output.
pub fn print(text: &str) -> Result<()> {
    write(&[(Path::new("-"), text.as_bytes())])
}
