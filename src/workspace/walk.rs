//! Lists the files of a workspace as git would see them, with or without a repository.

use std::path::Path;

use ignore::WalkBuilder;

use super::{Workspace, WorkspacePath};
use crate::call::{Cancel, Result};

/// Never part of the user's own code, whatever the ignore rules say.
const SKIPPED_FOLDERS: [&str; 3] = [".git", "node_modules", ".swarm"];

impl Workspace {
    /// The regular files that no `.gitignore` excludes, sorted by path. Symlinks are not followed,
    /// and what vanishes or cannot be listed during the walk is left out.
    pub fn walk(&self, cancel: &Cancel) -> Result<Vec<WorkspacePath>> {
        self.walk_except(cancel, |_| false)
    }

    /// [`Self::walk`], without entering the folders for which `is_skipped` holds.
    pub fn walk_except(&self, cancel: &Cancel, is_skipped: fn(&Path) -> bool) -> Result<Vec<WorkspacePath>> {
        let in_repository = self.root().ancestors().any(|folder| folder.join(".git").exists());
        let entries = WalkBuilder::new(self.root())
            .hidden(false)
            .ignore(false)
            .git_global(false)
            // In a repository, rules apply from its top down. Outside one, from the root down.
            .require_git(in_repository)
            .parents(in_repository)
            .filter_entry(move |entry| {
                let is_folder = entry.file_type().is_some_and(|kind| kind.is_dir());
                !(SKIPPED_FOLDERS.iter().any(|name| entry.file_name() == *name)
                    || is_folder && is_skipped(entry.path()))
            })
            .build();
        let mut files = Vec::new();
        for entry in entries.flatten() {
            cancel.check()?;
            if entry.file_type().is_some_and(|kind| kind.is_file()) {
                files.extend(self.adopt(entry.into_path()));
            }
        }
        files.sort_unstable();
        Ok(files)
    }
}
