//! Places that depend on an address, and what each of them refers to.

use gfxas_object::{Relocation, RelocationKind, Section, SectionId, SymbolId, SymbolKind};
use gfxas_target::Os;

use crate::layout::Treatment;
use gfxas_object::image::{Image, Spot};

/// One operand or field that is printed as an expression.
#[derive(Debug, Clone, Copy)]
pub struct Reference {
    /// The offset of the instruction or the field in its section.
    pub at: u64,
    pub form: ReferenceForm,
    pub referent: Referent,
    /// What is added to the referent.
    pub bias: i64,
    /// The offset that an `s_getpc_b64` gave, where the value counts from that.
    pub anchor: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Referent {
    /// Whatever is at this place, under any name that stays within the object.
    Place(Spot),
    /// This symbol, which the linker or the loader may find elsewhere.
    Symbol(SymbolId),
    /// Address zero.
    Nothing,
}

impl Referent {
    /// Where it is, if that is within the object.
    pub fn place(self, image: &Image) -> Option<Spot> {
        match self {
            Self::Place(place) => Some(place),
            Self::Symbol(id) => image.spot_of(&image.object[id]),
            Self::Nothing => None,
        }
    }
}

/// How a reference is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ReferenceForm {
    /// A branch's target.
    Branch,
    /// A literal with the low half of the distance from the anchor.
    Low,
    /// A literal with the high half of that distance.
    High,
    /// A literal with all of that distance.
    Distance,
    /// A literal with the distance back to the anchor.
    DistanceBack,
    /// A literal with a specifier, such as `@rel32@lo`.
    Specified(&'static str),
    /// Data of this many bytes with the address.
    Address(u64),
    /// Data of this many bytes with the distance from itself.
    Relative(u64),
    /// A relocation that has no syntax but `.reloc`.
    Directive(RelocationKind),
    /// An address that could not be recovered, and why.
    Fixed(&'static str),
}

impl ReferenceForm {
    /// Whether it takes the place of an instruction's operand.
    pub fn is_operand(self) -> bool {
        !matches!(self, Self::Address(_) | Self::Relative(_) | Self::Directive(_) | Self::Fixed(_))
    }

    /// How a literal of 32 or 64 bits asks for a relocation.
    pub fn in_literal(kind: RelocationKind, is_wide: bool) -> Option<Self> {
        use RelocationKind::*;
        Some(Self::Specified(match (kind, is_wide) {
            (Abs32Lo, false) => "@abs32@lo",
            (Abs32Hi, false) => "@abs32@hi",
            (Rel32Lo, false) => "@rel32@lo",
            (Rel32Hi, false) => "@rel32@hi",
            (GotPcRel32Lo, false) => "@gotpcrel32@lo",
            (GotPcRel32Hi, false) => "@gotpcrel32@hi",
            (GotPcRel, _) => "@gotpcrel",
            (Abs64, true) => "@abs64",
            (Rel64, true) => "@rel64",
            _ => return Option::None,
        }))
    }

    /// How data asks for a relocation.
    pub fn in_data(kind: RelocationKind) -> Option<Self> {
        use RelocationKind::{Abs32, Abs64, Rel32, Rel64, Relative64};
        match kind {
            Abs32 | Abs64 | Relative64 => Some(Self::Address(kind.width() as u64)),
            Rel32 | Rel64 => Some(Self::Relative(kind.width() as u64)),
            _ => None,
        }
    }
}

impl Reference {
    pub fn to(at: u64, form: ReferenceForm, place: Spot) -> Self {
        Self { at, form, referent: Referent::Place(place), bias: 0, anchor: None }
    }

    pub fn fixed(at: u64, reason: &'static str) -> Self {
        Self {
            at,
            form: ReferenceForm::Fixed(reason),
            referent: Referent::Nothing,
            bias: 0,
            anchor: None,
        }
    }

    /// A relocation in some form. `slack` is the part of its addend that only reaches an anchor.
    pub fn relocated(
        image: &Image,
        relocation: &Relocation,
        form: ReferenceForm,
        slack: i64,
    ) -> Self {
        let addend = relocation.addend.wrapping_sub(slack);
        let named = relocation.symbol.map(|id| (id, &image.object[id]));
        // Where a relocation counts from a section or from the load address, a label takes over.
        let (referent, bias) = match named {
            Some((id, symbol)) if symbol.kind != SymbolKind::Section => {
                (Referent::Symbol(id), addend)
            }
            Some((_, symbol)) => match image.spot_of(symbol) {
                Some(start) => match image.spot_from(start, addend) {
                    Some(place) => (Referent::Place(place), 0),
                    None => (Referent::Place(start), addend),
                },
                None => (Referent::Nothing, addend),
            },
            None => match nearest_place(image, addend as u64)
                .filter(|_| relocation.kind == RelocationKind::Relative64)
            {
                Some(place) => {
                    (Referent::Place(place), addend.wrapping_sub_unsigned(image.address(place)))
                }
                None => (Referent::Nothing, addend),
            },
        };
        let form = if referent == Referent::Nothing {
            ReferenceForm::Directive(relocation.kind)
        } else {
            form
        };
        Self { at: relocation.offset, form, referent, bias, anchor: None }
    }

    /// A relocation as a `.reloc` line, beside bytes that are printed as they are.
    pub fn directive(image: &Image, relocation: &Relocation) -> Self {
        Self::relocated(image, relocation, ReferenceForm::Directive(relocation.kind), 0)
    }
}

/// The printed place that is nearest to an address of a linked file. A pointer such as `table - 8`
/// may lead outside every section, or into one of the linker's own, and must still move with `table`.
fn nearest_place(image: &Image, address: u64) -> Option<Spot> {
    let is_printed = |section: &Section| {
        section.is_allocated()
            && section.size() > 0
            && Treatment::of(section, image.object.linked) == Treatment::Printed
    };
    let nearest_in = |(id, section): (SectionId, &Section)| {
        let offset = address.wrapping_sub(section.address) as i64;
        Spot { section: id, offset: (offset.max(0) as u64).min(section.size()) }
    };
    let distance =
        |place: &Spot| (image.address(*place).wrapping_sub(address) as i64).unsigned_abs();
    let inside = image.spot_at(address).filter(|place| is_printed(&image.object[place.section]));
    inside.or_else(|| {
        image.sections().filter(|it| is_printed(it.1)).map(nearest_in).min_by_key(distance)
    })
}

/// Whether a field holds what the assembler leaves under a relocation: zeros for HSA, and the
/// addend for the other runtimes.
pub fn is_blank(image: &Image, field: &[u8], relocation: &Relocation) -> bool {
    let has_addend = !image.object.linked && image.object.abi.os() != Os::Hsa;
    let expected = if has_addend { relocation.addend } else { 0 };
    expected.to_le_bytes().starts_with(field)
}
