//! Functions, their parameters, and the values that their blocks define.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::Importer;
use super::binary::Instruction;
use super::control_flow::Construct;
use super::nesting::{Nesting, Scope};
use crate::dialect::UNMARKED_POINTER;
use crate::fault::{Result, ensure, fail};
use crate::grammar::Id;
use crate::ir::{Attr, AttrId, BlockId, Draft, Few, OpId, Type, TypeId, ValueId};
use crate::tables::{enums, name, op, opcode};
use crate::verify::aliasing_choices;

/// The function being imported. Its blocks are named by their places.
#[derive(Default)]
pub struct Body {
    /// The label of the block being imported, and the region that operations go to.
    pub label: Id,
    pub scope: Scope,
    pub nesting: Nesting,
    pub places: FxHashMap<Id, usize>,
    /// For each block, where a branch to it goes and where its operations go.
    pub heads: FxHashMap<usize, BlockId>,
    pub tails: FxHashMap<usize, BlockId>,
    pub constructs: FxHashMap<usize, Construct>,
    /// What a block's phis take from the block with a label.
    pub incoming: FxHashMap<(usize, Id), Few<Id>>,
    /// Each value, and the region that defines it.
    pub values: FxHashMap<Id, (ValueId, Scope)>,
    /// The operation that last brought in a global, and its place in its block.
    pub brought: FxHashMap<Id, (usize, OpId)>,
}

/// Empties a map. It keeps room for a usual function, but no more, since emptying visits all of it.
fn reuse<K: Eq + Hash, V>(map: &mut FxHashMap<K, V>) {
    map.clear();
    map.shrink_to(64);
}

impl Body {
    fn clear(&mut self) {
        let Self {
            label,
            scope,
            nesting,
            places,
            heads,
            tails,
            constructs,
            incoming,
            values,
            brought,
        } = self;
        (*label, *scope, *nesting) = Default::default();
        reuse(places);
        reuse(heads);
        reuse(tails);
        reuse(constructs);
        reuse(incoming);
        reuse(values);
        reuse(brought);
    }

    pub fn defined(&self, id: Id) -> Option<ValueId> {
        self.values.get(&id).map(|&(value, _)| value)
    }

    pub fn is_label(&self, id: Id) -> bool {
        self.places.contains_key(&id)
    }
}

impl<'a> Importer<'a> {
    /// `draft` has the function's name and decorations.
    pub(super) fn function(&mut self, function: Instruction<'a>, mut draft: Draft) -> Result {
        let inside = self.binary.inside(function);
        let first_label = inside.iter().position(|it| it.opcode == opcode::LABEL);
        let (start, code) = inside.split_at(first_label.unwrap_or(inside.len()));
        let (parameters, remarks): (Vec<_>, Vec<_>) =
            start.iter().copied().partition(|it| it.opcode == opcode::FUNCTION_PARAMETER);
        let inputs = self.signature(function, &parameters, &mut draft)?;
        let (module, region) = (self.block, self.ir.new_region());
        draft.region = Some(region);
        self.append(op::FUNC, draft);

        self.body.clear();
        for (index, (parameter, ty)) in (0..).zip(parameters.iter().zip(inputs)) {
            self.parameters.insert(parameter.id, (function.id, index));
            if !code.is_empty() {
                self.body.values.insert(parameter.id, (self.ir.new_value(ty), None));
            }
        }
        if code.is_empty() {
            parameters.iter().try_for_each(|parameter| self.annotate(parameter.id))?;
        }
        let left_over = self.blocks(region, &parameters, remarks, code)?;
        (self.block, self.at) = (module, function.at);
        self.body.clear();
        left_over.into_iter().try_for_each(|remark| self.extension(remark, None))
    }

    /// Adds the function's type and its parameters' attributes, and gives their types.
    fn signature(
        &mut self,
        function: Instruction,
        parameters: &[Instruction],
        draft: &mut Draft,
    ) -> Result<Vec<TypeId>> {
        let ty = self.ty(function.words[1])?;
        let Type::Function(inputs, _) = self.ir[ty].clone() else {
            fail!(self.at, "%{} is not a function's type", function.words[1]);
        };
        let given = parameters.iter().map(|it| self.ty(it.ty)).collect::<Result<Vec<_>>>()?;
        ensure!(given == *inputs, self.at, "the parameters differ from the function's type");
        let control = self.choice(enums::FUNCTION_CONTROL, function.words[0])?;
        draft.attributes.push((name::FUNCTION_CONTROL, control));
        draft.attributes.push((name::FUNCTION_TYPE, self.ir.attr(Attr::Type(ty))));

        let marks = parameters.iter().zip(&given).map(|(it, &ty)| self.parameter_mark(it.id, ty));
        let marks: Vec<_> = marks.collect();
        if marks.iter().any(Option::is_some) {
            let dictionary = |mark: Option<(&str, AttrId)>| {
                let entries = mark.map(|(key, value)| (self.ir.name(key), value));
                self.ir.attr(Attr::Dictionary(entries.into_iter().collect()))
            };
            let dictionaries = marks.into_iter().map(dictionary).collect();
            draft.attributes.push((name::ARG_ATTRS, self.ir.attr(Attr::Array(dictionaries))));
        }
        Ok(given)
    }

    /// The one decoration that MLIR gives a parameter, which a physical pointer must have.
    fn parameter_mark(&mut self, id: Id, ty: TypeId) -> Option<(&'static str, AttrId)> {
        let choices = aliasing_choices(&self.ir, ty);
        let given = self.annotations.with(id, opcode::DECORATE).into_iter().find(|it| {
            matches!(*it.words, [_, kind] if choices.map_or(enums::DECORATION.has(kind), |it| it.contains(&kind)))
        });
        let kind = match (given, choices) {
            (Some(decorate), _) => {
                self.is_said[decorate.index] = true;
                decorate.words[1]
            }
            (None, Some([may_alias, _])) if self.options.strict => may_alias,
            (None, Some(_)) => return Some((UNMARKED_POINTER, self.ir.attr(Attr::Unit))),
            (None, None) => return None,
        };
        Some(("spirv.decoration", self.enumerant(enums::DECORATION, kind)?))
    }

    /// A value of this function as the current region sees it: regions pass it out as a result.
    pub(super) fn local_value(&mut self, id: Id) -> Option<ValueId> {
        let Body { values, nesting, constructs, scope, .. } = &mut self.body;
        let (mut value, home) = *values.get(&id)?;
        for header in nesting.outward(home) {
            if nesting.outward(*scope).any(|open| open == header) {
                break;
            }
            value = constructs.get_mut(&header)?.pass_out(&mut self.ir, value);
        }
        Some(value)
    }
}
