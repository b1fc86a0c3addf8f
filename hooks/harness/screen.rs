//! Reads the client's input box off the screen.

/// The input box is the last line that has `mark`, and it also has `gap`. What the user types there has no
/// styling, while a placeholder or a suggested prompt has.
pub fn input_box_has_text(styled_screen: &str, mark: char, gap: char) -> bool {
    let last_marked = styled_screen.lines().rev().find_map(|line| line.split_once(mark));
    let Some((before, line)) = last_marked.filter(|(_, line)| line.contains(gap)) else { return false };
    let (mut dim, mut inverse, mut coloured) = (false, false, false);
    let mut offset = 0;
    for piece in format!("\x1b[m{before}{line}").split("\x1b[").skip(1) {
        let (codes, text) = piece.split_once('m').unwrap_or_default();
        let mut codes = codes.split(';');
        while let Some(code) = codes.next() {
            match code.parse().unwrap_or(0) {
                0 => (dim, inverse, coloured) = (false, false, false),
                code @ (2 | 22) => dim = code == 2,
                code @ (7 | 27) => inverse = code == 7,
                code @ (38 | 48) => {
                    coloured |= code == 38;
                    let arguments = if codes.next() == Some("5") { 1 } else { 3 };
                    codes.nth(arguments - 1);
                }
                code @ (30..=39 | 90..=97) => coloured = code != 39,
                _ => {}
            }
        }
        offset += piece.len() + 2;
        if offset > before.len() + 3 && !(dim || inverse || coloured) && text.contains(char::is_alphanumeric)
        {
            return true;
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unstyled_text_in_the_input_box_is_typing() {
        assert!(input_box_has_text("❯ sent\n───\n\x1b[39m❯\u{A0}wait, \x1b[7m \x1b[0m\n───", '❯', '\u{A0}'));
        for idle in [
            "❯ sent\n❯\u{A0}\x1b[7m \x1b[0m",
            "❯\u{A0}\x1b[7mT\x1b[0;2mry this\x1b[0m",
            "❯\u{A0}\x1b[38;5;2mhint",
            "$ ls",
        ] {
            assert!(!input_box_has_text(idle, '❯', '\u{A0}'), "{idle:?}");
        }
    }
}
