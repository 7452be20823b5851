//! Turns AMD GPU code objects into source that can be edited and assembled back, and lists their
//! kernels.
//!
//! This crate is an implementation detail of `gfxas`, and any release may change it.
//!
//! ```
//! use gfxas_disasm::{Disassembly, Options};
//! use gfxas_target::Target;
//!
//! let code = [0x02, 0x03, 0x02, 0x7e, 0xfe, 0xff, 0x82, 0xbf];
//! let source = Disassembly::of_code(&code, Target::parse("gfx942")?, &Options::default())?.text();
//! assert!(source.ends_with(".L0:\n  v_mov_b32_e32 v1, v2\n  s_branch .L0\n"));
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```
//!
//! `layout` cuts sections into pieces, `interner` numbers the instructions' templates, and `lines`
//! spells each template once. `scan` picks each piece's dialect and finds its references, `plan`
//! names the places that are referred to, and `print` writes the text.

mod demangle;
mod dialect;
mod info;
mod instructions;
mod interner;
mod layout;
mod lines;
pub mod listing;
mod names;
mod plan;
mod print;
mod reference;
mod scan;
mod select;
mod sgprs;
mod threads;

use std::io::{self, Write};

use gfxas_diag::Diagnostic;
use gfxas_object::image::Image;
use gfxas_object::kernel;
use gfxas_target::{LlvmVersion, Target, WaveSize};

pub use demangle::readable_name;
pub use gfxas_target::{Occupancy, OccupancyLimit as Limit};
pub use info::{
    Argument, Descriptor, KernelRecord, KernelSummary, Summary, metadata, summarize,
    summarize_kernels,
};
pub use instructions::Instruction;
use plan::Plan;
pub use select::{is_called, no_such_kernel};

/// What to print, and how.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Options {
    /// Only the kernels or functions with these names, and what they refer to; all if empty.
    ///
    /// A C++ name may leave out its parameters, template arguments and scope.
    pub kernels: Vec<String>,
    /// Whether each instruction gets a comment with its address and words.
    pub listing: bool,
    /// Whether the text has ANSI colours.
    pub color: bool,
    /// The target, where the file names no processor that gfxas knows.
    pub target: Option<Target>,
    /// The wave size, where no kernel states one.
    pub wave: Option<WaveSize>,
    /// The LLVM release whose syntax to print. By default, each function gets the one that fits it.
    pub dialect: Option<LlvmVersion>,
    /// Features as LLVM's `-mattr` takes them, such as `+real-true16`.
    ///
    /// They do not override what a code object states in its header and descriptors.
    pub features: String,
}

/// A binary, read and ready to print. Its diagnostics have no location: the caller knows the
/// file's name.
#[derive(Debug)]
pub struct Disassembly<'a>(Plan<'a>);

impl<'a> Disassembly<'a> {
    /// Reads a relocatable or linked code object.
    pub fn new(code_object: &'a [u8], options: &Options) -> Result<Self, Diagnostic> {
        Plan::new(Image::parse(code_object, options.target)?, options).map(Self)
    }

    /// Reads bare instructions. The source gives them back as the `.text` of an object.
    pub fn of_code(
        code: &'a [u8],
        mut target: Target,
        options: &Options,
    ) -> Result<Self, Diagnostic> {
        target.apply_features(&options.features)?;
        let options = Options { wave: options.wave.or(Some(target.wave)), ..options.clone() };
        // Source starts in the processor's own wave size.
        target.wave = Target::new(target.processor).wave;
        Plan::new(Image::of_code(code, target), &options).map(Self)
    }

    /// The addresses that stay numbers, which an edit can break. Each has a comment at its line.
    pub fn warnings(&self) -> Vec<Diagnostic> {
        self.0.warnings()
    }

    /// The instructions, in the order of their addresses. Padding and unknown words are among them.
    pub fn instructions(&self) -> impl Iterator<Item = Instruction> {
        instructions::all(&self.0)
    }

    /// Writes the source, in pieces of some hundred kilobytes.
    pub fn write_to(&self, out: &mut dyn Write) -> io::Result<()> {
        print::write(&self.0, out)
    }

    /// The source.
    pub fn text(&self) -> String {
        let mut bytes = Vec::new();
        self.write_to(&mut bytes).expect("a vector takes all that is written");
        String::from_utf8(bytes).expect("the pieces are strings")
    }
}

/// Whether a code object has a kernel that [`Options::kernels`] finds under this name.
pub fn has_kernel(code_object: &[u8], name: &str) -> bool {
    let has = |image: Image| {
        kernel::find(&image).iter().any(|it| select::is_called(it.name(&image), name))
    };
    Image::parse(code_object, None).is_ok_and(has)
}
