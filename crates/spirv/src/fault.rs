//! An error at a byte of the input, before it is given a line and column.

use gfxas_diag::{Diagnostic, Location, Source, nearest};

pub type Result<T = (), E = Fault> = std::result::Result<T, E>;

/// One pointer wide, so that results are cheap to pass.
#[derive(Debug)]
pub struct Fault(Box<(u32, Diagnostic)>);

impl Fault {
    #[cold]
    pub fn new(at: u32, message: impl Into<String>) -> Self {
        Self(Box::new((at, Diagnostic::error(message))))
    }

    pub fn warning(at: u32, message: String) -> Self {
        Self(Box::new((at, Diagnostic::warning(message))))
    }

    /// A name that is not among `known`, with the nearest one suggested.
    pub fn unknown<'a>(
        at: u32,
        what: &str,
        name: &str,
        known: impl IntoIterator<Item = &'a str>,
    ) -> Self {
        let known: Vec<_> = known.into_iter().collect();
        let fault = Self::new(at, format!("unknown {what} `{}`", shorten(name)));
        match nearest(name, known.iter().copied()) {
            Some(near) => fault.help(format!("did you mean `{near}`?")),
            None if (1..=12).contains(&known.len()) => {
                fault.help(format!("the choices are {}", known.join(", ")))
            }
            None => fault,
        }
    }

    pub fn too_deep(at: u32, limit: usize) -> Self {
        Self::new(at, format!("nesting is deeper than the limit of {limit}"))
            .help("`--limit nesting=N` raises it")
    }

    pub fn too_large(at: u32, limit: usize) -> Self {
        Self::new(at, format!("the output is larger than the limit of {limit} bytes"))
            .help("`--limit output=N` raises it")
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.0.1.help = Some(help.into());
        self
    }

    pub fn moved_to(mut self, at: u32) -> Self {
        self.0.0 = at;
        self
    }

    pub fn in_text(self, source: &Source) -> Diagnostic {
        let (at, diagnostic) = *self.0;
        let at = at as usize;
        let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_.$%^@!#".contains(byte);
        let word = source.text().as_bytes().iter().skip(at).take_while(is_name).count();
        diagnostic.at(source.locate(at..at + word))
    }

    pub fn in_binary(self, name: &str) -> Diagnostic {
        let (at, mut diagnostic) = *self.0;
        diagnostic.message = format!("at byte {at:#x}: {}", diagnostic.message);
        diagnostic.at(Location::file(name))
    }
}

/// As much of a name or type as a message has room for.
pub fn shorten(text: &str) -> String {
    const ROOM: usize = 200;
    if text.len() <= ROOM {
        text.to_owned()
    } else {
        format!("{}...", &text[..text.floor_char_boundary(ROOM)])
    }
}

/// Returns early with a fault at a byte offset.
macro_rules! fail {
    ($at:expr, $($message:tt)+) => {
        return Err($crate::fault::Fault::new($at, format!($($message)+)))
    };
}

/// Fails unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $at:expr, $($message:tt)+) => {
        if !$condition {
            $crate::fault::fail!($at, $($message)+);
        }
    };
}

pub(crate) use {ensure, fail};
