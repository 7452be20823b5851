//! The types of results and operands, as `tables/signatures.txt` gives them.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Validator, require};
use crate::binary::Instruction;
use crate::error::Result;
use crate::grammar::{Entry, Id};
use crate::tables::{SIGNATURES, opcode};

/// Whether MLIR's own operation takes more types than SPIR-V does, such as integers with a sign.
pub fn is_always_checked(opcode: u32) -> bool {
    use opcode::*;
    matches!(
        opcode,
        UDIV | UMOD
            | UCONVERT
            | CONVERT_FTO_U
            | UDOT
            | UDOT_ACC_SAT
            | IMAGE_READ
            | IMAGE_WRITE
            | GROUP_NON_UNIFORM_ELECT..=GROUP_NON_UNIFORM_QUAD_SWAP
    )
}

/// The signatures of the instructions that a module's text leaves unchecked.
pub struct Signatures(FxHashMap<Entry, &'static str>);

impl Signatures {
    pub fn of(unverified: &FxHashSet<Entry>) -> Self {
        let is_wanted = |entry: &Entry| {
            unverified.contains(entry) || entry.opcode().is_some_and(is_always_checked)
        };
        let rows = SIGNATURES.iter().filter(|row| is_wanted(&row.0));
        Self(rows.map(|row| (row.0, row.1.as_str())).collect())
    }
}

impl Validator<'_> {
    /// `entry` and `operands` are those of the extended instruction, if it is one.
    pub(super) fn signature(
        &self,
        instruction: &Instruction,
        entry: Entry,
        operands: &[Id],
    ) -> Result {
        let Some(signature) = self.signatures.0.get(&entry) else { return Ok(()) };
        let types =
            std::iter::once(instruction.ty).chain(operands.iter().map(|&it| self.type_of(it)));
        let first = operands.first().map_or(0, |&first| self.type_of(first));
        for (place, (rule, ty)) in signature.split(' ').zip(types).enumerate() {
            let class = rule.trim_end_matches(|c: char| c == '+' || c.is_ascii_digit());
            let (fits, wanted, shape) = match (class, &rule[class.len()..]) {
                ("-" | ".", _) => continue,
                ("=", "") => (ty == instruction.ty, "of the result's type", ""),
                ("=", _) => (ty == first, "of the first operand's type", ""),
                (_, shape) => {
                    let ((is_in, class), (has, shape)) =
                        (self.is_in(ty, class), self.has_shape(ty, shape, instruction.ty));
                    (is_in && has, class, shape)
                }
            };
            require!(instruction, fits || place > 0, "the result must be {wanted}{shape}");
            require!(instruction, fits, "operand {place} must be {wanted}{shape}");
        }
        Ok(())
    }

    /// Whether a type is in a class, and how a message describes the class.
    fn is_in(&self, ty: Id, class: &str) -> (bool, &'static str) {
        use opcode::*;
        let (own, component) = (self.definition(ty), self.definition(self.components(ty).0));
        let pointee = || self.pointer(ty).map_or(NOP, |(_, pointee)| self.definition(pointee).0);
        match class {
            "int" => (own.0 == TYPE_INT, "an integer"),
            "ints" => (component.0 == TYPE_INT, "an integer or a vector of them"),
            "unsigned" => (matches!(own, (TYPE_INT, [_, 0])), "an integer without a sign"),
            "unsigneds" => (
                matches!(component, (TYPE_INT, [_, 0])),
                "an integer without a sign, or a vector of them",
            ),
            "float" => (own.0 == TYPE_FLOAT, "a float"),
            "floats" => (component.0 == TYPE_FLOAT, "a float or a vector of them"),
            "bool" => (own.0 == TYPE_BOOL, "a boolean"),
            "bools" => (component.0 == TYPE_BOOL, "a boolean or a vector of them"),
            "number" => (self.is_number(ty), "an integer or a float"),
            "numbers" => (self.is_number(self.components(ty).0), "a number or a vector of them"),
            "matrix" => (own.0 == TYPE_MATRIX, "a matrix"),
            "pointer" => (self.pointer(ty).is_some(), "a pointer"),
            "image" => (own.0 == TYPE_IMAGE, "an image"),
            "sampled" => (own.0 == TYPE_SAMPLED_IMAGE, "a sampled image"),
            "sampler" => (own.0 == TYPE_SAMPLER, "a sampler"),
            "structure" => (own.0 == TYPE_ACCELERATION_STRUCTURE_KHR, "an acceleration structure"),
            "query" => (pointee() == TYPE_RAY_QUERY_KHR, "a pointer to a ray query"),
            _ => (ty != 0 && own.0 != TYPE_VOID, "a value"),
        }
    }

    fn has_shape(&self, ty: Id, shape: &str, result: Id) -> (bool, &'static str) {
        let [(component, count), (of_result, wanted)] = [ty, result].map(|ty| self.components(ty));
        let width = |ty| self.definition(ty).1.first();
        match shape {
            "+" => (count == wanted, ", with as many components as the result"),
            "++" => (
                count == wanted && width(component) == width(of_result),
                ", as long and as wide as the result",
            ),
            "2" => (count == 2, ", with 2 components"),
            "3" => (count == 3, ", with 3 components"),
            "4" => (count == 4, ", with 4 components"),
            _ => (true, ""),
        }
    }
}
