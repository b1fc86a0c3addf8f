//! How the repository has moved since a note was written.

use super::Note;
use crate::os::file;
use crate::os::git::Repository;
use crate::say::notes::list;
use crate::say::resume as say;
use crate::scope::Scope;
use crate::text::one_line;
use anyhow::Result;
use std::path::Path;

const MOST_FILES_CHECKED: usize = 100;

/// One sentence for each difference.
pub fn describe(scope: &Scope, note: &Note) -> Vec<String> {
    let mut lines = Vec::new();
    if let Err(error) = compare(scope, note, &mut lines) {
        lines.push(crate::say::system::git_unknown(&error));
    }
    lines
}

fn compare(scope: &Scope, note: &Note, lines: &mut Vec<String>) -> Result<()> {
    let front = &note.document.front;
    let Some(mut repository) = scope.repository()? else {
        lines.push(say::not_a_repository());
        lines.extend(gone_files(note, &scope.project, None));
        return Ok(());
    };
    if let Some(worktree) = front.worktree.as_deref().and_then(|folder| repository.sibling(Path::new(folder)))
    {
        lines.push(say::in_worktree(&worktree.root));
        repository = worktree;
    }
    let branch = repository.branch()?;
    // Another tool's note may give a commit and no branch, which does not mean that HEAD was detached.
    if branch != front.branch && (front.branch.is_some() || (front.head.is_some() && front.written.is_some()))
    {
        let [now, then] = [branch, front.branch.clone()].map(|name| name.unwrap_or_else(say::detached_head));
        lines.push(say::branch_changed(&now, &then));
    }
    lines.extend(commits(&repository, front.head.as_deref())?);
    let base = if front.worktree.is_some() { &repository.root } else { &scope.project };
    lines.extend(gone_files(note, base, Some(&repository)));
    let uncommitted = scope.uncommitted(&repository)?;
    if !uncommitted.is_empty() {
        let paths = uncommitted.iter().map(|line| format!("`{}`", one_line(line, 100)));
        lines.push(say::uncommitted_now(&list(paths, 10, "git status")));
    }
    Ok(())
}

fn commits(repository: &Repository, noted: Option<&str>) -> Result<Vec<String>> {
    let Some(head) = repository.head()? else { return Ok(vec![say::no_commit_yet()]) };
    let Some(noted) = noted else { return Ok(vec![say::note_has_no_commit(&head)]) };
    let Some((since, lost)) = repository.divergence(noted)? else {
        return Ok(vec![say::commit_is_unknown(&head, noted)]);
    };
    let mut lines = vec![match since.len() {
        0 => say::no_commits_since(&head),
        count => {
            say::commits_since(count, &list(since.iter().map(|commit| one_line(commit, 100)), 10, "git log"))
        }
    }];
    if lost > 0 {
        lines.push(say::commits_lost(lost, noted));
    }
    Ok(lines)
}

/// The paths under Files that are not there. Only those inside `base` are looked for.
fn gone_files(note: &Note, base: &Path, repository: Option<&Repository>) -> Option<String> {
    let was_tracked = |path: &str| match (repository, &note.document.front.head) {
        (Some(repository), Some(head)) => repository.had_file(head, path),
        _ => false,
    };
    let is_gone = |path: &&str| {
        file::is_inside(&base.join(path), base)
            && !base.join(path).exists()
            && repository.is_none_or(|repository| !repository.root.join(path).exists())
            // A bare word such as `none` is a path only if git once knew it as one.
            && (path.contains(['/', '.']) || was_tracked(path))
    };
    let named = note.document.section_text("Files").lines().filter_map(path_in_bullet);
    let gone: Vec<String> =
        named.take(MOST_FILES_CHECKED).filter(is_gone).map(|path| one_line(path, 120)).collect();
    if gone.is_empty() { None } else { Some(say::files_gone(&list(gone, 15, "git status"))) }
}

/// The path that a bullet starts with, unless it is a pattern.
fn path_in_bullet(line: &str) -> Option<&str> {
    let entry = line.trim_start_matches(['-', '*', '+', ' ']);
    let path = match entry.strip_prefix('`') {
        Some(quoted) => quoted.split('`').next()?,
        None => entry.split([' ', ',']).next()?,
    };
    let path = path.split(':').next()?.trim_end_matches(['.', '*']);
    (!path.is_empty() && !path.contains(['*', '{', '~'])).then_some(path)
}
