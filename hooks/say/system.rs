//! Failures of files, locks and other programs, and of finding the session that a command means.

use super::AgentNames;
use crate::session::ids::BadId;
use crate::text::{clip, one_line};
use std::fmt;
use std::path::Path;

sentences! {
    /// `action` is a verb, such as `read` or `append to`.
    cannot(action: &str, path: &Path) => "cannot {action} {}", path.display();
    cannot_read_stdin() => "cannot read stdin";
    not_a_file(path: &Path) => "{} is not a regular file", path.display();
    not_text(path: &Path) =>
        "{} is not UTF-8 text, so a part of it is unreadable and it is never rewritten; save it as UTF-8",
        path.display();
    is_a_link(link: &Path) =>
        "{} is a link, and no write follows a link in a project; put the file or folder itself there",
        link.display();
    git_unknown(error: &anyhow::Error) => "Git's state is unknown: {}", crate::text::error_line(error, 400);
    over_the_limit(most_mib: u64) => "it is over the limit of {most_mib} MiB";
    link_loop(path: &Path) => "{} has too many levels of symlinks", path.display();
    is_locked(path: &Path) => "another process holds the lock on {}", path.display();
    try_again(cause: &str) => "{cause}; nothing was changed; try again, or run `handoff doctor`";
    events_wait(cause: &str, folder: &Path) => "{cause}; its events wait in {}", folder.display();
    ledger_too_large(path: &Path, most_mib: u64) =>
        "{} is over the limit of {most_mib} MiB; move it away to start the counts afresh", path.display();

    not_on_path(program: &str) => "{program} is not on PATH; install it";
    program_failed(program: &str, output: &str) => "{program} failed: {}", one_line(output, 300);
    no_answer(program: &str, seconds: u64) => "{program} gave no answer in {seconds} s";
    no_own_executable() => "cannot find the running executable";
    no_home() => "HOME is not set; set it to your home folder";
    folder_is_gone() => "the current folder is gone";

    bad_id(text: &str, kind: &str, most: usize) =>
        "{:?} is not a valid {kind}: use 1 to {most} letters, digits, '-', '_' or '.', starting with a letter \
         or digit",
        clip(text, 80);
    no_session(names: &AgentNames) =>
        "there is no session here; run this inside {}, or give --session ID (`handoff status` lists them)",
        names.product;
    another_session() =>
        "--session names another session; from inside one session, this command works only on its own";
    no_transcript_at(path: &Path) => "there is no transcript at {}", path.display();
    transcript_not_found() => "this session's transcript was not found";
}

impl fmt::Display for BadId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&bad_id(&self.text, self.kind, self.most))
    }
}

impl std::error::Error for BadId {}
