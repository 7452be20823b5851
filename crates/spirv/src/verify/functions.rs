//! Functions: their signatures, the attributes of their arguments, and their returns.

use super::{Verifier, refuse, require};
use crate::dialect::UNMARKED_POINTER;
use crate::error::Result;
use crate::ir::records::Record;
use crate::ir::{Attr, AttrId, Ir, Name, OpId, TypeId};
use crate::tables::{decoration, enums, name, op};

/// The decorations of which an argument needs one, if it leads to a physical storage buffer.
pub fn aliasing_choices(ir: &Ir, argument: TypeId) -> Option<[u32; 2]> {
    let (pointee, _) = ir.pointer(argument)?;
    if ir.pointer(pointee).is_some() && ir.holds_physical_pointers(pointee) {
        return Some([decoration::ALIASED_POINTER, decoration::RESTRICT_POINTER]);
    }
    let is_physical = ir.holds_physical_pointers(argument) || ir.holds_physical_pointers(pointee);
    is_physical.then_some([decoration::ALIASED, decoration::RESTRICT])
}

impl Verifier<'_> {
    pub(super) fn signature(self) -> Result {
        if !self.kind.is_function() {
            return Ok(());
        }
        let ir = self.ir;
        let Some((inputs, results)) = ir.signature(self.op) else {
            refuse!(self, "`function_type` must be a function's type");
        };
        self.attribute_list(name::ARG_ATTRS, inputs)?;
        self.attribute_list(name::RES_ATTRS, results)?;
        if let Some(&entry) = ir.blocks(self.op).first() {
            let arguments = ir[entry].arguments.iter().map(|&it| ir[it].ty);
            self.passes("the first block", arguments, inputs.iter().copied())?;
        }
        if self.kind == op::FUNC_FUNC {
            return self.visibility();
        }
        require!(self, results.len() <= 1, "a function has at most one result");
        inputs.iter().enumerate().try_for_each(|(index, &ty)| self.aliasing(index, ty))
    }

    fn attribute_list(self, list: Name, types: &[TypeId]) -> Result {
        let ir = self.ir;
        let Some(attr) = ir.attribute(self.op, list) else { return Ok(()) };
        let items = ir.items(Some(attr));
        let is_dictionary = |&item| matches!(ir[item], Attr::Dictionary(_));
        let fits = items.len() == types.len() && items.iter().all(is_dictionary);
        require!(self, fits, "`{}` must be an array of {} dictionaries", &ir[list], types.len());
        for (index, &ty) in types.iter().enumerate() {
            for &entry in ir.attributes_at(self.op, list, index) {
                self.attribute_of_value(entry, (list == name::ARG_ATTRS).then_some(ty))?;
            }
        }
        Ok(())
    }

    fn visibility(self) -> Result {
        let given =
            self.ir.attribute(self.op, name::SYM_VISIBILITY).and_then(|it| self.ir.text(it));
        match given.unwrap_or("public") {
            "public" if self.ir.blocks(self.op).is_empty() => {
                refuse!(self, "a function without a body must be `private`")
            }
            "public" | "private" | "nested" => Ok(()),
            _ => refuse!(self, "the visibility must be public, private or nested"),
        }
    }

    /// An argument that leads to a physical storage buffer says whether it may alias.
    fn aliasing(self, index: usize, ty: TypeId) -> Result {
        let ir = self.ir;
        let Some(choices) = aliasing_choices(ir, ty) else { return Ok(()) };
        let says = |&(key, value): &(Name, AttrId)| {
            ir[key] == *UNMARKED_POINTER
                || ir[key] == *"spirv.decoration"
                    && choices.iter().any(|&it| ir[value] == Attr::Enum(enums::DECORATION, it))
        };
        if !ir.attributes_at(self.op, name::ARG_ATTRS, index).iter().any(says) {
            let [first, second] = choices.map(|it| enums::DECORATION.spelling(it));
            refuse!(
                self,
                "argument {} needs the `spirv.decoration` {first} or {second}",
                index + 1
            );
        }
        Ok(())
    }

    /// A return gives what the function around it promises.
    pub(super) fn returns(self) -> Result {
        let ir = self.ir;
        let function = ir.ancestors(self.op).find(|&it| ir[it].kind.is_function());
        let is_bound = |&it: &OpId| ir[it].kind == op::FUNC || self.kind == op::FUNC_RETURN;
        let Some((_, results)) = function.filter(is_bound).and_then(|it| ir.signature(it)) else {
            return Ok(());
        };
        let given = ir.operands(self.op).iter().map(|&value| ir[value].ty);
        self.passes("the function's result", given, results.iter().copied())
    }

    /// Whether `linkage_attributes` says that another module defines this.
    pub(super) fn is_imported(self) -> bool {
        let linkage = self.ir.attribute(self.op, name::LINKAGE_ATTRIBUTES).map(|it| &self.ir[it]);
        let Some(Attr::Record(Record::Linkage, fields)) = linkage else { return false };
        let import = enums::LINKAGE_TYPE
            .named("Import")
            .map(|it| Attr::Enum(enums::LINKAGE_TYPE, it.value()));
        fields[1].map(|it| &self.ir[it]) == import.as_ref()
    }
}
