//! What a brief state remembers of the records that it left out.

use std::hash::{DefaultHasher, Hash, Hasher};

/// A short hash of the id of each finished item and each counted tool call.
///
/// It can say for certain that an id is new, which is nearly always the case. When an id may be an
/// old one, the caller reads the whole ledger, so a hash collision costs only time.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Archive {
    /// Four bytes for each id, in sorted order, exactly as a snapshot stores them.
    pub hashes: Vec<u8>,
}

fn hash(id: &str) -> [u8; 4] {
    let mut hasher = DefaultHasher::new();
    id.hash(&mut hasher);
    (hasher.finish() as u32).to_be_bytes()
}

impl Archive {
    pub(super) fn may_hold(&self, id: &str) -> bool {
        self.hashes.as_chunks().0.binary_search(&hash(id)).is_ok()
    }

    pub(super) fn add<'a>(&mut self, ids: impl Iterator<Item = &'a str>) {
        let mut all: Vec<[u8; 4]> = self.hashes.as_chunks().0.iter().copied().chain(ids.map(hash)).collect();
        all.sort();
        all.dedup();
        self.hashes = all.into_flattened();
    }
}
