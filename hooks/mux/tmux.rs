//! tmux, through its command line.

use super::{LAUNCH_DIR, LIMIT, Live, Multiplexer, NewTab, foreground};
use crate::host::run::{find, run};
use crate::rules::client::{Pane, Place, Server};
use crate::rules::sweep::Foreground;
use crate::text::one_line;
use anyhow::{Context, Result, bail, ensure};
use chrono::DateTime;
use std::process::Command;

/// Spaces divide the fields, because tabs become `_` in a locale that is not UTF-8.
const FORMAT: &str = "#{pane_id} #{window_id} #{session_id} #{pid} #{start_time} #{pane_pid} #{pane_dead} \
                      #{window_active}#{pane_active} #{pane_current_command}";

pub struct Tmux {
    pub socket: String,
    /// Pane ids start again with each server, so one from another server's time means nothing.
    pub pid: Option<u32>,
}

impl Tmux {
    fn call(&self, arguments: &[&str]) -> Result<String> {
        // An argument that ends in `;` would end the command.
        let guarded = arguments.iter().map(|argument| {
            argument.strip_suffix(';').map_or_else(|| (*argument).to_owned(), |rest| format!("{rest}\\;"))
        });
        let mut tmux = Command::new(find("tmux").context("tmux is not on PATH")?);
        run(tmux.args(["-u", "-S", &self.socket]).args(guarded), "", LIMIT)?.output("tmux")
    }

    /// `kill-pane -t ''` kills a pane of tmux's own choosing, so an id is checked before any use.
    fn on_pane(&self, command: &str, pane: &str, arguments: &[&str]) -> Result<String> {
        let is_id = pane
            .strip_prefix('%')
            .is_some_and(|number| !number.is_empty() && number.bytes().all(|b| b.is_ascii_digit()));
        ensure!(is_id, "{pane:?} is not a tmux pane id, which looks like %3");
        self.call(&[&[command, "-t", pane], arguments].concat())
    }

    fn list(&self) -> Result<Vec<Live>> {
        self.call(&["list-panes", "-a", "-F", FORMAT])?.lines().map(|line| self.parse(line)).collect()
    }

    fn parse(&self, line: &str) -> Result<Live> {
        let [pane, window, session, server, started, root, dead, active, ref program @ ..] =
            line.splitn(9, ' ').collect::<Vec<_>>()[..]
        else {
            bail!("tmux answered {:?}, which is not a pane", one_line(line, 100));
        };
        ensure!(
            self.pid.is_none_or(|pid| pid.to_string() == server),
            "the tmux server was restarted, so the pane ids that this session knows may have been reissued"
        );
        let place = Place {
            server: Server::Tmux { socket: self.socket.clone(), pid: server.parse().ok() },
            pane: pane.into(),
        };
        let alive = dead != "1";
        Ok(Live {
            // With the root's pid, a pane that was respawned counts as another.
            pane: Pane { place, tab: window.into(), terminal: format!("{server}.{started}.{root}") },
            workspace: session.into(),
            focused: active == "11",
            root: root.parse().ok().filter(|_| alive),
            program: if alive { foreground(&program.concat()) } else { Foreground::Nothing },
            agent: None,
            not_before: started.parse().ok().and_then(|seconds| DateTime::from_timestamp(seconds, 0)),
        })
    }
}

/// tmux expands formats in a name or a folder, and `#(…)` would run a command. It leaves a run of
/// `#` before `[` as it is.
fn literal(text: &str) -> String {
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        escaped.push(c);
        if c == '#' && !text[at..].trim_start_matches('#').starts_with('[') {
            escaped.push('#');
        }
    }
    escaped
}

/// The client draws its input box as `❯` and a no-break space. What the user types there has no
/// styling, while a placeholder or a suggested prompt has.
fn input_box_has_text(styled_screen: &str) -> bool {
    let Some((before, line)) = styled_screen
        .lines()
        .rev()
        .find_map(|line| line.split_once("❯"))
        .filter(|(_, line)| line.contains('\u{A0}'))
    else {
        return false;
    };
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

impl Multiplexer for Tmux {
    fn inspect(&self, pane: &str) -> Result<Option<Live>> {
        // A window can be in several sessions; the view that has the focus is the one that matters.
        Ok(self
            .list()?
            .into_iter()
            .filter(|live| live.pane.place.pane == pane)
            .min_by_key(|live| !live.focused))
    }

    fn panes_in(&self, workspace: &str) -> Result<usize> {
        Ok(self.list()?.iter().filter(|live| live.workspace == workspace).count())
    }

    fn open(&self, tab: &NewTab) -> Result<Pane> {
        let target = format!("{}:{}", tab.beside.workspace, tab.beside.pane.tab);
        let (label, folder) = (literal(&one_line(tab.label, 100)), literal(&tab.folder.to_string_lossy()));
        let launch_dir = format!("{LAUNCH_DIR}={}", tab.launch_dir.display());
        let handoff = tab.handoff.to_string_lossy();
        let mut arguments = vec![
            "new-window",
            "-a",
            "-t",
            &target,
            "-n",
            &label,
            "-c",
            &folder,
            "-e",
            &launch_dir,
            "-P",
            "-F",
            FORMAT,
        ];
        arguments.extend((!tab.focus).then_some("-d"));
        // With more than one word, no shell is involved.
        arguments.extend(["--", &handoff, "launch", tab.token.as_str()]);
        Ok(self.parse(self.call(&arguments)?.trim_end_matches('\n'))?.pane)
    }

    fn close(&self, pane: &str) -> Result<()> {
        self.on_pane("kill-pane", pane, &[]).map(drop)
    }

    fn screen(&self, pane: &str) -> Result<String> {
        self.on_pane("capture-pane", pane, &["-p", "-J", "-S", "-50"])
    }

    fn has_unsent_text(&self, pane: &str) -> bool {
        self.on_pane("capture-pane", pane, &["-p", "-e"]).is_ok_and(|screen| input_box_has_text(&screen))
    }

    fn keep_on_exit(&self, pane: &str, keep: bool) {
        let _ = self.on_pane(
            "set-option",
            pane,
            if keep { &["-p", "remain-on-exit", "on"] } else { &["-p", "-u", "remain-on-exit"] },
        );
    }

    fn name_agent(&self, _pane: &str, _name: &str) {}

    fn notify(&self, pane: &str, message: &str) {
        let _ = self.on_pane(
            "display-message",
            pane,
            &["-d", "10000", &literal(&one_line(message, 200)).replace('%', "%%")],
        );
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_unstyled_text_in_the_input_box_is_typing() {
        assert!(input_box_has_text("❯ sent\n───\n\x1b[39m❯\u{A0}wait, \x1b[7m \x1b[0m\n───"));
        for idle in [
            "❯ sent\n❯\u{A0}\x1b[7m \x1b[0m",
            "❯\u{A0}\x1b[7mT\x1b[0;2mry this\x1b[0m",
            "❯\u{A0}\x1b[38;5;2mhint",
            "$ ls",
        ] {
            assert!(!input_box_has_text(idle), "{idle:?}");
        }
    }
}
