//! Gives the few permissions that a handoff needs, where no rule in the agent's settings can.

use crate::notes::find;
use crate::os::file;
use crate::scope::Scope;
use crate::session::hook_event::Permission;
use std::path::Path;

/// `folder` is the one against which a relative path is resolved.
pub fn allows(scope: &Scope, folder: &Path, permission: &Permission) -> bool {
    match permission {
        Permission::Write(paths) => {
            !paths.is_empty() && paths.iter().all(|path| is_the_draft(scope, &folder.join(path)))
        }
    }
}

/// A link in the project could lead from the draft's name to any file.
fn is_the_draft(scope: &Scope, path: &Path) -> bool {
    let draft = find::draft_file(scope);
    let is_linked = draft.is_symlink()
        || (scope.harness.drafts_in_the_project() && file::link_between(&scope.project, &draft).is_some());
    !is_linked
        && matches!((file::resolve(path), file::resolve(&draft)), (Ok(path), Ok(draft)) if path == draft)
}
