//! A stand-in for the file system in which a crate's files are rewritten and all else is a link.
//!
//! A file keeps its whole absolute path below the mirror's folder, and the other entries of the
//! folders on the way are links to the real ones, so `include_str!("../README.md")` still works.

use std::collections::BTreeSet;
use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pathcov_flow::edit::{self, Edit, Layer, Rewritten};
use pathcov_flow::source::{Crate, FileId, normalise};

/// Ends the name of a second copy of a file, before a number.
const COPY: &str = ".pathcov-copy-";

/// Holds every mirror, in `target/pathcov`.
pub const FOLDER: &str = "mirrors";

/// Whether the user wants to look at the mirrors afterwards.
pub fn are_kept() -> bool {
    std::env::var_os("PATHCOV_KEEP_MIRRORS").is_some()
}

/// Stands in a comment in each rewritten file, to show where a crate reads one as data. It is in parts,
/// since pathcov measures its own code.
pub fn mark() -> String {
    ["pathcov", "mirror", "ends"].join("-")
}

/// Removes the mirrors that a killed run left in `folder`, which is `target/pathcov`.
pub fn sweep(folder: &Path) -> Result<()> {
    crate::files::empty_folder(&folder.join(FOLDER))
}

/// Removed when dropped: its links lead back up the tree, which would trap tools that follow them.
pub struct Mirror<'a> {
    folder: PathBuf,
    pub krate: &'a Crate,
    /// It has edits, which may name the runtime.
    pub has_runtime: bool,
    /// For each file, its text, and for each of its edits the index among the caller's.
    files: Vec<(Rewritten, Vec<Option<usize>>)>,
}

impl<'a> Mirror<'a> {
    pub fn create(folder: PathBuf, krate: &'a Crate, edits: &[(FileId, Edit)]) -> Result<Self> {
        crate::files::empty_folder(&folder)?;
        let mut mirror = Mirror {
            folder,
            krate,
            has_runtime: !edits.is_empty(),
            files: Vec::new(),
        };
        let mut by_file = vec![(Vec::new(), Vec::new()); krate.files.len()];
        let own = mirror
            .own_edits()
            .into_iter()
            .map(|(file, edit)| (file, edit, None));
        let given = edits
            .iter()
            .enumerate()
            .map(|(index, (file, edit))| (*file, edit.clone(), Some(index)));
        for (file, edit, index) in own.chain(given) {
            by_file[file.0].0.push(edit);
            by_file[file.0].1.push(index);
        }
        // Every real file and folder is made before any link, so nothing is written through one.
        for folder in mirror.folders_of_code() {
            fs_err::create_dir_all(mirror.inside(folder))?;
        }
        for (index, (edits, indices)) in by_file.into_iter().enumerate() {
            let text = &krate.files[index].text;
            let rewritten = edit::rewrite(text, 0..text.len(), &edits);
            fs_err::write(mirror.path(FileId(index)), &rewritten.text)?;
            mirror.files.push((rewritten, indices));
        }
        mirror.link_the_rest()?;
        Ok(mirror)
    }

    fn own_edits(&self) -> Vec<(FileId, Edit)> {
        let mut edits = Vec::new();
        for (index, file) in self.krate.files.iter().enumerate() {
            // A file may end in a comment, which would swallow whatever is added after it.
            let runtime = (index == 0 && self.has_runtime).then_some("extern crate __pathcov;");
            let ending = format!("\n/* {} */{}", mark(), runtime.unwrap_or_default());
            edits.push((
                FileId(index),
                Edit::insert(file.text.len(), Layer::Item, ending),
            ));
            if let Some((parent, arguments)) = file.included_at.clone() {
                let path = format!("{:?}", self.path(FileId(index)).to_string_lossy());
                edits.push((parent, Edit::replace(arguments, Layer::Item, path)));
            }
            if let Some((parent, at)) = file.redirect_at {
                let attribute = format!(
                    "#[path = {:?}] ",
                    self.path(FileId(index)).to_string_lossy()
                );
                // This layer keeps it next to its `mod`, after any item that is inserted there.
                edits.push((parent, Edit::insert(at, Layer::Probe, attribute)));
            }
        }
        edits
    }

