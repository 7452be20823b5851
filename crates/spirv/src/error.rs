//! An error at a byte of the input, before it is given a line and column.

use std::cell::RefCell;
use std::fmt;

use gfxas_diag::{Diagnostic, Location, Source, nearest};

pub type Result<T = (), E = OffsetError> = std::result::Result<T, E>;

/// One pointer wide, so that results are cheap to pass.
#[derive(Debug)]
pub struct OffsetError(Box<(u32, Diagnostic)>);

/// The errors of one run. After an error, work goes on at the next function until `limit` is met.
pub struct Errors {
    found: RefCell<Vec<OffsetError>>,
    limit: usize,
}

impl Errors {
    pub fn up_to(limit: usize) -> Self {
        Self { found: RefCell::default(), limit }
    }

    pub fn count(&self) -> usize {
        self.found.borrow().len()
    }

    /// Keeps the error of one step. Fails if the run must stop here.
    pub fn record(&self, step: Result) -> Result {
        let Err(error) = step else { return Ok(()) };
        if !error.is_reported() && self.count() < self.limit {
            self.found.borrow_mut().push(error);
        }
        if self.count() < self.limit { Ok(()) } else { Err(OffsetError::reported()) }
    }

    /// Fails if any step has failed.
    pub fn require_none(&self) -> Result {
        if self.count() == 0 { Ok(()) } else { Err(OffsetError::reported()) }
    }

    /// The run's result, or all its errors.
    pub fn finish<T>(self, outcome: Result<T>) -> Result<T, Vec<OffsetError>> {
        match outcome {
            Ok(value) if self.count() == 0 => return Ok(value),
            outcome => _ = self.record(outcome.map(drop)),
        }
        Err(self.found.into_inner())
    }
}

impl OffsetError {
    #[cold]
    pub fn new(at: u32, message: impl Into<String>) -> Self {
        Self(Box::new((at, Diagnostic::error(message))))
    }

    /// Out of line, so that each of the many places that can fail stays small.
    #[cold]
    #[inline(never)]
    pub fn formatted(at: u32, message: fmt::Arguments) -> Self {
        Self::new(at, fmt::format(message))
    }

    /// Stands for an error that [`Errors`] already holds, or that only follows from one.
    pub fn reported() -> Self {
        Self::new(0, "")
    }

    pub fn is_reported(&self) -> bool {
        self.0.1.message.is_empty()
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
        Self::unknown_among(at, what, name, &Vec::from_iter(known))
    }

    #[cold]
    fn unknown_among(at: u32, what: &str, name: &str, known: &[&str]) -> Self {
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

    /// Explains an error about nesting whose limit is lower than the one that was asked for.
    pub fn with_lowered_nesting(self) -> Self {
        if self.0.1.message.starts_with("nesting is deeper") {
            self.help("the limit that you set is higher, but there is no stack for more levels")
        } else {
            self
        }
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

/// Returns early with an error at a byte offset.
macro_rules! fail {
    ($at:expr, $($message:tt)+) => {
        return Err($crate::error::OffsetError::formatted($at, format_args!($($message)+)))
    };
}

/// Fails unless a condition holds.
macro_rules! ensure {
    ($condition:expr, $at:expr, $($message:tt)+) => {
        if !$condition {
            $crate::error::fail!($at, $($message)+);
        }
    };
}

pub(crate) use {ensure, fail};
