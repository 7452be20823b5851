//! Labels, and the expressions that stand for addresses.

use std::fmt::Write;

use gfxas_object::SymbolId;

use super::SourcePrinter;
use super::code::push_hex;
use crate::plan::Plan;
use crate::reference::{Reference, ReferenceForm, Referent};
use gfxas_object::image::Spot;

pub const LABEL: &str = ".L";
pub const ANCHOR: &str = ".Lpc";

/// A label holds the address that its place had, so an edit elsewhere does not renumber it.
pub fn push_label(plan: &Plan, prefix: &str, spot: Spot, out: &mut String) {
    let (image, section) = (&plan.image, &plan.image.object[spot.section]);
    out.push_str(prefix);
    let has_own_address = image.spot_at(image.address(spot)) == Some(spot);
    if !has_own_address && (image.object.linked || spot.section.index() > 0) {
        let _ = write!(out, "{}_", spot.section.0);
    }
    push_hex(out, image.address(spot), 1);
    // A slot of the global offset table says whose address it holds.
    if section.name == ".got"
        && let [relocation] = image.relocations(spot, 1)
        && let Some(id) = relocation.symbol
    {
        out.extend([".got.", plan.names.symbol(image, id)]);
    }
}

/// Appends the name of a place: a symbol if one will do, or else its label.
pub fn push_place(plan: &Plan, spot: Spot, out: &mut String) {
    match plan.aliases.get(&spot) {
        Some(&id) => out.push_str(plan.names.symbol(&plan.image, id)),
        None => push_label(plan, LABEL, spot, out),
    }
}

impl<'p> SourcePrinter<'p> {
    pub(super) fn name(&self, id: SymbolId) -> &'p str {
        self.plan.names.symbol(&self.plan.image, id)
    }

    /// The name of a place: a symbol if one will do, or else its label.
    pub(super) fn place(&self, spot: Spot) -> String {
        let mut name = String::new();
        push_place(self.plan, spot, &mut name);
        name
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
        let anchor = reference.anchor.map(|anchor| {
            let mut label = String::new();
            push_label(self.plan, ANCHOR, at.at(anchor), &mut label);
            label
        });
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
