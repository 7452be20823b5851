//! C++ and OpenCL names as their authors wrote them.

use std::fmt;

use cpp_demangle::{DemangleOptions, Symbol};
use gfxas_diag::printable;

/// Back-references let a short name stand for a huge one.
const LONGEST: usize = 1 << 14;

struct Bounded(String);

impl fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.push_str(text);
        if self.0.len() > LONGEST { Err(fmt::Error) } else { Ok(()) }
    }
}

fn demangle_with(name: &str, options: &DemangleOptions) -> Option<String> {
    // The library would read a plain name such as `f` as a type.
    let symbol = name.starts_with("_Z").then(|| Symbol::new(name.as_bytes()).ok())??;
    let mut out = Bounded(String::new());
    symbol.structured_demangle(&mut out, options).ok().map(|()| out.0)
}

/// The whole declaration, for a mangled name, with no character that a terminal would obey.
pub fn declaration(name: &str) -> Option<String> {
    demangle_with(name, &DemangleOptions::new()).map(|text| printable(&text).into())
}

/// The name with its scope and template arguments, but no parameters or return type.
pub fn short_name(name: &str) -> Option<String> {
    demangle_with(name, &DemangleOptions::new().no_params().no_return_type())
}

/// A C++ symbol's name without its parameters, and any other symbol as it is.
pub fn readable_name(symbol: &str) -> String {
    short_name(symbol).unwrap_or_else(|| symbol.to_owned())
}
