//! Edits to `STATE.md` and to a dispatch's sections that leave a person's own text where it is.

use super::record::Status;
use crate::text::markdown;

/// Adds `entry` at the end of the section `heading`, which is made if it is missing.
pub fn append_to(text: &str, heading: &str, entry: &str) -> String {
    let name = heading.to_lowercase();
    let Some(section) = markdown::sections(text)
        .into_iter()
        .find(|section| section.level == 2 && section.name.split(" (").next() == Some(&name))
    else {
        return format!("{}\n\n## {heading}\n\n{}\n", text.trim_end(), entry.trim_end());
    };
    let (before, after) = text.split_at(section.body.end);
    let before = before.trim_end();
    let continues_a_list =
        entry.starts_with("- ") && before.lines().last().is_some_and(|line| line.starts_with("- "));
    format!(
        "{before}{}{}\n{}{after}",
        if continues_a_list { "\n" } else { "\n\n" },
        entry.trim_end(),
        if after.is_empty() { "" } else { "\n" }
    )
}

/// Moves a dispatch's line to the section for `status`, with what was typed on it and under it.
pub fn place(board: &str, name: &str, status: Status) -> String {
    let opening = format!("- [{name}](dispatch/{name}.md): ");
    let mut lines: Vec<&str> = board.lines().collect();
    let mut typed = String::new();
    if let Some(at) = lines.iter().position(|line| line.starts_with(&opening)) {
        let end = at + 1 + lines[at + 1..].iter().take_while(|line| line.starts_with([' ', '\t'])).count();
        let entry = lines.drain(at..end).collect::<Vec<_>>().join("\n");
        let rest = &entry[opening.len()..];
        let word = rest.find(|c: char| !c.is_alphanumeric() && c != '-').unwrap_or(rest.len());
        typed =
            if rest[..word].parse::<Status>().is_ok() { rest[word..].to_owned() } else { format!(" {rest}") };
        if at > 0 && lines[at - 1].is_empty() && lines.get(at).is_some_and(|line| line.is_empty()) {
            lines.remove(at);
        }
    }
    let heading = match status {
        Status::Pending => "Todo",
        Status::Running | Status::Returned | Status::Rework(_) => "Now",
        Status::Accepted | Status::Abandoned => "Done",
    };
    append_to(&(lines.join("\n") + "\n"), heading, &format!("{opening}{status}{typed}"))
}
