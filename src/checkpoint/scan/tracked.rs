//! The paths that git tracks, which are saved even where an ignore rule applies.

use std::hash::BuildHasher;
use std::sync::OnceLock;

use rustc_hash::FxBuildHasher;

use crate::call::{Code, Result};
use crate::checkpoint::path::TreePath;
use crate::checkpoint::repository::Repository;
use crate::workspace::git;

/// The index of one repository, on top of those of the repositories around it.
pub struct Tracked<'a> {
    repository: &'a Repository<'a>,
    outer: Option<&'a Tracked<'a>>,
    folder: TreePath,
    /// Sorted paths that end in NUL. Git is asked only when an answer is not in the stat cache.
    paths: OnceLock<Result<Vec<u8>>>,
    /// Changes with this index or an outer one.
    pub key: u64,
}

impl<'a> Tracked<'a> {
    pub fn new(repository: &'a Repository<'a>) -> Self {
        let folder = TreePath::default();
        Self { repository, outer: None, key: repository.index_key(&folder), folder, paths: OnceLock::new() }
    }

    /// Adds the submodule or nested repository at `folder`.
    pub fn nested(&'a self, folder: &TreePath) -> Self {
        let key = FxBuildHasher.hash_one((self.key, self.repository.index_key(folder)));
        Self { repository: self.repository, outer: Some(self), folder: folder.clone(), paths: OnceLock::new(), key }
    }

    /// Whether `path` is tracked, or is a folder with something tracked in it.
    pub fn contains(&self, path: &TreePath) -> Result<bool> {
        let paths = self.paths.get_or_init(|| self.list()).as_ref().map_err(Clone::clone)?;
        let file = path.below(&self.folder).unwrap_or_default();
        let folder = [file, b"/"].concat();
        let is_here = first_from(paths, file) == file || first_from(paths, &folder).starts_with(&folder);
        Ok(is_here || self.outer.map_or(Ok(false), |outer| outer.contains(path))?)
    }

    fn list(&self) -> Result<Vec<u8>> {
        match git::stdout(&self.repository.git(&self.folder, ["ls-files", "-z"])) {
            // A broken or foreign repository inside the tree must not stop the save.
            Err(error) if self.outer.is_some() && matches!(error.code, Code::GitFailed | Code::NotARepository) => {
                Ok(Vec::new())
            }
            paths => paths,
        }
    }
}

/// The first of the sorted `paths` that is not before `wanted`, or nothing.
fn first_from<'a>(mut paths: &'a [u8], wanted: &[u8]) -> &'a [u8] {
    let mut found = &[][..];
    while !paths.is_empty() {
        let start = memchr::memrchr(0, &paths[..paths.len() / 2]).map_or(0, |end| end + 1);
        let (before, rest) = paths.split_at(start);
        let (path, after) = crate::checkpoint::store::folder::split_at(0, rest).unwrap_or((rest, &[]));
        if path < wanted {
            paths = after;
        } else {
            (found, paths) = (path, before);
        }
    }
    found
}
