//! What `doctor` finds.

use super::AgentNames;
use crate::text::{clip, plural};
use std::path::Path;

sentences! {
    file_missing(path: &Path) => "{} is missing; run `handoff install`", path.display();
    untrusted(events: &str, how: &str) => "our hooks for {events} are not trusted, and so do not run. {how}";
    installed() => "the hooks and permission rules are in place";
    not_installed() => "handoff is not installed; run `handoff install`";
    incomplete(faults: &[String]) => "{}; run `handoff install`", clip(&faults.join("; "), 300);
    hook_missing(event: &str) => "the {event} hook is missing or changed";
    hook_doubled() => "a hook is there twice, or left from an earlier release";
    rule_missing(rule: &str) => "the rule {rule} is missing";
    hook_ran(event: &str) => "{event} ran";
    hook_is_broken(event: &str, command: &str) =>
        "the {event} hook, {command}, does not work; run `handoff install`";
    recorded_nothing(faults: &[String]) => "it ran and recorded nothing {}", faults.join(" ");
    skill_missing(name: &str) => "the {name} skill is missing; run `handoff install`";
    skill_differs(name: &str) => "the {name} skill is not this release's; `handoff install` replaces it";

    writable(folder: &Path) => "{} can be written", folder.display();
    not_writable(folder: &Path) =>
        "nothing is being counted, because {} cannot be written; check its permissions and the free space on \
         its disk",
        folder.display();
    read_only() => "it is read-only";
    lock_is_stuck(cause: &str) =>
        "{cause}. Events wait beside it and nothing is suggested; end that process (`lsof` names it)";
    unreadable_lines(ledger: &Path, count: usize) =>
        "{} has {} (torn by a crash or a full disk, or from a later release); the rest is read",
        ledger.display(), plural(count, "unreadable line");
    no_faults(days: u64) => "none logged in the last {days} days";
    faults(count: usize, days: u64, log: &Path, latest: &[String]) =>
        "{count} in the last {days} days, in {}; the latest:\n{}", log.display(), latest.join("\n");

    switched_off() => "HANDOFF_DISABLE is set, so the hooks do nothing";
    hooks_disabled(setting: &str, names: &AgentNames) =>
        "{setting} is on in {}'s settings, so no hook runs", names.product;
    rule_outranks_ours(list: &str, rule: &str) =>
        "the {list} rule {rule} outranks ours, so a handoff cannot run unattended";
    sandbox_is_on(key: &str, patterns: &[String]) =>
        "the sandbox is on, and a handoff must reach its ledgers, the clients and the multiplexer. `handoff install \
         --sandbox` adds these to {key}: {}", patterns.join(", ");
    sandbox_is_on_for_the_plugin(key: &str, list: &str) =>
        "the sandbox is on, and a handoff must reach its ledgers, the clients and the multiplexer. A plugin cannot \
         arrange that, so add these to {key} in your settings: {list}";
    managed_silences_hooks(key: &str) => "managed settings have {key}, so our hooks do not run; ask your administrator";
    managed_voids_rules(key: &str) =>
        "managed settings have {key}, so every step of a handoff asks for permission; ask your administrator";
    as_a_plugin() => "installed as a plugin";
    keep_one() =>
        "both the plugin and `handoff install` are in place. Each event counts once, but keep one: uninstall the \
         plugin, or run `handoff uninstall`";
    untested_version(product: &str, found: &str, age: &str, tested: &str) =>
        "{product} {found} is {age} than {tested}, with which this release was tested";
    too_old(program: &str, found: &str, needed: &str) => "{program} {found} is older than {needed}, which handoff needs; upgrade it";

    no_multiplexer(multiplexers: &str) => "not in {multiplexers}, so a handoff goes on by /clear";
    program_missing(program: &str) => "`{program}` is not on PATH, so no successor can start; set start.program";
    problems_found(count: usize) => "{} found", plural(count, "problem");
}
