//! Workgroup sizes and initializers, which MLIR 22 says in other ways than SPIR-V.

use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::smallvec;

use crate::binary::{Binary, Instruction};
use crate::dialect::SPEC_CONSTANTS;
use crate::error::Result;
use crate::grammar::Id;
use crate::import::{Importer, Meaning};
use crate::ir::{Attr, AttrId, Draft, TypeId};
use crate::tables::{built_in, class, decoration, mode, model, name, op, opcode};

/// The most parts that an initializer of zeros is spelt out for.
const MOST_ZEROS: u64 = 4096;

/// What a strict import knows of the module as a whole.
#[derive(Default)]
pub struct StrictFacts {
    /// The parts of the constant that is the built-in `WorkgroupSize`, which overrides every mode.
    pub workgroup_size: Option<Vec<Id>>,
    /// The pointer types that an `OpPtrAccessChain` steps through, and so needs the stride of.
    pub stepped_pointers: FxHashSet<Id>,
    sized_functions: FxHashSet<Id>,
    /// The symbols made for initializers, by the id of the constant and the type. 0 is a zero.
    initializers: FxHashMap<(Id, TypeId), Option<AttrId>>,
}

impl StrictFacts {
    pub fn of(binary: &Binary) -> Self {
        let is_size =
            |it: &Instruction| it.words[1..] == [decoration::BUILT_IN, built_in::WORKGROUP_SIZE];
        let size = binary
            .globals_with(opcode::DECORATE)
            .find(is_size)
            .and_then(|it| binary.find(it.words[0]));
        let size = size.filter(|it| {
            matches!(it.opcode, opcode::CONSTANT_COMPOSITE | opcode::SPEC_CONSTANT_COMPOSITE)
        });
        let steps = [opcode::PTR_ACCESS_CHAIN, opcode::IN_BOUNDS_PTR_ACCESS_CHAIN]
            .into_iter()
            .flat_map(|it| binary.all_with(it));
        Self {
            workgroup_size: size.map(|it| it.words.into()),
            stepped_pointers: steps.map(|it| binary.type_of(it.words[0])).collect(),
            ..Self::default()
        }
    }
}

impl<'a> Importer<'a> {
    /// Writes a mode whose operands are constants as its twin with numbers. False if it has none.
    pub(in crate::import) fn sized_mode(&mut self, instruction: Instruction<'a>) -> Result<bool> {
        let [function, own, ref ids @ ..] = *instruction.words else { return Ok(false) };
        let (twin, ids) = match (own, self.strict.workgroup_size.clone()) {
            (mode::LOCAL_SIZE | mode::LOCAL_SIZE_ID, Some(ids)) => (mode::LOCAL_SIZE, ids),
            (mode::LOCAL_SIZE_ID, None) => (mode::LOCAL_SIZE, ids.into()),
            (mode::LOCAL_SIZE_HINT_ID, _) => (mode::LOCAL_SIZE_HINT, ids.into()),
            (mode::SUBGROUPS_PER_WORKGROUP_ID, _) => (mode::SUBGROUPS_PER_WORKGROUP, ids.into()),
            _ => return Ok(false),
        };
        self.write_sizes(function, twin, &ids)
    }

    /// Gives `LocalSize` to the entry points that have only the built-in for their size.
    pub(in crate::import) fn add_missing_sizes(&mut self) -> Result {
        let Some(ids) = self.strict.workgroup_size.clone() else { return Ok(()) };
        for it in self.binary.globals_with(opcode::ENTRY_POINT) {
            self.at = it.at;
            if matches!(
                it.words[0],
                model::GLCOMPUTE
                    | model::TASK_NV
                    | model::MESH_NV
                    | model::TASK_EXT
                    | model::MESH_EXT
            ) {
                self.write_sizes(it.words[1], mode::LOCAL_SIZE, &ids)?;
            }
        }
        Ok(())
    }

    fn write_sizes(&mut self, function: Id, mode: u32, ids: &[Id]) -> Result<bool> {
        if mode == mode::LOCAL_SIZE && !self.strict.sized_functions.insert(function) {
            return Ok(true);
        }
        let mut sizes = Vec::new();
        for &id in ids {
            sizes.push(match self.plain_word(id)? {
                Some(size) => size,
                None => self.default_size(id, "a specialized workgroup size")?,
            });
        }
        self.mode_operation(function, mode, &sizes)
    }

    /// A symbol with a constant's value. MLIR takes only a specialization constant as an initializer,
    /// and one without a `spec_id` is as good as a constant.
    pub(in crate::import) fn initializer(&mut self, id: Id, ty: TypeId) -> Result<Option<AttrId>> {
        let definition = if id == 0 { None } else { Some(self.definition(id)?) };
        if let Some(Meaning::Symbol(symbol, kind)) =
            definition.map(|it| self.meaning(it.id)).transpose()?
            && SPEC_CONSTANTS.contains(&kind)
        {
            return Ok(Some(symbol));
        }
        if let Some(&known) = self.strict.initializers.get(&(id, ty)) {
            return Ok(known);
        }
        let definition =
            definition.filter(|it| !matches!(it.opcode, opcode::CONSTANT_NULL | opcode::UNDEF));
        let symbol = self.nested(|importer| importer.new_initializer(definition, ty))?;
        self.strict.initializers.insert((id, ty), symbol);
        Ok(symbol)
    }

    /// `constant` is `None` for a zero.
    fn new_initializer(
        &mut self,
        constant: Option<Instruction<'a>>,
        ty: TypeId,
    ) -> Result<Option<AttrId>> {
        let (kind, attributes);
        if self.ir.is(ty, class::ANY_SCALAR) {
            let zero = self.ir.attr(Attr::Number(0, ty));
            let Some(value) = constant.map_or(Ok(Some(zero)), |it| self.literal(it, ty))? else {
                return Ok(None);
            };
            (kind, attributes) = (op::SPEC_CONSTANT, smallvec![(name::DEFAULT_VALUE, value)]);
        } else {
            let ids = match (constant, self.ir.part_count(ty)) {
                (Some(it), _)
                    if matches!(
                        it.opcode,
                        opcode::CONSTANT_COMPOSITE | opcode::SPEC_CONSTANT_COMPOSITE
                    ) =>
                {
                    it.words.into()
                }
                (None, Some(count @ 1..=MOST_ZEROS)) => vec![0; count as usize],
                _ => return Ok(None),
            };
            let mut parts = Vec::new();
            for (index, id) in (0..).zip(ids) {
                let part =
                    self.ir.part(ty, index).map(|part| self.initializer(id, part)).transpose()?;
                let Some(part) = part.flatten() else { return Ok(None) };
                parts.push(part);
            }
            let (parts, ty) =
                (self.ir.attr(Attr::Array(parts.into())), self.ir.attr(Attr::Type(ty)));
            (kind, attributes) = (
                op::SPEC_CONSTANT_COMPOSITE,
                smallvec![(name::CONSTITUENTS, parts), (name::TYPE, ty)],
            );
        }
        let (mut draft, own) = (
            Draft { attributes, ..Draft::default() },
            format!("spirv_initial_{}", self.strict.initializers.len()),
        );
        draft.attributes.push((name::SYM_NAME, self.ir.string_attr(&own)));
        self.append(kind, draft);
        let own = self.ir.name(&own);
        Ok(Some(self.ir.attr(Attr::Symbol(own))))
    }
}
