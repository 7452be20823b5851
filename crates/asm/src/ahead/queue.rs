//! Hands out the stretches of a text to threads, in order, and keeps what they make of them.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::runs::{Encoder, Stretch};

/// The text that one thread takes at a time.
const STRETCH_SIZE: usize = 32 << 10;

pub struct Queue<'t> {
    /// Whole lines, and the place where they end.
    texts: Vec<(&'t str, usize)>,
    stretches: Vec<OnceLock<Stretch>>,
    /// The first stretch that no thread has taken.
    next: AtomicUsize,
}

impl<'t> Queue<'t> {
    pub fn new(mut text: &'t str) -> Self {
        let mut texts = Vec::new();
        while !text.is_empty() {
            let beyond = text.as_bytes().get(STRETCH_SIZE..).unwrap_or_default();
            let length =
                memchr::memchr(b'\n', beyond).map_or(text.len(), |at| STRETCH_SIZE + at + 1);
            texts.push((&text[..length], text.len() - length));
            text = &text[length..];
        }
        let stretches = texts.iter().map(|_| OnceLock::new()).collect();
        Self { texts, stretches, next: AtomicUsize::new(0) }
    }

    #[inline]
    pub fn end_of(&self, index: usize) -> Option<usize> {
        self.texts.get(index).map(|&(_, end)| end)
    }

    /// Leaves out the stretches before one.
    pub fn start_at(&self, index: usize) {
        self.next.fetch_max(index, Relaxed);
    }

    /// Leaves out all that no thread has taken.
    pub fn close(&self) {
        self.start_at(self.texts.len());
    }

    /// Encodes the next stretch; false if there is none.
    pub fn work(&self, encoder: &mut Encoder) -> bool {
        let index = self.next.fetch_add(1, Relaxed);
        let stretch = self.texts.get(index).map(|&(text, end)| encoder.encode(text, end));
        stretch.is_some_and(|stretch| self.stretches[index].set(stretch).is_ok())
    }

    /// A stretch, after working on others until it is done. If only it is left, it is not worth
    /// waiting for.
    #[inline]
    pub fn finished(&self, index: usize, encoder: &mut Encoder) -> Option<&Stretch> {
        while self.stretches[index].get().is_none() && self.work(encoder) {}
        self.stretches[index].get()
    }
}
