//! The hooks: from an event on stdin, through the ledger, to a reply on stdout.
//!
//! A hook never harms a session. On any fault of its own it logs the cause, prints nothing and
//! exits 0.

mod background;
mod hook;
mod messages;
mod prompt;
pub mod session;
pub mod stop;
mod suggest;
pub mod tool;

pub use hook::Hook;

use crate::host::file::{self, MIB};
use crate::host::{env, faults};
use crate::wire::input::Input;
use crate::wire::mend_json;
use crate::wire::reply::Reply;
use anyhow::{Context, Result};
use std::io::{self, Write};

const MOST_INPUT: u64 = 32 * MIB;

pub fn run(name: &'static str, handle: impl Fn(&Hook) -> Result<Reply>) {
    std::panic::set_hook(Box::new(move |panic| {
        faults::log(name, &panic.to_string());
        std::process::exit(0);
    }));
    faults::tolerate(name, respond(handle));
}

fn respond(handle: impl Fn(&Hook) -> Result<Reply>) -> Result<()> {
    let bytes = file::read_all(io::stdin().lock(), 8 << 10, MOST_INPUT).context("cannot read the event");
    if bytes.is_err() {
        // The client is still writing, and would report a closed pipe as our failure.
        io::copy(&mut io::stdin().lock(), &mut io::sink())?;
    }
    if env::is_on("HANDOFF_DISABLE") {
        return Ok(());
    }
    let bytes = bytes?;
    let json = mend_json(&bytes);
    // serde's own message can quote the input, and no command line may reach a log.
    let input: Input = serde_json::from_str(json.trim_start_matches('\u{FEFF}')).map_err(|error| {
        anyhow::anyhow!(
            "the event is not hook input with a valid session id ({:?} error at column {})",
            error.classify(),
            error.column()
        )
    })?;
    let event = input.hook_event_name;
    if let Some(reply) = handle(&Hook::new(input)?)?.to_json(event) {
        writeln!(io::stdout(), "{reply}")?;
    }
    Ok(())
}
