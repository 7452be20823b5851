//! Labels, and the expressions that stand for addresses.

use std::fmt::Write;

use gfxas_object::SymbolId;

use super::SourcePrinter;
use super::code::push_hex;
use crate::reference::{Reference, ReferenceForm, Referent};
use gfxas_object::image::Spot;

pub const LABEL: &str = ".L";
pub const ANCHOR: &str = ".Lpc";

impl<'p> SourcePrinter<'p> {
    pub(super) fn name(&self, id: SymbolId) -> &'p str {
        self.plan.names.symbol(&self.plan.image, id)
    }

    /// A label holds the address that its place had, so an edit elsewhere does not renumber it.
    pub(super) fn label(&self, prefix: &str, spot: Spot) -> String {
        let image = &self.plan.image;
        let section = &image.object[spot.section];
        let mut label = String::with_capacity(32) + prefix;
        let has_own_address = image.spot_at(image.address(spot)) == Some(spot);
        if !has_own_address && (image.object.linked || spot.section.index() > 0) {
            let _ = write!(label, "{}_", spot.section.0);
        }
        push_hex(&mut label, section.address.wrapping_add(spot.offset), 1);
        // A slot of the global offset table says whose address it holds.
        if section.name == ".got"
            && let [relocation] = image.relocations(spot, 1)
            && let Some(id) = relocation.symbol
        {
            label.extend([".got.", self.name(id)]);
        }
        label
    }

    /// The name of a place: a symbol if one will do, or else its label.
    pub(super) fn place(&self, spot: Spot) -> String {
        match self.plan.aliases.get(&spot) {
            Some(&id) => self.name(id).to_owned(),
            None => self.label(LABEL, spot),
        }
    }

    /// The text for a reference in the instruction or the data at a place.
    pub(super) fn expression(&self, at: Spot, reference: &Reference) -> String {
        let referent = match reference.referent {
            Referent::Place(spot) => self.place(spot),
            Referent::Symbol(id) => self.name(id).to_owned(),
            Referent::Nothing => "0".to_owned(),
        };
        let bias =
            if reference.bias == 0 { String::new() } else { format!("{:+}", reference.bias) };
        let anchor = reference.anchor.map(|anchor| self.label(ANCHOR, at.at(anchor)));
        let from = anchor.as_deref().unwrap_or(".");
        match reference.form {
            ReferenceForm::Low => format!("({referent}-{from}{bias})&0xffffffff"),
            ReferenceForm::High => format!("({referent}-{from}{bias})>>32"),
            ReferenceForm::Distance | ReferenceForm::Relative(_) => {
                format!("{referent}-{from}{bias}")
            }
            ReferenceForm::DistanceBack => format!("{from}-{referent}{bias}"),
            // A specifier counts from the literal, which is one word into a scalar instruction.
            // Stating the way back to the anchor leaves room for edits between the two.
            ReferenceForm::Specified(specifier) if anchor.is_some() => {
                format!("{referent}{specifier}{bias}+(.+4-{from})")
            }
            ReferenceForm::Specified(specifier) => format!("{referent}{specifier}{bias}"),
            ReferenceForm::Branch
            | ReferenceForm::Address(_)
            | ReferenceForm::Directive(_)
            | ReferenceForm::Fixed(_) => referent + &bias,
        }
    }
}
