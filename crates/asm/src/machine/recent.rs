//! The encodings of recent statements. Compiled code repeats most of its lines, and finding one
//! here is several times quicker than assembling it.

use std::hash::{BuildHasher, Hasher};
use std::ops::Range;

use gfxas_isa::Assembled;
use rustc_hash::FxBuildHasher;

const BUCKETS: usize = 1 << 14;
/// With this many statements, all are forgotten. More would not stay in the processor's caches.
const MOST_STATEMENTS: usize = 1 << 12;
/// A shorter source would spend more on the table than it saves.
const LEAST_INSTRUCTIONS: u64 = 2000;
const LONGEST_STATEMENT: usize = 128;

/// What the table holds for a hash. The tag spares most misses a look at the statement.
#[derive(Clone, Copy, Default)]
struct Bucket {
    tag: u16,
    statement: u16,
}

/// Plain statements of one instruction set.
#[derive(Default)]
pub struct Recent {
    seen: u64,
    /// A later statement takes the place of an earlier one.
    buckets: Vec<Bucket>,
    statements: Vec<(Range<u32>, Assembled)>,
    text: Vec<u8>,
}

/// A statement's text, and where it belongs in the table.
#[derive(Clone, Copy)]
pub struct Key<'t> {
    text: &'t [u8],
    bucket: usize,
    tag: u16,
}

impl<'t> Key<'t> {
    #[inline]
    pub fn new(statement: &'t str) -> Self {
        let mut hasher = FxBuildHasher.build_hasher();
        hasher.write(statement.as_bytes());
        let hash = hasher.finish() as usize;
        Self { text: statement.as_bytes(), bucket: hash % BUCKETS, tag: (hash / BUCKETS) as u16 }
    }
}

impl Recent {
    pub fn clear(&mut self) {
        self.statements.clear();
        self.text.clear();
    }

    /// Counts an instruction, and says whether to look for it here.
    #[inline]
    pub fn is_worth_a_look(&mut self) -> bool {
        self.seen += 1;
        if self.seen == LEAST_INSTRUCTIONS {
            self.buckets = vec![Bucket::default(); BUCKETS];
        }
        self.seen >= LEAST_INSTRUCTIONS
    }

    #[inline]
    pub fn find(&self, key: Key) -> Option<&Assembled> {
        let bucket = Some(self.buckets[key.bucket]).filter(|bucket| bucket.tag == key.tag)?;
        let (text, assembled) = self.statements.get(usize::from(bucket.statement))?;
        (self.text[text.start as usize..text.end as usize] == *key.text).then_some(assembled)
    }

    #[inline]
    pub fn keep(&mut self, key: Key, assembled: &Assembled) {
        if key.text.len() > LONGEST_STATEMENT {
            return;
        }
        if self.statements.len() == MOST_STATEMENTS {
            // The buckets can stay, since `find` compares the text that they lead to.
            self.clear();
        }
        self.buckets[key.bucket] = Bucket { tag: key.tag, statement: self.statements.len() as u16 };
        let start = self.text.len() as u32;
        self.text.extend_from_slice(key.text);
        self.statements.push((start..self.text.len() as u32, *assembled));
    }
}
