//! The `gfxas` command.

#![cfg_attr(all(target_os = "linux", target_env = "gnu", not(test)), no_main)]

mod cli;

#[cfg(not(all(target_os = "linux", target_env = "gnu", not(test))))]
fn main() -> std::process::ExitCode {
    cli::run().into()
}

/// Starting the process is most of the time that a small kernel takes, so this leaves out
/// steps that Rust programs usually have.
#[cfg(all(target_os = "linux", target_env = "gnu", not(test)))]
#[allow(unsafe_code)]
mod quick_start {
    use std::ffi::{c_char, c_int};

    // The unwinder is linked in, so that no shared library has to be loaded for it.
    #[link(name = "gcc_eh", kind = "static", modifiers = "-bundle")]
    unsafe extern "C" {}

    /// A static glibc reads `/proc/self/exe` at start-up, in case a `dlopen` needs the program's
    /// folder. gfxas loads no library, so this gives glibc's own answer for an unknown folder.
    #[unsafe(no_mangle)]
    extern "C" fn _dl_get_origin() -> *const c_char {
        std::ptr::without_provenance(usize::MAX)
    }

    /// Takes the place of Rust's start-up code, which reads `/proc/self/maps` only to word its
    /// message about a stack overflow. With glibc, `std::env::args` works without that code.
    #[unsafe(no_mangle)]
    extern "C" fn main(_: c_int, _: *const *const c_char) -> c_int {
        // SAFETY: no other thread runs yet. A closed pipe must be an error, and not a signal.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
        // This also flushes standard output.
        std::process::exit(crate::cli::run().into())
    }
}
