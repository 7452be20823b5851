//! Vector instructions, whose encodings all follow from the types of their operands.
//!
//! `vop2(f32,f32,f32)` stands for the 32-bit form, the VOP3 form, SDWA and each kind of DPP, as far
//! as the profile has them, and on true16 profiles for each again with register halves.

mod form;
mod signature;

use form::{Encoding, Extension, FormBuilder, Vcc};
use signature::{Family, Signature};

use crate::Result;
use crate::expand::{FormWords, Scope};

/// The forms of a row, if its signature is a vector one.
pub fn forms(words: &[&str], scope: &Scope) -> Result<Option<Vec<FormWords>>> {
    let Some(signature) = Signature::parse(words, scope.profile)? else { return Ok(None) };
    let has_halves = scope.profile.has("true16") && signature.has_16_bit_operand();
    let mut forms = Vec::new();
    for encoding in encodings(&signature) {
        for &vcc in vcc_spellings(&signature, encoding) {
            for halves in [true, false] {
                // LLVM takes halves in a short comparison whatever the mode.
                let is_compare = signature.family == Family::Vopc
                    && !encoding.is_long
                    && encoding.extension == Extension::None;
                let takes_halves = has_halves
                    || is_compare
                        && scope.profile.generation >= 11
                        && signature.has_16_bit_operand();
                let needs_halves = signature.is("halves_only")
                    || has_halves
                        && scope.profile.has("llvm23")
                        && needs_halves(&signature, encoding);
                if if halves { takes_halves } else { !needs_halves } {
                    let mut words = FormBuilder::build(&signature, encoding, halves, vcc);
                    // Where there are halves, the disassembler prints them.
                    if halves != has_halves || vcc == Vcc::Omitted {
                        words.push("parse_only".into());
                    }
                    forms.extend(scope.forms(&words)?);
                }
            }
        }
    }
    Ok(Some(forms))
}

/// Whether LLVM 23 refuses a whole register in the place of a half. LLVM 22 never does.
fn needs_halves(signature: &Signature, encoding: Encoding) -> bool {
    let has_short_result = signature.destination.is_some_and(|result| result.is_16_bit());
    let is_dpp = encoding.extension != Extension::None;
    match signature.family {
        Family::Vop1 | Family::Vopc => has_short_result || is_dpp,
        Family::Vop2 => !signature.is("accumulates") && !signature.has_constant(),
        Family::Vop3 => signature.is("strict_halves"),
    }
}

/// LLVM also takes the names that it gives its two sets of 16-bit VOP1 instructions.
pub fn spellings(name: &str, words: &[&str], scope: &Scope) -> Result<Vec<String>> {
    if scope.profile.generation < 11 || !words[0].starts_with("vop1(") {
        return Ok(Vec::new());
    }
    let is_16_bit =
        Signature::parse(words, scope.profile)?.is_some_and(|it| it.has_16_bit_operand());
    Ok(["_t16", "_fake16"]
        .iter()
        .filter(|_| is_16_bit)
        .map(|suffix| [name, suffix].concat())
        .collect())
}

/// The encodings that an instruction has, in the order in which they are tried.
fn encodings(signature: &Signature) -> impl Iterator<Item = Encoding> {
    let (generation, family) = (signature.profile.generation, signature.family);
    let (short, long) = (family != Family::Vop3, signature.has_long_form());
    let is_narrow = signature.widest() <= 1;
    let is_regular = !signature.has_constant();

    let sdwa = short
        && (8..=10).contains(&generation)
        && (signature.is("sdwa") || is_narrow && is_regular && !signature.is("no_sdwa"))
        && (generation == 8 || signature.is("sdwa") || !signature.is("accumulates"));
    let wide_dpp =
        signature.profile.has("wide_dpp") && signature.widest() == 2 && family != Family::Vopc;
    let dpp = generation >= 8
        && (is_narrow || wide_dpp || signature.is("dpp_anyway"))
        && is_regular
        && !signature.is("no_dpp");
    let short_dpp = dpp && short && (family != Family::Vopc || generation >= 11);
    let long_dpp = dpp && long && generation >= 11 && !signature.is("no_e64_dpp");
    let dpp8 = generation >= 10 && is_narrow && !signature.is("no_dpp8");

    let candidates = [
        (short, false, Extension::None),
        (long, true, Extension::None),
        (sdwa, false, Extension::Sdwa),
        (short_dpp, false, Extension::Dpp),
        (short_dpp && dpp8, false, Extension::Dpp8),
        (long_dpp, true, Extension::Dpp),
        (long_dpp && dpp8, true, Extension::Dpp8),
    ];
    (candidates.into_iter().filter(|&(exists, ..)| exists))
        .map(|(_, is_long, extension)| Encoding { is_long, extension })
}

/// The ways in which a form's lane masks may be written.
fn vcc_spellings(signature: &Signature, encoding: Encoding) -> &'static [Vcc] {
    let generation = signature.profile.generation;
    let is_compare = signature.family == Family::Vopc;
    let (carry_in, carry_out) = (signature.is("carry_in"), signature.is("carry_out"));
    if encoding.is_long || !(signature.writes_mask() || carry_in || carry_out) {
        return &[Vcc::Field];
    }
    let may_omit = match encoding.extension {
        Extension::Sdwa if is_compare && generation >= 9 => return &[Vcc::Written, Vcc::Field],
        Extension::None => generation >= 10 || !carry_out || (generation == 9 && !carry_in),
        _ => generation >= 10,
    };
    if may_omit { &[Vcc::Written, Vcc::Omitted] } else { &[Vcc::Written] }
}
