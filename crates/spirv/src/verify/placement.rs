//! Where each operation and each of the dialect's attributes may stand.

use super::{Check, refuse, require};
use crate::fault::{Fault, Result};
use crate::ir::records::Record;
use crate::ir::{Attr, AttrId, Name, TypeId};
use crate::tables::{enums, name, op};

const ON_OPERATIONS: [&str; 2] = ["spirv.entry_point_abi", "spirv.target_env"];
const ON_ARGUMENTS: [&str; 2] = ["spirv.interface_var_abi", "spirv.decoration"];

impl Check<'_> {
    pub(super) fn place(self) -> Result {
        let (ir, shape) = (self.ir, self.kind.shape());
        require!(self, shape.has_region || ir[self.op].region.is_none(), "there can be no region");
        if self.kind.is_terminator() {
            let is_last = ir[ir[self.op].block].ops.last() == Some(&self.op);
            require!(self, is_last, "it must be the last operation of its block");
        }
        if shape.is_local {
            let mut around = ir.ancestors(self.op).map(|it| ir[it].kind);
            let scope = around.find(|it| it.is_function() || it.is_module());
            require!(self, scope.is_some_and(|it| it.is_function()), "it must stand in a function");
        }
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
            let (text, attr) = (&self.ir[key], &self.ir[value]);
            let (fits, wanted) = match (key, text) {
                (_, "spirv.entry_point_abi") => {
                    (matches!(attr, Attr::Record(Record::EntryPoint, _)), text)
                }
                (_, "spirv.target_env") => (matches!(attr, Attr::Target(_)), text),
                _ if text.starts_with("spirv.") => return Err(self.misplaced(text, "an operation")),
                _ if !self.kind.shape().has_property(key) => {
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
            ("spirv.interface_var_abi", Some(ty), Attr::Interface(_, _, storage)) => require!(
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

    fn misplaced(self, name: &str, place: &str) -> Fault {
        let home = match name {
            _ if ON_OPERATIONS.contains(&name) => "an operation",
            _ if ON_ARGUMENTS.contains(&name) => "an argument",
            _ => {
                return Fault::unknown(
                    self.at,
                    "attribute",
                    name,
                    [ON_OPERATIONS, ON_ARGUMENTS].concat(),
                );
            }
        };
        Fault::new(self.at, format!("`{name}` stands on {home}, not on {place}"))
    }
}
