//! The words of one encoding of a vector instruction.

use super::signature::{Bank, Family, Operand, Signature};

/// The operand codes of `vcc` and `exec`.
const VCC: u32 = 106;
const EXEC: u32 = 126;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Extension {
    None,
    Sdwa,
    Dpp,
    Dpp8,
}

#[derive(Clone, Copy)]
pub struct Encoding {
    /// VOP3, not the 32-bit encoding.
    pub is_long: bool,
    pub extension: Extension,
}

/// How a form names its lane masks.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vcc {
    /// Any scalar register, in a field.
    Field,
    /// `vcc` alone, written out.
    Written,
    /// `vcc` alone, left out.
    Omitted,
}

pub struct FormBuilder<'a> {
    signature: &'a Signature<'a>,
    is_long: bool,
    extension: Extension,
    halves: bool,
    vcc: Vcc,
    generation: u32,
    words: Vec<String>,
}

impl<'a> FormBuilder<'a> {
    pub fn build(
        signature: &'a Signature,
        encoding: Encoding,
        halves: bool,
        vcc: Vcc,
    ) -> Vec<String> {
        let Encoding { is_long, extension } = encoding;
        let generation = signature.profile.generation;
        let mut form =
            Self { signature, is_long, extension, halves, vcc, generation, words: Vec::new() };
        form.layout();
        form.mnemonic();
        form.destinations();
        form.sources();
        if is_long {
            form.long_modifiers();
        }
        form.extension_modifiers();
        form.words.extend(signature.shared.iter().map(|&word| word.to_owned()));
        form.words
    }

    fn push(&mut self, word: impl Into<String>) {
        self.words.push(word.into());
    }

    fn layout(&mut self) {
        let (short, offset) = match self.signature.family {
            Family::Vop1 if (8..=9).contains(&self.generation) => ("vop1", 0x140),
            Family::Vop1 => ("vop1", 0x180),
            Family::Vop2 => ("vop2", 0x100),
            Family::Vopc => ("vopc", 0),
            Family::Vop3 => ("", 0),
        };
        let long = if self.signature.is("carry_out") { "vop3b" } else { "vop3" };
        let extension = match (self.extension, self.is_long) {
            (Extension::None, _) => "",
            (Extension::Sdwa, _) if self.signature.family == Family::Vopc => "+sdwa_compare",
            (Extension::Sdwa, _) => "+sdwa",
            (Extension::Dpp, false) => "+dpp",
            (Extension::Dpp, true) => "+long_dpp",
            (Extension::Dpp8, false) => "+dpp8",
            (Extension::Dpp8, true) => "+long_dpp8",
        };
        self.push(format!("layout={}{extension}", if self.is_long { long } else { short }));
        if self.is_long {
            self.push(format!("op+{offset}"));
        }
        if self.signature.family == Family::Vopc {
            self.push("compare");
        }
        if self.signature.operands().any(|operand| operand.ty == "f64") {
            self.push("double");
        }
    }

    fn mnemonic(&mut self) {
        let signature = self.signature;
        let has_both = signature.family != Family::Vop3 && signature.has_long_form();
        let is_compare = signature.family == Family::Vopc;
        let (variant, is_printed) = match (self.extension, self.is_long) {
            (Extension::None, false) => ("e32", has_both),
            (Extension::None, true) => ("e64", has_both),
            (Extension::Sdwa, _) => ("sdwa", !is_compare || self.generation >= 9),
            (_, false) => ("dpp", !is_compare),
            (_, true) => ("e64_dpp", true),
        };
        self.push(format!("variant={variant}"));
        let is_bare = signature.is("no_suffix")
            && (self.extension == Extension::None || signature.sources.is_empty());
        if is_printed && !is_bare {
            self.push(format!("suffix=_{variant}"));
        }
    }

    fn destinations(&mut self) {
        if let Some(operand) = self.signature.destination {
            let keeps_part = self.signature.is("accumulates") || self.signature.is("swaps");
            let access = if keeps_part { "rw" } else { "w" };
            let slot = match operand.bank {
                Bank::Scalar => format!("vdst:lane_result.{}", operand.ty),
                _ => self.vector_slot("vdst", "", operand, 3),
            };
            self.push(format!("{slot},{access}"));
        }
        if self.signature.is("carry_out") {
            self.mask("sdst", "w");
        } else if self.signature.writes_mask() {
            self.mask(if self.is_long { "vdst" } else { "sdst" }, "w");
            if self.extension == Extension::Sdwa && self.vcc == Vcc::Field {
                self.push("sd=1");
            }
        } else if self.signature.family == Family::Vopc && self.is_long {
            self.push(format!("vdst~{EXEC}"));
            // Alone among the DPP forms, this one has its unused source filled.
            self.push("src2~0x80@llvm23");
        }
    }

