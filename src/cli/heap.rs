//! Gets the heap's first pages from the system in one call.
//!
//! A typical kernel uses about 256 KiB of heap, and a page fault for each page of that takes twice
//! as long as the one call.

#![allow(unsafe_code)]

use std::hint::black_box;

const PAGE: usize = 4096;
const EXPECTED_USE: usize = 256 << 10;

/// Makes a block present and frees it, so that the next allocations come from it.
pub fn prepare() {
    // glibc maps a block this large on its own, and gives it back when it is freed. But freeing
    // one also raises that threshold to the block's size, as mallopt(3) describes.
    drop(black_box(Vec::<u8>::with_capacity(EXPECTED_USE + PAGE)));
    let mut block = Vec::<u8>::with_capacity(EXPECTED_USE);
    let first_page = block.as_mut_ptr().map_addr(|address| address.next_multiple_of(PAGE));
    // SAFETY: the range lies in the block, and this advice changes no byte. If the system does not
    // know it, the pages come one by one as usual.
    unsafe { libc::madvise(first_page.cast(), EXPECTED_USE - PAGE, libc::MADV_POPULATE_WRITE) };
}
