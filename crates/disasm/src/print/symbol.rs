//! Prints labels, and the directives that describe symbols.

use std::borrow::Cow;

use gfxas_analysis::end_of;
use gfxas_object::{Binding, Place, Symbol, SymbolId, SymbolKind, Visibility};

use super::expression::{ANCHOR, LABEL, push_label};
use super::{SourcePrinter, put};
use crate::demangle;
use crate::layout::{Content, Piece};
use crate::names::quoted;
use crate::plan::Mark;
use gfxas_object::image::Spot;
use gfxas_object::kernel::{Header, Kernel};

/// The marks of a piece that are still to be printed.
pub type Marks<'p> = &'p [(Spot, Mark)];

impl<'p> SourcePrinter<'p> {
    fn symbol(&self, id: SymbolId) -> &'p Symbol<'p> {
        &self.plan.image.object[id]
    }

    /// Takes and defines the marks of the next `size` bytes, which start at `offset`.
    pub(super) fn marks(&mut self, marks: &mut Marks, offset: u64, size: u64) {
        let count = marks.iter().take_while(|mark| mark.0.offset - offset < size).count();
        for &(spot, mark) in marks.split_off(..count).unwrap_or_default() {
            match mark {
                Mark::Anchor => push_label(self.plan, ANCHOR, spot, self.out),
                Mark::Label => push_label(self.plan, LABEL, spot, self.out),
                Mark::Symbol(id) if self.is_defined_by_block(spot, id) => continue,
                Mark::Symbol(id) => {
                    self.describe(id);
                    self.out.push_str(self.name(id));
                }
            }
            match spot.offset - offset {
                0 if mark == Mark::Anchor => self.out.push_str(": // must follow the line above\n"),
                0 => self.out.push_str(":\n"),
                inside => self.out.push_str(&format!(" = .+{inside}\n")),
            }
        }
    }