    fn mask(&mut self, field: &str, access: &str) {
        self.push(match self.vcc {
            Vcc::Field => format!("{field}:lane_mask.mask,{access}"),
            Vcc::Written => format!("_:vcc.mask,base={VCC},{access}"),
            Vcc::Omitted => format!("_:vcc.mask,base={VCC},{access},implied"),
        });
    }

    /// A slot that takes a VGPR and whatever `others` adds. `select` is its bit of `op_sel`.
    fn vector_slot(&self, field: &str, others: &str, operand: Operand, select: usize) -> String {
        let (class, half_bit) =
            match (operand.is_16_bit() && self.generation >= 11, self.halves, self.is_long) {
                (true, true, true) => ("half", format!(",high=op_sel.{select}")),
                (true, true, false) => ("half+low128", format!(",high={field}.7")),
                (true, false, false) => ("vgpr+low128", String::new()),
                _ => ("vgpr", String::new()),
            };
        format!("{field}:{class}{others}.{}{half_bit}", operand.ty)
    }

    fn sources(&mut self) {
        let mut number = 0;
        for (index, &operand) in self.signature.sources.iter().enumerate() {
            if operand.bank == Bank::Constant {
                let code = if operand.words == 2 {
                    "literal64.f64,base=254".into()
                } else {
                    format!("literal.{},base=255", operand.ty)
                };
                self.push(format!("_:{code}"));
                continue;
            }
            let field = format!("src{number}");
            let others = self.scalar_classes(index, operand);
            let slot = match operand.bank {
                Bank::Scalar => format!("{field}:{}.{}", &others[1..], operand.ty),
                _ => self.vector_slot(&field, &others, operand, number),
            };
            let access = if self.signature.is("swaps") { ",rw" } else { "" };
            self.push(slot + &self.source_bits(index, number) + access);
            number += 1;
        }
        if self.signature.is("carry_in") {
            self.mask("src2", "r");
        }
        self.push("!constant_bus");
    }

    /// What a source takes besides VGPRs, as `+class+class`.
    fn scalar_classes(&self, index: usize, operand: Operand) -> String {
        let signature = self.signature;
        let takes_constants = match (self.extension, self.is_long) {
            (Extension::None, is_long) => is_long || index == 0,
            (Extension::Sdwa, _) => self.generation >= 9,
            (_, is_long) => {
                is_long && (index == 2 || index == 1 && signature.profile.has("gfx115"))
            }
        };
        if operand.bank == Bank::Vector || !takes_constants {
            let is_dpp_source = (index == 0 || !self.is_long)
                && self.extension == Extension::Dpp
                && signature.takes_signs(index);
            let takes_pair =
                is_dpp_source && operand.words == 1 && signature.profile.has("wide_dpp");
            return if takes_pair { "+drops_upper" } else { "" }.into();
        }
        let is_plain = self.extension == Extension::None;
        let is_short = is_plain && !self.is_long;
        // LLVM reads a modifier where any form has one, which it finds by counting operands.
        let is_shifted =
            self.vcc == Vcc::Omitted && (signature.writes_mask() || signature.is("carry_out"));
        let reads_modifiers = !signature.has_constant() && !is_shifted;
        let classes = [
            (true, "+sconst"),
            (is_plain && (is_short || self.generation >= 10), "+literal"),
            (
                is_plain
                    && self.is_long
                    && self.generation < 10
                    && !signature.profile.has("llvm23"),
                "+drops_literal",
            ),
            (self.extension == Extension::Sdwa && operand.ty == "v2f16", "+unprinted_sign"),
            (is_short && signature.profile.has("gfx125"), "+literal64"),
            (is_plain && index == 0 && operand.words == 1 && !signature.is("reversed"), "+direct"),
            (
                is_short
                    && reads_modifiers
                    && signature.takes_signs(index)
                    && signature.has_long_form(),
                "+folds_sign",
            ),
            (
                is_plain
                    && reads_modifiers
                    && (!signature.takes_signs(index) || signature.is("sext"))
                    && self.has_form_with_sext(),
                "+ignores_sext",
            ),
        ];
        classes.iter().filter(|(applies, _)| *applies).map(|(_, class)| *class).collect()
    }

