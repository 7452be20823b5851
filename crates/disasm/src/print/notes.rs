//! Prints notes: as the directives that make them where those give the same bytes, or else as data.

use gfxas_diag::printable;
use gfxas_object::metadata::{self, Node, Value, hsa};
use gfxas_object::note::{self, Note};
use gfxas_object::{Section, SectionId, elf};
use gfxas_target::Os;
use rustc_hash::{FxHashMap, FxHashSet};

use super::data::push_bytes;
use super::put;
use crate::layout::{Content, Layout};
use crate::names::quoted;
use crate::select::Roots;
use gfxas_object::image::Image;

/// The source of each section of notes. With `roots`, metadata lists only those kernels.
pub fn sections(
    image: &Image,
    layout: &Layout,
    roots: Option<&Roots>,
) -> FxHashMap<SectionId, Vec<String>> {
    let symbol = |&index: &usize| &*image.object[layout.kernels[index].header_symbol].name;
    let kept: Option<FxHashSet<_>> = roots.map(|roots| roots.kernels.iter().map(symbol).collect());
    let os = image.object.abi.os();
    let source = |id: SectionId| {
        let section = &image.object[id];
        // Directives write to the one `.note`, which is loaded for HSA alone.
        let flags = if os == Os::Hsa { elf::SHF_ALLOC } else { 0 };
        let takes_directives =
            image.object.section_named(".note") == Some(id) && section.flags == flags;
        let mut printer = NotePrinter {
            os,
            takes_directives,
            kept: kept.as_ref(),
            parts: Vec::new(),
            out: String::new(),
        };
        printer.section(id, section);
        printer.parts.push(printer.out);
        (id, printer.parts)
    };
    let notes = layout.pieces.iter().filter(|piece| piece.content == Content::Notes);
    notes.map(|piece| source(piece.start.section)).collect()
}

struct NotePrinter<'n> {
    os: Os,
    takes_directives: bool,
    kept: Option<&'n FxHashSet<&'n str>>,
    /// The text before `out`.
    parts: Vec<String>,
    out: String,
}

impl NotePrinter<'_> {
    fn section(&mut self, id: SectionId, section: &Section) {
        let notes = Note::parse_all(&section.data).unwrap_or_default();
        let mut again = Vec::with_capacity(section.data.len());
        notes.iter().for_each(|found| found.write(&mut again));
        if again != *section.data || section.align < 4 {
            return push_bytes(&mut self.out, &section.data, 0);
        }
        for (index, found) in notes.iter().enumerate() {
            if !self.takes_directives || self.directive(found).is_none() {
                self.raw(found, &format!(".Lnote{}_{index}", id.0));
            }
        }
    }

    fn directive(&mut self, found: &Note) -> Option<()> {
        match found.kind {
            note::METADATA => {
                let trimmed = self.kept.and_then(|kept| only_kernels(found.data, kept));
                let yaml = metadata::exact_yaml(trimmed.as_deref().unwrap_or(found.data), self.os)?;
                let name =
                    if self.os == Os::Hsa { "amdgpu_metadata" } else { "amdgpu_pal_metadata" };
                self.out.extend([".", name, "\n"]);
                self.parts
                    .extend([std::mem::replace(&mut self.out, format!(".end_{name}\n")), yaml]);
            }
            note::HSA_CODE_OBJECT_VERSION => {
                let [major, minor] = numbers(found.data)?;
                put!(&mut self.out, ".hsa_code_object_version {major},{minor}");
            }
            note::HSA_ISA_VERSION => {
                // The lengths of two names, three numbers, and the names.
                let names = found.data.get(16..).filter(|&names| names == b"AMD\0AMDGPU\0")?;
                let [lengths, major, minor, stepping] =
                    numbers(&found.data[..found.data.len() - names.len()])?;
                (lengths == 7 << 16 | 4).then_some(())?;
                put!(
                    &mut self.out,
                    ".hsa_code_object_isa {major},{minor},{stepping},\"AMD\",\"AMDGPU\""
                );
            }
            _ => return None,
        }
        Some(())
    }

    /// A note whose size follows its contents, so that text in it can be edited.
    fn raw(&mut self, found: &Note, label: &str) {
        let (out, kind) = (&mut self.out, found.kind);
        if let Some(tree) = Node::from_msgpack(found.data).ok().filter(|_| kind == note::METADATA) {
            out.push_str("// YAML would not give this metadata the same bytes. It reads:\n");
            tree.to_yaml().lines().for_each(|line| out.extend(["// ", &printable(line), "\n"]));
        }
        put!(out, ".long {}, {label}_end-{label}, {}", kind.owner.len() + 1, kind.number);
        put!(out, ".asciz {}", quoted(kind.owner));
        put!(out, ".p2align 2");
        out.extend([label, ":\n"]);
        if [note::HSA_METADATA_V2, note::ISA_NAME].contains(&kind) {
            for line in found.data.split_inclusive(|&byte| byte == b'\n') {
                put!(out, ".ascii {}", quoted(line));
            }
        } else {
            push_bytes(out, found.data, 0);
        }
        out.extend([label, "_end:\n"]);
        put!(out, ".p2align 2");
    }
}

/// The 32-bit numbers that make up some bytes.
fn numbers<const N: usize>(bytes: &[u8]) -> Option<[u32; N]> {
    let (words, []) = bytes.as_chunks() else { return None };
    Some(<[_; N]>::try_from(words).ok()?.map(u32::from_le_bytes))
}

fn only_kernels(packed: &[u8], kept: &FxHashSet<&str>) -> Option<Vec<u8>> {
    let mut tree = Node::from_msgpack(packed).ok()?;
    let Value::List(kernels) = &mut tree.get_mut(hsa::KERNELS)?.value else { return None };
    kernels.retain(|kernel| {
        kernel.get(".symbol").and_then(Node::as_str).is_some_and(|it| kept.contains(it))
    });
    Some(tree.to_msgpack())
}
