//! Clang offload bundles: one file that holds a code object for each of several processors.
//!
//! A bundle is plain or compressed. A file holds one, several in a row, or, as a host library
//! does, a row of them in its `.hip_fatbin` section. LLVM's offload binaries and ROCm's kpack
//! archives hold the same things in other forms, and are read as bundles too.
//!
//! ```
//! use gfxas_object::bundle::{self, Container, Format};
//!
//! let id = "hipv4-amdgcn-amd-amdhsa--gfx942";
//! let file = bundle::create(&[(id, b"code")], &Format::default())?;
//! let bundle = Container::open(&file)?.bundles().next().unwrap()?;
//! assert_eq!(bundle.entries()[0].target_id(), Some("gfx942"));
//! assert_eq!(bundle.contents(&bundle.entries()[0]), b"code");
//! # Ok::<(), gfxas_diag::Diagnostic>(())
//! ```

mod compressed;
mod container;
mod host;
mod kpack;
mod offloading;
mod plain;
mod replace;
mod targets;

use std::borrow::Cow;
use std::ops::Range;

use gfxas_diag::Diagnostic;
use gfxas_target::Triple;

pub use compressed::{Compression, Method};
pub use container::Container;

use crate::Object;

type Result<T> = std::result::Result<T, Diagnostic>;

/// The id of the empty entry that clang puts first.
pub const HOST_ID: &str = "host-x86_64-unknown-linux-gnu-";

/// The id of a HIP code object, up to its target id.
const HIP_ID_START: &str = "hipv4-amdgcn-amd-amdhsa--";

#[cold]
fn corrupt(cause: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::error(format!("truncated or corrupt offload bundle: {cause}"))
}

/// How a bundle is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub struct Format {
    /// Entries start at multiples of this many bytes.
    pub align: usize,
    /// `None` for a plain bundle.
    pub compression: Option<Compression>,
}

impl Default for Format {
    /// Plain, with entries on page boundaries, as HIP builds have them.
    fn default() -> Self {
        Self { align: plain::PAGE, compression: None }
    }
}

/// The form in which a file holds a bundle.
#[derive(Debug, Clone, PartialEq, Eq)]
enum Kind {
    /// clang's own format, plain or compressed.
    Clang,
    /// A section of a host object for each entry.
    Sections,
    /// LLVM's offload binaries.
    Offloading,
    /// The entries of a kpack archive for the host file of this name.
    Kpack(String),
}

/// One bundle of a [`Container`].
#[derive(Debug, Clone)]
pub struct Bundle<'a> {
    kind: Kind,
    /// The bytes of the file that it takes.
    stored: Range<usize>,
    compression: Option<Compression>,
    /// What the entries' ranges count in.
    unpacked: Cow<'a, [u8]>,
    entries: Vec<Entry>,
}

impl Bundle<'_> {
    /// Where it starts in the file.
    pub fn offset(&self) -> usize {
        self.stored.start
    }

    /// In a kpack archive, the host file that it was taken from, such as `lib/librocrand.so#0`.
    pub fn host_file(&self) -> Option<&str> {
        if let Kind::Kpack(name) = &self.kind { Some(name) } else { None }
    }

    /// How it is compressed.
    pub fn compression(&self) -> Option<Compression> {
        self.compression
    }

    /// The entries, in stored order.
    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    /// The contents of one of this bundle's entries.
    pub fn contents(&self, entry: &Entry) -> &[u8] {
        self.unpacked.get(entry.range.clone()).unwrap_or_default()
    }
}

/// One file in a bundle.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Entry {
    /// The place in its bundle. Two empty entries may be alike in all else.
    index: usize,
    id: String,
    range: Range<usize>,
}

impl Entry {
    /// The offload kind, triple and target id, as in `hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-`.
    /// It comes from the file, so it may hold any character.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// The target id, such as `gfx90a:xnack-`; `None` for an entry that is not for an AMD GPU.
    pub fn target_id(&self) -> Option<&str> {
        target_id_in(&self.id)
    }

    /// Whether its id has the processor of `target_id`, and every setting that `target_id` states.
    /// [`Entry::runs_on`] follows the rules of the runtime instead.
    pub fn is_for(&self, target_id: &str) -> bool {
        let own = || self.target_id().unwrap_or_default().split(':');
        target_id.split(':').all(|part| own().any(|found| found == part))
    }

    /// Whether a code object that [`id_for`] gives this id runs wherever this entry is picked.
    pub fn accepts(&self, id: &str) -> bool {
        target_id_in(id).is_some_and(|target_id| self.is_for(target_id))
    }

    /// The size in bytes, uncompressed.
    pub fn size(&self) -> usize {
        self.range.len()
    }

    /// The id as a file name, with nothing in it that could lead out of a folder.
    pub fn file_name(&self) -> String {
        const LONGEST: usize = 200;
        let safe = |c: char| if c.is_ascii_alphanumeric() || "+-".contains(c) { c } else { '_' };
        let name: String = self.id.chars().take(LONGEST).map(safe).collect();
        name + ".co"
    }
}

fn target_id_in(id: &str) -> Option<&str> {
    id.find("-gfx").map(|dash| &id[dash + 1..])
}

/// The id under which HIP looks for a code object.
pub fn id_for(code_object: &[u8]) -> Result<String> {
    let abi = Object::parse(code_object)?.abi;
    let target = abi.target().ok_or_else(|| Diagnostic::error("it names no known processor"))?;
    let kind =
        if abi.version().is_some_and(|version| version.number() < 4) { "hip" } else { "hipv4" };
    Ok(format!("{kind}-{}", target.full_id(&Triple::of(abi.os()))))
}

/// A bundle of these ids and contents. Ids among which the runtime could not choose are refused.
pub fn create(entries: &[(&str, &[u8])], format: &Format) -> Result<Vec<u8>> {
    if !format.align.is_power_of_two() || format.align > plain::MAX_ALIGN {
        let limit = plain::MAX_ALIGN;
        return Err(Diagnostic::error(format!("an alignment is a power of two, up to {limit}")));
    }
    targets::refuse_conflicts(entries.iter().map(|entry| entry.0))?;
    let bundle = plain::write(entries, format.align);
    match format.compression {
        Some(compression) => compressed::write(&bundle, compression, compressed::Effort::Usual),
        None => Ok(bundle),
    }
}