    fn has_form_with_sext(&self) -> bool {
        let has_sdwa = super::encodings(self.signature).any(|it| it.extension == Extension::Sdwa);
        has_sdwa || self.signature.is("sext")
    }

    /// The options that place a source's modifiers.
    fn source_bits(&self, index: usize, number: usize) -> String {
        let signature = self.signature;
        let has_bits = self.is_long || matches!(self.extension, Extension::Sdwa | Extension::Dpp);
        let has_sext = match self.extension {
            _ if self.is_long => signature.is("sext"),
            Extension::Sdwa => !signature.is("no_dst_sel"),
            Extension::Dpp => signature.is("dpp_sext") || signature.is("sext") || self.halves,
            _ => false,
        };
        let mut options = match signature.takes_signs(index) {
            true if self.is_long && signature.is("carry_out") => {
                let is_refused = self.generation <= 10 && number != 1;
                format!(",neg=neg.{number}")
                    + &if is_refused { String::new() } else { format!(",abs=dropped.{number}") }
            }
            true if has_bits => format!(",neg=neg.{number},abs=abs.{number}"),
            false if has_sext && self.extension == Extension::Sdwa => {
                format!(",sext=sext.{number}")
            }
            false if has_sext => format!(",sext=dropped.{number}"),
            _ => String::new(),
        };
        let may_drop_sext =
            self.extension == Extension::Sdwa || self.is_long && signature.is("sext");
        if may_drop_sext && signature.sources[index].ty == "v2f16" {
            options += &format!(",sext=dropped.{number}");
        }
        if self.extension == Extension::Sdwa && self.generation >= 9 {
            options += &format!(",scalar=scalar.{number}");
        }
        options
    }

    fn long_modifiers(&mut self) {
        let signature = self.signature;
        let (early, late): (Vec<&str>, Vec<&str>) =
            signature.modifiers.iter().partition(|word| word.starts_with("+bitop3"));
        self.words.extend(early.into_iter().map(String::from));
        if self.halves && !signature.is("no_op_sel")
            || signature.is("op_sel")
            || signature.is("op_sel_all")
        {
            self.push(self.op_sel());
        }
        if self.halves && signature.is("accumulates") {
            self.push("from_source~1");
        }
        self.words.extend(late.into_iter().map(String::from));
        if signature.has_clamp() {
            self.push("+clamp,also=noclamp");
        }
        if signature.has_omod() {
            self.push("omod()");
        }
    }

    /// An element for each source, then one for the destination.
    fn op_sel(&self) -> String {
        let signature = self.signature;
        let last = if signature.is("op_sel_all") { 2 } else { signature.sources.len() - 1 };
        match signature.destination {
            // The addend is the destination, and shares its bit.
            Some(_) if self.halves && signature.is("accumulates") => {
                format!("+op_sel.3/3/{last}-0:accumulator_sel")
            }
            Some(_) => format!("+op_sel.3/{last}-0:op_sel"),
            None if signature.writes_mask() && self.extension == Extension::None => {
                format!("+op_sel.{last}-0:op_sel,arg=16")
            }
            None => format!("+op_sel.{last}-0:op_sel"),
        }
    }

    fn extension_modifiers(&mut self) {
        match self.extension {
            Extension::None => {}
            Extension::Sdwa => self.sdwa_modifiers(),
            Extension::Dpp => {
                self.push("dpp_controls()");
                if self.signature.widest() > 1 && !self.signature.is("dpp_anyway") {
                    self.push("!wide_dpp");
                }
            }
            Extension::Dpp8 => self.push("dpp8_controls()"),
        }
    }

    fn sdwa_modifiers(&mut self) {
        let signature = self.signature;
        let has_result = signature.destination.is_some();
        if has_result || signature.family == Family::Vopc && self.generation == 8 {
            self.push("+clamp");
        }
        if self.generation >= 9 && signature.has_float_result() {
            self.push("omod()");
        }
        if signature.is("no_dst_sel") {
            self.push("dst_sel~6");
        } else if has_result {
            self.push("sdwa_result()");
        }
        if signature.is("accumulates") && self.generation == 8 {
            self.push("!whole_accumulator");
        }
        for number in 0..signature.sources.len() {
            self.push(format!("sdwa_source({number})"));
        }
    }
}