    /// These are never links, or a `..` in a module's path would lead to the user's own file.
    fn folders_of_code(&self) -> BTreeSet<&'a Path> {
        let of_files = self.krate.files.iter().flat_map(|file| {
            let passed = file.passed_folders.iter().map(PathBuf::as_path);
            passed.chain(file.path.parent())
        });
        of_files.collect()
    }

    /// Links all that lies beside the code, and of the folders above only what the text names. A
    /// kill leaves the links behind, so none should lead to a home folder or the like unasked.
    fn link_the_rest(&self) -> Result<()> {
        let files = || self.krate.files.iter();
        let parents: BTreeSet<&Path> = files().filter_map(|file| file.path.parent()).collect();
        let real = self.folders_of_code().into_iter();
        let folders: BTreeSet<&Path> = real.flat_map(Path::ancestors).collect();
        let lines = files().flat_map(|file| file.text.lines());
        let paths = lines.filter(|line| line.contains('"') && line.contains('/'));
        let names: BTreeSet<&str> = paths.flat_map(|line| line.split(['"', '/'])).collect();
        for folder in folders {
            let is_code = parents.contains(folder) || folder.join("Cargo.toml").exists();
            let is_wanted = |entry: &DirEntry| {
                is_code && !self.folder.starts_with(entry.path())
                    || names.contains(&*entry.file_name().to_string_lossy())
            };
            // An ancestor may allow passing through but not listing.
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
            for entry in entries.filter(is_wanted) {
                if let Err(error) = crate::os::link(&entry.path(), &self.inside(&entry.path()))
                    && error.kind() != std::io::ErrorKind::AlreadyExists
                {
                    return Err(error.into());
                }
            }
        }
        Ok(())
    }

    fn inside(&self, real: &Path) -> PathBuf {
        self.folder.join(real.strip_prefix("/").unwrap_or(real))
    }

    /// A second use of a file gets a name of its own, even in `file!()`: rustc takes two files of
    /// one name to have one text.
    pub fn path(&self, file: FileId) -> PathBuf {
        let source = &self.krate.files[file.0];
        let mut path = self.inside(&source.path).into_os_string();
        if source.redirect_at.is_some() {
            path.push(format!("{COPY}{}", file.0));
        }
        path.into()
    }

    /// The user's file that a path in the mirror stands for. Other paths stay as they are.
    pub fn original(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.folder) {
            Ok(below) => Path::new("/").join(split_copy(&below.to_string_lossy()).0),
            Err(_) => path.into(),
        }
    }

    /// Values for `--remap-path-prefix` that give `file!()` its usual text. The last match wins.
    pub fn remappings(&self, directory: &Path) -> [String; 2] {
        [
            format!("{}=/", self.folder.display()),
            format!("{}=", self.inside(directory).display()),
        ]
    }

    /// For a byte of a rewritten file: the byte of the user's text, and the caller's edit that wrote it.
    pub fn trace(&self, file: FileId, offset: usize) -> (usize, Option<usize>) {
        let (rewritten, indices) = &self.files[file.0];
        let origin = rewritten.origin(offset);
        (origin.offset, origin.edit.and_then(|edit| indices[edit]))
    }
}

/// The file that rustc, run in `directory`, means by `name` when it compiles a mirror.
pub fn file_named(krate: &Crate, directory: &Path, name: &str) -> Option<FileId> {
    let (name, copy) = split_copy(name);
    let path = normalise(&directory.join(name));
    copy.or_else(|| krate.files.iter().position(|file| file.path == path))
        .map(FileId)
}

fn split_copy(name: &str) -> (&str, Option<usize>) {
    name.rsplit_once(COPY)
        .map_or((name, None), |(original, number)| {
            (original, number.parse().ok())
        })
}

impl Drop for Mirror<'_> {
    fn drop(&mut self) {
        if !are_kept() {
            let _ = std::fs::remove_dir_all(&self.folder);
        }
    }
}
