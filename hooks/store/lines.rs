//! Reads and appends the lines of a ledger file.

use crate::session::Line;
use anyhow::Result;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::os::unix::fs::FileExt;

/// Visits each line in a range of bytes. One that cannot be parsed is visited as `None`.
pub fn each(mut file: &File, range: Range<u64>, mut visit: impl FnMut(Option<Line>)) -> Result<()> {
    if range.is_empty() {
        return Ok(());
    }
    file.seek(SeekFrom::Start(range.start))?;
    let mut reader = BufReader::new(file.take(range.end - range.start));
    let mut bytes = Vec::new();
    while reader.read_until(b'\n', &mut bytes)? > 0 {
        if bytes != b"\n" {
            visit(Line::parse(&bytes));
        }
        bytes.clear();
    }
    Ok(())
}

pub fn encode<'a>(lines: impl IntoIterator<Item = &'a Line>) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for line in lines {
        serde_json::to_writer(&mut bytes, line)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

/// Appends with one write, to a file of `length` bytes that the caller has locked. Returns the new length.
pub fn append(mut file: &File, length: u64, lines: &[Line]) -> Result<u64> {
    let mut bytes = encode(lines)?;
    let mut last = [b'\n'];
    if let Some(end) = length.checked_sub(1) {
        file.read_exact_at(&mut last, end)?;
    }
    // A writer was killed in mid-line. Ending that line keeps it from spoiling our first one.
    if last != [b'\n'] {
        bytes.insert(0, b'\n');
    }
    file.write_all(&bytes)?;
    if lines.iter().any(|line| line.event.must_be_synced()) {
        file.sync_data()?;
    }
    Ok(length + bytes.len() as u64)
}
