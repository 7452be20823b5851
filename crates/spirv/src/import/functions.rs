//! Functions, their parameters, and the values that their blocks define.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::Importer;
use super::control_flow::Construct;
use super::nesting::{EnclosingRegion, Nesting};
use crate::binary::Instruction;
use crate::dialect::UNMARKED_POINTER;
use crate::error::{Result, ensure, fail};
use crate::grammar::Id;
use crate::ir::{Attr, AttrId, BlockId, Draft, OpId, SmallList, Type, TypeId, ValueId};
use crate::tables::{enums, name, op, opcode};
use crate::verify::aliasing_choices;

/// What an instruction of the function being imported defines.
#[derive(Clone, Copy)]
pub enum Local {
    Nothing,
    /// A value, and the header of the region that defines it.
    Value(ValueId, Option<u32>),
    /// A label, and the place of its block.
    Block(u32),
}

/// The function being imported. Its blocks are named by their places.
#[derive(Default)]
pub struct Body {
    /// The label of the block being imported, and the region that operations go to.
    pub label: Id,
    pub scope: EnclosingRegion,
    pub nesting: Nesting,
    /// The index of the function's first instruction, and what each from there on defines.
    first: usize,
    locals: Vec<Local>,
    /// For each block, where a branch to it goes and where its operations go.
    pub heads: Vec<BlockId>,
    pub tails: Vec<BlockId>,
    /// For each header of a region.
    pub constructs: Vec<Option<Construct>>,
    /// What a block's phis take from the block with a label.
    pub incoming: FxHashMap<(usize, Id), SmallList<Id>>,
    /// The operation that last brought in a global, and its place in its block.
    pub brought: FxHashMap<Id, (usize, OpId)>,
}

/// Emptying a map visits all of it, so it keeps room for a usual function and no more.
const USUAL_ENTRIES: usize = 64;

impl Body {
    fn start(&mut self, code: Range<usize>) {
        (self.label, self.scope, self.first) = (0, None, code.start);
        self.locals.clear();
        self.locals.resize(code.len(), Local::Nothing);
        self.incoming.clear();
        self.incoming.shrink_to(USUAL_ENTRIES);
        self.brought.clear();
        self.brought.shrink_to(USUAL_ENTRIES);
    }

    #[inline]
    pub fn get(&self, index: usize) -> Local {
        self.locals.get(index.wrapping_sub(self.first)).copied().unwrap_or(Local::Nothing)
    }

    pub fn set(&mut self, index: usize, local: Local) {
        self.locals[index - self.first] = local;
    }

    pub fn set_value(&mut self, index: usize, value: ValueId, home: EnclosingRegion) {
        self.set(index, Local::Value(value, home.map(|header| header as u32)));
    }

    /// The value that an instruction defines.
    pub fn result(&self, index: usize) -> Option<ValueId> {
        if let Local::Value(value, _) = self.get(index) { Some(value) } else { None }
    }

    pub fn construct(&mut self, header: usize) -> &mut Construct {
        self.constructs[header].as_mut().expect("the block heads a region")
    }
}

impl<'a> Importer<'a> {
    /// Declares a function, whose body comes later. `draft` has its name and decorations.
    pub(super) fn function(&mut self, function: Instruction<'a>, mut draft: Draft) -> Result {
        let (parameters, remarks, code) = self.function_parts(function);
        self.signature(function, &parameters, &mut draft)?;
        draft.region = Some(self.ir.new_region());
        let op = self.append(op::FUNC, draft);
        self.parameters.extend((0..).zip(&parameters).map(|(n, it)| (it.id, (function.id, n))));
        if !code.is_empty() {
            self.bodies.push((op, function));
            return Ok(());
        }
        parameters.iter().try_for_each(|parameter| self.annotate(parameter.id))?;
        remarks.into_iter().try_for_each(|remark| self.extension(remark, None))
    }

    /// The parameters, the other instructions before the first block, and the indices of the rest.
    fn function_parts(
        &self,
        function: Instruction,
    ) -> (Vec<Instruction<'a>>, Vec<Instruction<'a>>, Range<usize>) {
        let inside = self.binary.inside(function);
        let start = self.binary.range(inside.clone()).take_while(|it| it.opcode != opcode::LABEL);
        let (parameters, remarks): (Vec<_>, Vec<_>) =
            start.partition(|it| it.opcode == opcode::FUNCTION_PARAMETER);
        let code = inside.start + parameters.len() + remarks.len()..inside.end;
        (parameters, remarks, code)
    }

    /// Imports a function's body, lets `consume` see it, and frees it again.
    pub(super) fn with_body(
        &mut self,
        op: OpId,
        function: Instruction<'a>,
        consume: &mut dyn FnMut(&Self) -> Result,
    ) -> Result {
        let (module, checkpoint) = (self.block, self.ir.checkpoint());
        let (parameters, remarks, code) = self.function_parts(function);
        let region = self.ir.region(op).expect("a function has a region");
        self.at = function.at;
        self.body.start(function.index..code.end);
        let left_over = self.blocks(region, &parameters, remarks, code)?;
        consume(self)?;

        self.body.start(0..0);
        self.ir[region].blocks.clear();
        self.ir.roll_back(checkpoint);
        self.ir[op].is_verified = true;
        (self.block, self.at) = (module, function.at);
        left_over.into_iter().try_for_each(|remark| self.extension(remark, None))
    }

    /// Adds the function's type and its parameters' attributes.
    fn signature(
        &mut self,
        function: Instruction,
        parameters: &[Instruction],
        draft: &mut Draft,
    ) -> Result {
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
        Ok(())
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

    /// What this function defines an id as.
    #[inline]
    pub(super) fn local_definition(&self, id: Id) -> Local {
        self.binary.index_of(id).map_or(Local::Nothing, |index| self.body.get(index))
    }

    /// A value of this function as the current region sees it.
    #[inline]
    pub(super) fn local_value(&mut self, id: Id) -> Option<ValueId> {
        let Local::Value(value, home) = self.local_definition(id) else { return None };
        let home = home.map(|header| header as usize);
        Some(if home.is_none() || home == self.body.scope {
            value
        } else {
            self.passed_out(value, home)
        })
    }

    /// Each region between a value's home and the current one passes it out as a result.
    fn passed_out(&mut self, mut value: ValueId, mut home: EnclosingRegion) -> ValueId {
        let body = &mut self.body;
        while let Some(header) =
            home.filter(|&it| body.nesting.outward(body.scope).all(|open| open != it))
        {
            value = body.construct(header).pass_out(&mut self.ir, value);
            home = body.nesting.around[header];
        }
        value
    }
}
