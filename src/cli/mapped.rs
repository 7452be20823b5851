//! Maps input files into memory.
//!
//! If another program cuts a mapped file short, reading its lost pages raises SIGBUS. The handler
//! here turns that signal into an error message and status 1.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;

use memmap2::Mmap;

/// Maps a file that messages call `name`.
pub fn map(file: &File, name: &str) -> io::Result<Mmap> {
    // SAFETY: the map is only read, and our own outputs replace files by renaming.
    let map = unsafe { Mmap::map(file) }?;
    #[cfg(unix)]
    truncation::watch(&map, name);
    #[cfg(not(unix))]
    let _ = name;
    Ok(map)
}

#[cfg(unix)]
mod truncation {
    use std::ffi::{c_int, c_void};
    use std::ops::Range;
    use std::sync::{PoisonError, RwLock};

    use gfxas::{Diagnostic, Location};

    /// Each map's addresses and its message, which is made in advance because a signal handler
    /// must not allocate. Addresses are reused, so the latest entry counts.
    static MAPS: RwLock<Vec<(Range<usize>, String)>> = RwLock::new(Vec::new());

    pub fn watch(map: &[u8], name: &str) {
        let error = Diagnostic::error("the file was cut short while it was being read");
        let start = map.as_ptr().addr();
        let entry = (start..start + map.len(), error.at(Location::file(name)).to_string());
        let mut maps = MAPS.write().unwrap_or_else(PoisonError::into_inner);
        if maps.is_empty() {
            // SAFETY: zeros are a valid `sigaction`, and the handler has the type that SA_SIGINFO asks for.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                action.sa_sigaction = on_bus_error as *const () as usize;
                action.sa_flags = libc::SA_SIGINFO;
                libc::sigaction(libc::SIGBUS, &action, std::ptr::null_mut());
            }
        }
        maps.push(entry);
    }

    extern "C" fn on_bus_error(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        // A thread that holds the lock reads no map, so it is not the one that is stopped here.
        let maps = MAPS.read().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the kernel passes a valid `info`, and these calls are allowed in a handler.
        unsafe {
            let address = (*info).si_addr().addr();
            if let Some((_, message)) = maps.iter().rfind(|(map, _)| map.contains(&address)) {
                libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
                libc::_exit(1);
            }
            libc::signal(signal, libc::SIG_DFL);
            libc::raise(signal);
        }
    }
}
