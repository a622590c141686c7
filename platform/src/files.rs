//! Files and folders that only the user can read, and links.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

/// A path with its links resolved, in the form in which programs print it.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    dunce::canonicalize(path)
}

/// Creates a private file, open for writing. Fails if the path exists.
pub fn create_private_file(path: &Path) -> io::Result<File> {
    system::create_file(path)
}

/// Creates a private folder, and any that are missing above it. One that exists is left as it is.
pub fn create_private_folder(path: &Path) -> io::Result<()> {
    system::create_folder(path)
}

/// Creates a private folder in `parent`, which is removed when the result is dropped.
pub fn private_temp_folder(parent: &Path, prefix: &str) -> io::Result<TempDir> {
    system::temp_folder(tempfile::Builder::new().prefix(prefix), parent)
}

/// Replaces a file durably and whole with a private one, unless `write` fails.
pub fn replace_private_file<T, E>(
    path: &Path,
    failed: impl Fn(io::Error) -> E,
    write: impl FnOnce(&mut File) -> Result<T, E>,
) -> Result<T, E> {
    let staged =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(path), create_private_file);
    let mut staged = staged.map_err(&failed)?;
    let written = write(staged.as_file_mut())?;
    staged.as_file().sync_all().and_then(|()| Ok(staged.persist(path)?)).map_err(failed)?;
    Ok(written)
}

/// The root of the drive with this letter, on a system that has drives.
pub fn drive_root(letter: &str) -> Option<PathBuf> {
    cfg!(windows).then(|| format!("{letter}:\\").into())
}

/// Makes an existing file private.
pub fn make_private(file: &Path) -> io::Result<()> {
    system::restrict(file)
}

/// Whether only the user can read or write a file. On Windows any file is taken to be, as libpq takes it.
pub fn is_private(file: &Path) -> bool {
    system::is_private(file)
}

/// A handle by which to sync a folder's entries. Windows has none, and its file system journals them.
pub fn open_folder(path: &Path) -> io::Result<Option<File>> {
    cfg!(unix).then(|| File::open(path)).transpose()
}

/// Moves a folder to a place that is free or an empty folder. No file in it may be open.
pub fn rename_folder(from: &Path, to: &Path) -> io::Result<()> {
    if cfg!(windows) && to.exists() {
        std::fs::remove_dir(to)?;
    }
    std::fs::rename(from, to)
}

/// Makes `link` lead to the file or folder `original`.
pub fn link(original: &Path, link: &Path) -> io::Result<()> {
    system::link(original, link)
}

/// The files that a process has open for writing. Empty where the system doesn't list them in `/proc`.
pub fn files_being_written(process: u32) -> Vec<PathBuf> {
    let descriptors = std::fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten();
    // Each link's own mode tells how the file was opened.
    let is_writable =
        |link: &std::fs::DirEntry| link.metadata().is_ok_and(|it| !it.permissions().readonly());
    descriptors
        .flatten()
        .filter(is_writable)
        .filter_map(|link| link.path().read_link().ok())
        .collect()
}

#[cfg(unix)]
mod system {
    use std::fs::{self, DirBuilder, Permissions};
    pub(super) use std::os::unix::fs::symlink as link;
    use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};

    use super::{File, Path, TempDir, io};

    const FILE_MODE: u32 = 0o600;
    const FOLDER_MODE: u32 = 0o700;

    pub(super) fn create_file(path: &Path) -> io::Result<File> {
        File::options().write(true).create_new(true).mode(FILE_MODE).open(path)
    }

    pub(super) fn create_folder(path: &Path) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(FOLDER_MODE).create(path)
    }

    pub(super) fn temp_folder(
        builder: &mut tempfile::Builder,
        parent: &Path,
    ) -> io::Result<TempDir> {
        builder.permissions(Permissions::from_mode(FOLDER_MODE)).tempdir_in(parent)
    }

    pub(super) fn is_private(file: &Path) -> bool {
        file.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 == 0)
    }

    pub(super) fn restrict(file: &Path) -> io::Result<()> {
        fs::set_permissions(file, Permissions::from_mode(FILE_MODE))
    }
}

#[cfg(windows)]
mod system {
    use std::fs;
    use std::os::windows::fs::{symlink_dir, symlink_file};
    use std::process::Command;

    use super::{File, Path, TempDir, io};

    /// The owner, the system and the administrators, by ids that are the same in every language.
    const ALLOWED: [&str; 3] = ["*S-1-3-4", "*S-1-5-18", "*S-1-5-32-544"];

    pub(super) fn create_file(path: &Path) -> io::Result<File> {
        let file = File::create_new(path)?;
        restrict(path).map(|()| file)
    }

    pub(super) fn create_folder(path: &Path) -> io::Result<()> {
        if path.is_dir() {
            return Ok(());
        }
        fs::create_dir_all(path).and_then(|()| restrict(path))
    }

    pub(super) fn temp_folder(
        builder: &mut tempfile::Builder,
        parent: &Path,
    ) -> io::Result<TempDir> {
        let folder = builder.tempdir_in(parent)?;
        restrict(folder.path()).map(|()| folder)
    }

    pub(super) fn is_private(file: &Path) -> bool {
        file.exists()
    }

    /// Replaces the inherited access list. The system's own tool spares us unsafe code.
    pub(super) fn restrict(path: &Path) -> io::Result<()> {
        let rights = if path.is_dir() { "(OI)(CI)F" } else { "F" };
        let output = Command::new("icacls")
            .arg(std::path::absolute(path)?)
            .args(["/inheritance:r", "/grant:r"])
            .args(ALLOWED.map(|who| format!("{who}:{rights}")))
            .output()?;
        if output.status.success() {
            return Ok(());
        }
        let cause = String::from_utf8_lossy(&output.stderr);
        Err(io::Error::other(format!("it can't be made private: {}", cause.trim())))
    }

    /// A symbolic link needs Developer Mode. A hard link doesn't, but only serves for a file.
    pub(super) fn link(original: &Path, link: &Path) -> io::Result<()> {
        if original.is_dir() {
            return symlink_dir(original, link);
        }
        symlink_file(original, link).or_else(|_| fs::hard_link(original, link))
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn what_is_created_is_private_and_a_file_is_never_replaced() {
        let temp = private_temp_folder(&std::env::temp_dir(), "test-").unwrap();
        let (folder, file) = (temp.path().join("a/b"), temp.path().join("a/b/c"));
        create_private_folder(&folder).unwrap();
        create_private_file(&file).unwrap();
        let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
        assert_eq!([temp.path(), &folder, &file].map(mode), [0o700, 0o700, 0o600]);
        assert_eq!(create_private_file(&file).unwrap_err().kind(), io::ErrorKind::AlreadyExists);
    }
}