    /// The kernel whose `.amdhsa_kernel` block is at a place.
    fn block_at(&self, spot: Spot) -> Option<&'p Kernel> {
        let layout = &self.plan.layout;
        let kernel = layout
            .kernel_headed_at(spot)
            .filter(|it| matches!(it.header, Header::Descriptor(_)))?;
        matches!(layout.pieces[layout.piece_at(spot)].content, Content::Header(_)).then_some(kernel)
    }

    fn is_defined_by_block(&self, spot: Spot, id: SymbolId) -> bool {
        self.block_at(spot).is_some_and(|kernel| kernel.header_symbol == id)
    }

    /// Whether a kernel is protected only because its block makes it so. Saying it earlier would
    /// make the descriptor protected too.
    fn is_protected_by_block(&self, id: SymbolId) -> bool {
        let (kernels, entry) =
            (&self.plan.layout.kernels, self.plan.image.spot_of(self.symbol(id)));
        let here = kernels[kernels.partition_point(|kernel| kernel.entry < entry)..].iter();
        here.take_while(|kernel| kernel.entry == entry).any(|kernel| {
            kernel.code_symbol == Some(id)
                && self.symbol(kernel.header_symbol).visibility == Visibility::Default
                && self.block_at(kernel.header_at).is_some()
                && self
                    .plan
                    .selection
                    .as_ref()
                    .is_none_or(|it| it.pieces[self.plan.layout.piece_at(kernel.header_at)])
        })
    }

    /// Everything about a symbol but its value and a size that can be measured.
    fn describe(&mut self, id: SymbolId) {
        let (symbol, name) = (self.symbol(id), self.name(id));
        let is_worth_reading = match symbol.place {
            Place::Absolute => false,
            // Compilers leave behind the names of the LDS variables that they have laid out.
            Place::Undefined => self.plan.used.contains(&id),
            _ => true,
        };
        let known = self.plan.declarations.get(&id).map(Cow::from);
        if is_worth_reading
            && let Some(declaration) =
                known.or_else(|| demangle::declaration(&symbol.name).map(Cow::from))
        {
            self.out.extend(["// ", &declaration, "\n"]);
        }
        self.stored_name(name, &symbol.name);
        self.binding(id);
        if symbol.visibility != Visibility::Protected || !self.is_protected_by_block(id) {
            self.visibility(id);
        }
        match symbol.kind {
            _ if symbol.binding == Binding::Unique => {}
            SymbolKind::Object => put!(self.out, ".type {name},@object"),
            SymbolKind::Function => put!(self.out, ".type {name},@function"),
            SymbolKind::Common => put!(self.out, ".type {name},@common"),
            SymbolKind::Tls => put!(self.out, ".type {name},@tls_object"),
            SymbolKind::HsaKernel => put!(self.out, ".amdgpu_hsa_kernel {name}"),
            SymbolKind::None | SymbolKind::Section | SymbolKind::File => {}
        }
        let has_stated_size = matches!(symbol.place, Place::Common | Place::Lds);
        if symbol.size != 0 && !has_stated_size && end_of(&self.plan.image, symbol).is_none() {
            put!(self.out, ".size {name}, {}", symbol.size);
        }
    }

    /// Gives back the name that a stand-in replaces.
    pub(super) fn stored_name(&mut self, name: &str, stored: &str) {
        if name != stored {
            put!(self.out, ".gfxas_name {name}, {}", quoted(stored.as_bytes()));
        }
    }

    fn binding(&mut self, id: SymbolId) {
        let name = self.name(id);
        match self.symbol(id).binding {
            Binding::Local => {}
            Binding::Global => put!(self.out, ".globl {name}"),
            Binding::Weak => put!(self.out, ".weak {name}"),
            Binding::Unique => put!(self.out, ".type {name},@gnu_unique_object"),
        }
    }

    fn visibility(&mut self, id: SymbolId) {
        let name = self.name(id);
        match self.symbol(id).visibility {
            Visibility::Default => {}
            Visibility::Internal => put!(self.out, ".internal {name}"),
            Visibility::Hidden => put!(self.out, ".hidden {name}"),
            Visibility::Protected => put!(self.out, ".protected {name}"),
        }
    }

    /// Whether a kernel's code is printed after its descriptor.
    fn follows_descriptor(&self, kernel: &Kernel) -> bool {
        let image = &self.plan.image;
        let code_comes_first =
            image.object.linked && !image.object[kernel.header_at.section].is_code();
        !code_comes_first && kernel.entry > Some(kernel.header_at)
    }

    /// A block gives its descriptor the binding and visibility that the kernel has by then.
    pub(super) fn before_descriptor(&mut self, kernel: &Kernel, code: SymbolId) {
        if self.follows_descriptor(kernel) {
            self.binding(code);
        }
    }

    pub(super) fn after_descriptor(&mut self, kernel: &Kernel, code: SymbolId) {
        let own = kernel.header_symbol;
        if self.follows_descriptor(kernel)
            || self.symbol(own).visibility != self.symbol(code).visibility
        {
            self.visibility(own);
        }
        self.stored_name(self.name(own), &self.symbol(own).name);
    }

    /// The sizes of the symbols that end with a piece.
    pub(super) fn sizes(&mut self, piece: &Piece) {
        for &(_, id) in self.plan.layout.symbols_ending_with(piece) {
            if !self.is_defined_by_block(piece.start, id) {
                let name = self.name(id);
                put!(self.out, ".size {name}, .-{name}");
            }
        }
    }

    /// A symbol that is no label.
    pub(super) fn loose_symbol(&mut self, id: SymbolId) {
        let (symbol, name) = (self.symbol(id), self.name(id));
        if symbol.kind == SymbolKind::File {
            return put!(self.out, ".file {}", quoted(symbol.name.as_bytes()));
        }
        self.describe(id);
        match symbol.place {
            Place::Undefined => {}
            Place::Absolute => put!(self.out, ".set {name}, {}", symbol.value as i64),
            Place::Common => {
                let power = symbol.value.max(1).ilog2();
                put!(self.out, ".comm {name}, {}, {power}", symbol.size);
            }
            Place::Lds => put!(self.out, ".amdgpu_lds {name}, {}, {}", symbol.size, symbol.value),
            Place::Section(section) => {
                let distance =
                    symbol.value.wrapping_sub(self.plan.image.object[section].address) as i64;
                let start = self.place(Spot { section, offset: 0 });
                put!(self.out, ".set {name}, {start}{distance:+}");
            }
        }
    }
}
