//! Development tasks that need LLVM: recording test vectors and benchmarks.

fn main() {}
