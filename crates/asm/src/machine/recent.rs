//! The encodings of recent statements. Code repeats many of its lines, and finding one here is
//! several times quicker than assembling it.

use std::hash::{BuildHasher, Hasher};

use gfxas_isa::{Assembled, Dependence};
use rustc_hash::FxBuildHasher;

/// A short source would spend more on touching memory than it saves. So for this many statements
/// the table is small, and keeps only those that it has seen before.
const FIRST_STATEMENTS: u32 = 4000;
const FIRST_BUCKETS: usize = 1 << 11;
/// More would not stay in the processor's caches.
const BUCKETS: usize = 1 << 14;
/// With this many statements, all are forgotten.
const MOST_STATEMENTS: usize = BUCKETS / 2;
const LONGEST_STATEMENT: usize = u8::MAX as usize;
/// The version of a statement that names no symbol.
const ANY_VERSION: u64 = u64::MAX;

/// What the table holds for a hash. The tag spares most misses a look at the statement.
#[derive(Clone, Copy, Default)]
struct Bucket {
    tag: u16,
    statement: u16,
}

struct Statement {
    /// Its place in [`Recent::text`].
    start: u32,
    length: u8,
    /// The value of `Symbols::changes` for which the encoding holds.
    version: u64,
    assembled: Assembled,
}

/// Statements of one instruction set.
#[derive(Default)]
pub struct Recent {
    /// A later statement takes the place of an earlier one. Their number is 0 or a power of two.
    buckets: Vec<Bucket>,
    statements: Vec<Statement>,
    text: Vec<u8>,
    /// How many statements have been offered, up to one more than [`FIRST_STATEMENTS`].
    offered: u32,
}

/// The hash of a statement's text.
#[derive(Clone, Copy)]
pub struct Key(u32);

impl Key {
    #[inline(always)]
    pub fn of(statement: &str) -> Self {
        let mut hasher = FxBuildHasher.build_hasher();
        hasher.write(statement.as_bytes());
        Self(hasher.finish() as u32)
    }

    #[inline(always)]
    fn tag(self) -> u16 {
        (self.0 >> 16) as u16
    }
}

impl Recent {
    /// The buckets can stay, since `find` compares the text that they lead to.
    pub fn clear(&mut self) {
        self.statements.clear();
        self.text.clear();
    }

    #[inline(always)]
    fn bucket_of(&self, key: Key) -> usize {
        key.0 as usize & self.buckets.len().wrapping_sub(1)
    }

    #[inline(always)]
    pub fn find(&self, key: Key, text: &str, symbols_version: u64) -> Option<&Assembled> {
        let bucket = self.buckets.get(self.bucket_of(key)).filter(|it| it.tag == key.tag())?;
        let Statement { start, length, version, assembled } =
            self.statements.get(usize::from(bucket.statement))?;
        let known = &self.text[*start as usize..][..usize::from(*length)];
        (*version >= symbols_version && known == text.as_bytes()).then_some(assembled)
    }

    #[inline]
    pub fn keep(
        &mut self,
        key: Key,
        text: &str,
        assembled: &Assembled,
        (dependence, version): (Dependence, u64),
    ) {
        if dependence == Dependence::Moment || text.len() > LONGEST_STATEMENT {
            return;
        }
        if self.offered <= FIRST_STATEMENTS && !self.admits_early(key) {
            return;
        }
        if self.statements.len() == MOST_STATEMENTS {
            self.clear();
        }
        let (bucket, statement) = (self.bucket_of(key), self.statements.len() as u16);
        self.buckets[bucket] = Bucket { tag: key.tag(), statement };
        let version = if dependence == Dependence::TextAlone { ANY_VERSION } else { version };
        let (start, length) = (self.text.len() as u32, text.len() as u8);
        self.statements.push(Statement { start, length, version, assembled: *assembled });
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Whether one of the first statements has been offered before. After the last, the table grows.
    #[inline(never)]
    fn admits_early(&mut self, key: Key) -> bool {
        self.offered += 1;
        let count = if self.offered > FIRST_STATEMENTS { BUCKETS } else { FIRST_BUCKETS };
        self.buckets.resize(count, Bucket::default());
        let bucket = self.bucket_of(key);
        let seen = Bucket { tag: key.tag(), statement: u16::MAX };
        std::mem::replace(&mut self.buckets[bucket], seen).tag == seen.tag
    }
}
