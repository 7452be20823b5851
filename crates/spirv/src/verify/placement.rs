//! Where each operation and each of the dialect's attributes may stand.

use super::{Context, Verifier, refuse, require};
use crate::dialect::{ENTRY_POINT_ABI, INTERFACE_VAR_ABI, TARGET_ENV};
use crate::error::{OffsetError, Result};
use crate::ir::records::Record;
use crate::ir::{Attr, AttrId, Name, TypeId};
use crate::tables::{enums, name, op};

const ON_OPERATIONS: [&str; 2] = [ENTRY_POINT_ABI, TARGET_ENV];
const ON_ARGUMENTS: [&str; 2] = [INTERFACE_VAR_ABI, "spirv.decoration"];

impl Verifier<'_> {
    #[inline]
    pub(super) fn place(self, context: Context, is_terminator: bool) -> Result {
        let (ir, shape) = (self.ir, self.kind.shape());
        require!(self, shape.has_region || ir.region(self.op).is_none(), "there can be no region");
        if is_terminator {
            let is_last = ir[ir[self.op].block].ops.last() == Some(&self.op);
            require!(self, is_last, "it must be the last operation of its block");
        }
        require!(self, !shape.is_local || context.is_in_function, "it must stand in a function");
        if shape.is_regular && !is_terminator { Ok(()) } else { self.parent() }
    }

    fn parent(self) -> Result {
        let (ir, shape) = (self.ir, self.kind.shape());
        let parents: &[_] = match self.kind {
            op::MLIR_MERGE => &[op::MLIR_SELECTION, op::MLIR_LOOP],
            op::MLIR_YIELD => &[op::SPEC_CONSTANT_OPERATION],
            op::FUNC_RETURN => &[op::FUNC_FUNC],
            op::ENTRY_POINT | op::EXECUTION_MODE => &[op::MODULE, op::BUILTIN_MODULE],
            _ if shape.is_symbol => &[op::MODULE, op::BUILTIN_MODULE],
            _ => &[],
        };
        if !parents.is_empty()
            && !ir.parent(self.op).is_some_and(|it| parents.contains(&ir[it].kind))
        {
            let names: Vec<_> = parents.iter().map(|it| it.name()).collect();
            refuse!(self, "it must stand directly in `{}`", names.join("` or `"));
        }
        let is_return = matches!(self.kind, op::RETURN | op::RETURN_VALUE | op::FUNC_RETURN);
        if is_return { self.returns() } else { Ok(()) }
    }

    pub(super) fn dialect_attributes(self) -> Result {
        for &(key, value) in self.ir.attributes(self.op) {
            let is_own = self.kind.shape().has_property(key);
            if is_own && !matches!(key, name::VCE_TRIPLE | name::LINKAGE_ATTRIBUTES) {
                continue;
            }
            let (text, attr) = (&self.ir[key], &self.ir[value]);
            let (fits, wanted) = match (key, text) {
                (_, ENTRY_POINT_ABI) => (matches!(attr, Attr::Record(Record::EntryPoint, _)), text),
                (_, TARGET_ENV) => (matches!(attr, Attr::Target(_)), text),
                _ if text.starts_with("spirv.") => return Err(self.misplaced(text, "an operation")),
                _ if !is_own => {
                    let is_free = self.kind != op::BUILTIN_MODULE || text.contains('.');
                    require!(self, is_free, "`{text}` needs a dialect's prefix");
                    continue;
                }
                (name::VCE_TRIPLE, _) => (matches!(attr, Attr::Triple(_)), "spirv.vce"),
                (name::LINKAGE_ATTRIBUTES, _) => {
                    (matches!(attr, Attr::Record(Record::Linkage, _)), "spirv.linkage_attributes")
                }
                _ => continue,
            };
            require!(
                self,
                fits,
                "`{text}` must be a `#{wanted}`, not {}",
                self.ir.show_attr(value)
            );
        }
        Ok(())
    }

    /// An attribute of a function's argument, which has the type `argument`, or of its result.
    pub(super) fn attribute_of_value(
        self,
        (key, value): (Name, AttrId),
        argument: Option<TypeId>,
    ) -> Result {
        let text = &self.ir[key];
        require!(self, text.contains('.'), "`{text}` needs a dialect's prefix");
        match (text, argument, &self.ir[value]) {
            _ if !text.starts_with("spirv.") => {}
            (_, None, _) => return Err(self.misplaced(text, "a result")),
            (INTERFACE_VAR_ABI, Some(ty), Attr::Interface(_, _, storage)) => require!(
                self,
                storage.is_none() || self.ir.is_number(ty),
                "`{text}` gives a storage class only to a scalar, not to {}",
                self.show(ty)
            ),
            ("spirv.decoration", _, Attr::Enum(enums::DECORATION, _)) => {}
            _ if ON_ARGUMENTS.contains(&text) => {
                refuse!(self, "`{text}` must be a `#{text}`, not {}", self.ir.show_attr(value))
            }
            _ => return Err(self.misplaced(text, "an argument")),
        }
        Ok(())
    }

    fn misplaced(self, name: &str, place: &str) -> OffsetError {
        let home = match name {
            _ if ON_OPERATIONS.contains(&name) => "an operation",
            _ if ON_ARGUMENTS.contains(&name) => "an argument",
            _ => {
                return OffsetError::unknown(
                    self.at,
                    "attribute",
                    name,
                    [ON_OPERATIONS, ON_ARGUMENTS].concat(),
                );
            }
        };
        OffsetError::new(self.at, format!("`{name}` stands on {home}, not on {place}"))
    }
}
