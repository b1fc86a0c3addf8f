//! Mistakes in our own settings files.

use crate::text::{clip, one_line};
use std::path::Path;

sentences! {
    at_line(file: &Path, line: usize) => "{}, line {line}", file.display();

    file_is_ignored(error: &str) => "{}; the whole file is ignored until this is mended", one_line(error, 200);
    linked_from_outside() => "it is a link to a file outside the project; put the file itself there";
    /// `complaint` is one of those below.
    about_key(key: &str, complaint: &str) => "`{}` {complaint} (the line is ignored meanwhile)", one_line(key, 60);
    is_the_users_own() => "may be set only in your own config.toml, not by a project";
    is_unknown() => "is not a setting; `handoff config` lists them";
    is_misspelt(nearest: &str) => "is not a setting; did you mean `{nearest}`?";
    is_no_counter_key() => "is not a setting; a [counters.NAME] table takes command, threshold and output";
    needs_a_counter_name(longest: usize, most: usize) =>
        "needs a name of at most {longest} letters, digits, '-' or '_', and there may be {most} counters";
    /// `wanted` is one of those below.
    takes(wanted: &str, found: &str) => "takes {wanted}, not {}", clip(found, 30);
    a_number(least: u64, most: u64) => "a whole number from {least} to {most}";
    or_switched_off(complaint: &str) => "{complaint}; false switches it off";
    some_text() => "some text, in quotes";
    a_list() => "a list of quoted texts";
    true_or_false() => "true or false";
}
