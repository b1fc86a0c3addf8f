//! How the repository has moved since a note was written.

use super::Workplace;
use crate::host::git::Repository;
use crate::markdown::list;
use crate::note::Note;
use crate::text::{one_line, plural};
use std::path::Path;

const MOST_FILES_CHECKED: usize = 100;

pub fn drift(place: &Workplace, note: &Note) -> Vec<String> {
    let front = &note.document.front;
    let Some(own) = place.repository() else {
        return ["This folder is not a git repository.".to_owned()]
            .into_iter()
            .chain(gone_files(note, &place.project, None))
            .collect();
    };
    let worktree = front.worktree.as_deref().and_then(|folder| own.sibling(Path::new(folder)));
    let mut lines: Vec<String> = worktree
        .iter()
        .map(|worktree| format!("The work is in the worktree {}.", worktree.root.display()))
        .collect();
    let repository = worktree.unwrap_or(own);
    let (branch, head) = (repository.branch(), repository.head());
    if branch != front.branch && (front.branch.is_some() || front.head.is_some()) {
        let name = |branch: &Option<String>| {
            branch.as_deref().map_or_else(|| "a detached HEAD".to_owned(), |name| one_line(name, 200))
        };
        lines.push(format!(
            "The branch is now {}; the note was written on {}.",
            name(&branch),
            name(&front.branch)
        ));
    }
    match (front.head.as_deref(), head) {
        (_, None) => lines.push("The repository has no commit yet.".into()),
        (None, Some(head)) => lines.push(format!("HEAD is {head}; the note recorded no commit.")),
        (Some(noted), Some(head)) => match repository.divergence(noted) {
            None => lines.push(format!(
                "HEAD is {head}; the note's commit, {}, is not in this repository.",
                one_line(noted, 60)
            )),
            Some((since, lost)) => {
                let commits = list(since.iter().map(|commit| one_line(commit, 100)), 10, "see `git log`");
                lines.push(if since.is_empty() {
                    format!("No commits since the note; HEAD is {head}.")
                } else {
                    format!("{} since the note:\n{commits}", plural(since.len(), "commit"))
                });
                lines.extend((lost > 0).then(|| {
                    format!(
                        "HEAD lacks {} that the note's commit, {noted}, had: history was rewritten, or this \
                         is another branch.",
                        plural(lost, "commit")
                    )
                }));
            }
        },
    }
    let uncommitted = repository.uncommitted();
    if !uncommitted.is_empty() {
        let paths = uncommitted.iter().map(|line| format!("`{}`", one_line(line, 100)));
        lines.push(format!("Uncommitted now:\n{}", list(paths, 10, "see `git status`")));
    }
    let base = if front.worktree.is_some() { &repository.root } else { &place.project };
    lines.extend(gone_files(note, base, Some(&repository)));
    lines
}

/// The paths under Files that are not there. Only those inside the project are looked for.
fn gone_files(note: &Note, base: &Path, repository: Option<&Repository>) -> Option<String> {
    let named = note.document.section_text("Files").lines().filter_map(|line| {
        let entry = line.trim_start_matches(['-', '*', '+', ' ']);
        let path = entry
            .strip_prefix('`')
            .map_or_else(|| entry.split([' ', ',']).next(), |quoted| quoted.split('`').next())?;
        Some(path.split(':').next()?.trim_end_matches(['.', '*']))
            .filter(|path| !path.is_empty() && !path.contains(['*', '{', '~']))
    });
    let was_tracked = |path: &str| {
        repository
            .zip(note.document.front.head.as_deref())
            .is_some_and(|(repository, head)| repository.had_file(head, path))
    };
    let is_gone = |path: &&str| {
        let absent = |base: &Path| !base.join(path).exists();
        crate::host::file::is_inside(&base.join(path), base)
            && absent(base)
            && repository.is_none_or(|repository| absent(&repository.root))
            && (path.contains(['/', '.']) || was_tracked(path))
    };
    let gone: Vec<String> =
        named.take(MOST_FILES_CHECKED).filter(is_gone).map(|path| one_line(path, 120)).collect();
    (!gone.is_empty()).then(|| {
        format!("Named in the note and now gone:\n{}", list(gone, 15, "compare Files with the tree"))
    })
}
