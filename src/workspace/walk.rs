//! Lists the files of a workspace as git would see them, with or without a repository.

use std::fs::{self, FileType};
use std::path::Path;

use gix_ignore::glob::{Pattern, pattern::Case, wildmatch};
use rayon::prelude::*;

use super::{Workspace, WorkspacePath, text};
use crate::call::{Cancel, Result, pool};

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
        self.list(&Walk { wanted: |_| true, is_skipped, cancel })
    }

    /// [`Self::walk`], but only the files whose name is `wanted`.
    pub fn walk_where(&self, cancel: &Cancel, wanted: fn(&str) -> bool) -> Result<Vec<WorkspacePath>> {
        self.list(&Walk { wanted, is_skipped: |_| false, cancel })
    }

    fn list(&self, walk: &Walk) -> Result<Vec<WorkspacePath>> {
        // In a repository, rules apply from its top down. Outside one, from the root down.
        let top = self.root().ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(self.root());
        let (mut rules, mut from_top) = (Vec::new(), String::new());
        let mut folder = top.to_owned();
        for name in self.root().strip_prefix(top).into_iter().flatten() {
            rules.push(Rules::read(&folder, folder == top, from_top.len()));
            from_top = format!("{from_top}{}/", name.display());
            folder.push(name);
        }
        let files = pool::install(|| Ok(walk.folder(&self.root_path(), &from_top, &Vec::from_iter(&rules))))?;
        walk.cancel.check()?;
        Ok(files)
    }
}

struct Walk<'w> {
    wanted: fn(&str) -> bool,
    is_skipped: fn(&Path) -> bool,
    cancel: &'w Cancel,
}

impl Walk<'_> {
    /// `from_top` is the folder's path in the repository, with a final slash unless it is empty.
    fn folder(&self, folder: &WorkspacePath, from_top: &str, above: &[&Rules]) -> Vec<WorkspacePath> {
        if self.cancel.is_set() || (!folder.relative().is_empty() && (self.is_skipped)(folder.absolute())) {
            return Vec::new();
        }
        let mut entries = entries(folder.absolute());
        let has = |wanted| entries.iter().any(|(name, _)| name == wanted);
        let is_repository = has(".git");
        let own =
            (is_repository || has(".gitignore")).then(|| Rules::read(folder.absolute(), is_repository, from_top.len()));
        // A repository inside another does not obey the outer one's rules.
        let rules: Vec<&Rules> = above.iter().copied().filter(|_| !is_repository).chain(&own).collect();
        entries.retain(|(name, kind)| {
            let is_listed = kind.is_dir() || (kind.is_file() && (self.wanted)(name));
            is_listed && !SKIPPED_FOLDERS.contains(&name.as_str()) && !is_ignored(&rules, from_top, name, kind.is_dir())
        });
        // With its slash, a folder's name sorts where the paths inside it do.
        entries.iter_mut().filter(|(_, kind)| kind.is_dir()).for_each(|(name, _)| name.push('/'));
        entries.sort_unstable_by(|(a, _), (b, _)| a.cmp(b));
        let folders: Vec<&str> = entries.iter().filter_map(|(name, _)| name.strip_suffix('/')).collect();
        let inner = |name: &&str| self.folder(&folder.child(name), &[from_top, name, "/"].concat(), &rules);
        let mut inner = folders.par_iter().with_max_len(1).map(inner).collect::<Vec<_>>().into_iter();
        let mut files = Vec::with_capacity(entries.len());
        for (name, kind) in &entries {
            match kind.is_dir() {
                true => files.append(&mut inner.next().unwrap_or_default()),
                false => files.push(folder.child(name)),
            }
        }
        files
    }
}

fn entries(folder: &Path) -> Vec<(String, FileType)> {
    let listed = fs::read_dir(folder).into_iter().flatten().map_while(Result::ok);
    listed.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.file_type().ok()?))).collect()
}

/// The ignore rules of one folder.
struct Rules {
    patterns: Vec<Pattern>,
    /// How much of a path from the top of the repository leads to that folder.
    prefix_length: usize,
}

impl Rules {
    fn read(folder: &Path, is_repository: bool, prefix_length: usize) -> Self {
        let mut patterns = Vec::new();
        for name in is_repository.then_some(".git/info/exclude").into_iter().chain([".gitignore"]) {
            let rules = text::read(&folder.join(name), name).unwrap_or_default();
            patterns.extend(gix_ignore::parse(rules.as_bytes(), false).map(|(pattern, ..)| pattern));
        }
        Rules { patterns, prefix_length }
    }
}

/// The last rule that matches decides, and those of a deeper folder come later.
fn is_ignored(rules: &[&Rules], folder: &str, name: &str, is_folder: bool) -> bool {
    if rules.is_empty() {
        return false;
    }
    let path = [folder, name].concat();
    let deciding = rules.iter().rev().find_map(|rules| {
        let relative = &path.as_bytes()[rules.prefix_length..];
        let name_start = Some(relative.len() - name.len()).filter(|&start| start > 0);
        rules.patterns.iter().rfind(|pattern| {
            pattern.matches_repo_relative_path(
                relative.into(),
                name_start,
                Some(is_folder),
                Case::Sensitive,
                wildmatch::Mode::NO_MATCH_SLASH_LITERAL,
            )
        })
    });
    deciding.is_some_and(|pattern| !pattern.is_negative())
}
