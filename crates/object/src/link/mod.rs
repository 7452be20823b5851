//! Links relocatable objects into a loadable code object, laid out as `ld.lld -shared` does.
//!
//! The phases are: resolve symbols, gather input sections into output sections, plan what the
//! loader must fill in, give out addresses, and write the file.
//!
//! ```
//! use gfxas_object::Object;
//! use gfxas_object::link::{Input, Options, link};
//!
//! let object = Object::default();
//! let file = link(&[Input::new("empty.o", &object)], &Options::default()).unwrap();
//! assert!(Object::parse(&file).unwrap().linked);
//! ```

mod build_id;
mod dynamic;
mod eh_frame;
mod emit;
mod layout;
mod merge;
mod output;
mod relocate;
mod sections;
mod symbols;

use gfxas_diag::{Diagnostic, Location};
use gfxas_target::{Abi, Os};

pub use build_id::BuildId;

use crate::{Object, SectionId};

/// The most errors that one link reports.
const MOST_ERRORS: usize = 20;

type LinkResult<T = ()> = Result<T, Vec<Diagnostic>>;

/// Finds the source of the bytes at an offset in a section.
pub type Locate<'a> = &'a dyn Fn(SectionId, u64) -> Option<Location>;

/// One object to link.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Input<'a> {
    /// What diagnostics call it.
    pub name: &'a str,
    /// The object.
    pub object: &'a Object<'a>,
    /// Lets diagnostics point at source lines.
    pub locate: Option<Locate<'a>>,
}

impl<'a> Input<'a> {
    /// An input without source.
    pub fn new(name: &'a str, object: &'a Object<'a>) -> Self {
        Self { name, object, locate: None }
    }

    fn error(&self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(message).at(Location::file(self.name))
    }

    fn error_at(&self, section: SectionId, offset: u64, message: &str) -> Diagnostic {
        match self.locate.and_then(|locate| locate(section, offset)) {
            Some(location) => Diagnostic::error(message).at(location),
            None => self.error(format!("{message} (at {}+{offset:#x})", self.object[section].name)),
        }
    }
}

/// How to link.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// Whether symbols that no input defines are left for the loader.
    pub allow_undefined: bool,
    /// The build id to add.
    pub build_id: Option<BuildId>,
    /// The limit on the file's size, in bytes.
    pub max_output_size: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self { allow_undefined: false, build_id: None, max_output_size: 1 << 30 }
    }
}

/// What a source asks of the linker. It is no part of a relocatable file.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Placement {
    /// Output sections, and the addresses that they keep unless what comes before has grown.
    pub addresses: Vec<(String, u64)>,
    /// Whether symbols that no input defines are left for the loader.
    pub allow_undefined: bool,
}

/// The bytes of a code object made of `inputs`.
pub fn link(inputs: &[Input], options: &Options) -> Result<Vec<u8>, Vec<Diagnostic>> {
    let abi = common_abi(inputs).map_err(|error| vec![error])?;
    let kept = sections::kept(inputs);
    let mut symbols = symbols::Symbols::resolve(inputs, &kept)?;
    let mut outputs = output::Outputs::new(inputs);
    let destinations = sections::gather(inputs, &kept, &mut symbols, &mut outputs)?;
    symbols.place(destinations, &outputs);
    let allow_undefined = options.allow_undefined
        || inputs.iter().any(|input| input.object.placement.allow_undefined);
    let plan = relocate::Plan::new(&symbols, &mut outputs, allow_undefined)?;
    let tables = emit::Tables::new(&symbols, &plan, &mut outputs, options.build_id.as_ref());
    let layout =
        layout::Layout::new(&mut outputs, options.max_output_size).map_err(|error| vec![error])?;
    let mut file = tables.write(abi, &layout, &outputs);
    plan.apply(&outputs, &mut file)?;
    if let Some(id) = &options.build_id {
        id.fill_in(&outputs, &mut file);
    }
    Ok(file)
}

/// The target that all inputs run on: a setting that one leaves open follows the others.
fn common_abi(inputs: &[Input]) -> Result<Abi, Diagnostic> {
    if let Some(linked) = inputs.iter().find(|input| input.object.linked) {
        return Err(linked.error("this file is already linked; only relocatable objects can be"));
    }
    let first = inputs.first().ok_or_else(|| Diagnostic::error("there is nothing to link"))?;
    inputs.iter().try_fold(first.object.abi, |abi, input| {
        combine(abi, input.object.abi).ok_or_else(|| {
            let (this, earlier) = (describe(input.object.abi), describe(abi));
            input.error(format!("this object is for {this}, and those before it are for {earlier}"))
        })
    })
}

fn combine(a: Abi, b: Abi) -> Option<Abi> {
    if a == b {
        return Some(a);
    }
    let version = a.version().filter(|_| a.version() == b.version())?;
    Some(Abi::new(&a.target()?.narrowed(&b.target()?)?, Os::Hsa, version))
}

fn describe(abi: Abi) -> String {
    let id = abi.target().map_or_else(|| "no known processor".into(), |target| target.id());
    match abi.version() {
        Some(version) => format!("{id} with code object version {}", version.number()),
        None => format!("{id} on {}", abi.os().name()),
    }
}

/// Succeeds where there are no errors, and otherwise gives the first few.
fn fail_on(mut errors: Vec<Diagnostic>) -> LinkResult {
    if errors.len() > MOST_ERRORS {
        errors.truncate(MOST_ERRORS);
        errors
            .push(Diagnostic::error(format!("only the first {MOST_ERRORS} link errors are shown")));
    }
    if errors.is_empty() { Ok(()) } else { Err(errors) }
}
