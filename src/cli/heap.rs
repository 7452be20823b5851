//! Gets the heap's first pages from the system ahead of their use.
//!
//! A typical kernel uses about 256 KiB of heap, and a page fault for each page of that takes twice
//! as long as asking for them together.

#![allow(unsafe_code)]

use std::hint::black_box;

const PAGE: usize = 4096;
/// glibc would map a block of 128 KiB on its own, outside the heap.
const BLOCK: usize = 124 << 10;

/// Makes two blocks present and frees them, so that the next allocations come from them.
pub fn prepare() {
    let mut blocks = [BLOCK; 2].map(Vec::<u8>::with_capacity);
    // glibc gives free memory at the end of the heap back, so something must stay after them.
    black_box(Vec::<u8>::with_capacity(PAGE).leak());
    for block in &mut blocks {
        let first_page = block.as_mut_ptr().map_addr(|address| address.next_multiple_of(PAGE));
        // SAFETY: the range lies in the block, and this advice changes no byte. If the system does
        // not know it, the pages come one by one as usual.
        unsafe { libc::madvise(first_page.cast(), BLOCK - PAGE, libc::MADV_POPULATE_WRITE) };
    }
}
