//! Entry points, their modes, and what each stage of a pipeline may do.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Validator, class_name, require};
use crate::binary::{Binary, Instruction};
use crate::error::{Errors, Result};
use crate::grammar::{Entry, Id};
use crate::tables::{capability, decoration, dim, khronos, mode, model, opcode, storage};

/// A set of execution models, with a bit for each by its place in the grammar.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Models(u32);

const COMPUTE: &[u32] = &[
    model::GLCOMPUTE,
    model::KERNEL,
    model::TASK_NV,
    model::MESH_NV,
    model::TASK_EXT,
    model::MESH_EXT,
];
const PRIMITIVES: &[u32] = &[
    model::GEOMETRY,
    model::TESSELLATION_CONTROL,
    model::TESSELLATION_EVALUATION,
    model::MESH_NV,
    model::MESH_EXT,
];
const TRACERS: &[u32] = &[model::RAY_GENERATION_KHR, model::CLOSEST_HIT_KHR, model::MISS_KHR];
const CALLERS: &[u32] =
    &[model::RAY_GENERATION_KHR, model::CLOSEST_HIT_KHR, model::MISS_KHR, model::CALLABLE_KHR];
const RAYS: &[u32] = &[
    model::RAY_GENERATION_KHR,
    model::INTERSECTION_KHR,
    model::ANY_HIT_KHR,
    model::CLOSEST_HIT_KHR,
    model::MISS_KHR,
    model::CALLABLE_KHR,
];

/// For an execution model, modes of which its entry points have exactly one.
const REQUIRED_MODES: [(u32, &[u32]); 6] = [
    (model::FRAGMENT, &[mode::ORIGIN_UPPER_LEFT, mode::ORIGIN_LOWER_LEFT]),
    (
        model::GEOMETRY,
        &[
            mode::INPUT_POINTS,
            mode::INPUT_LINES,
            mode::INPUT_LINES_ADJACENCY,
            mode::TRIANGLES,
            mode::INPUT_TRIANGLES_ADJACENCY,
        ],
    ),
    (model::GEOMETRY, &[mode::OUTPUT_POINTS, mode::OUTPUT_LINE_STRIP, mode::OUTPUT_TRIANGLE_STRIP]),
    (model::MESH_EXT, &[mode::OUTPUT_POINTS, mode::OUTPUT_LINES_EXT, mode::OUTPUT_TRIANGLES_EXT]),
    (model::MESH_EXT, &[mode::OUTPUT_VERTICES]),
    (model::MESH_EXT, &[mode::OUTPUT_PRIMITIVES_EXT]),
];

/// Modes of which an entry point has at most one.
const RIVAL_MODES: [&[u32]; 4] = [
    &[mode::DEPTH_GREATER, mode::DEPTH_LESS, mode::DEPTH_UNCHANGED],
    &[mode::SPACING_EQUAL, mode::SPACING_FRACTIONAL_EVEN, mode::SPACING_FRACTIONAL_ODD],
    &[mode::TRIANGLES, mode::QUADS, mode::ISOLINES],
    &[mode::VERTEX_ORDER_CW, mode::VERTEX_ORDER_CCW],
];

impl Models {
    fn of(models: &[u32]) -> Self {
        let first = khronos::EXECUTION_MODEL.entry(0).map_or(0, |it| it.0);
        let entries = models.iter().filter_map(|&model| khronos::EXECUTION_MODEL.entry(model));
        Self(entries.fold(0, |bits, entry| bits | 1 << (entry.0 - first)))
    }

    pub fn is_reached(self) -> bool {
        self.0 != 0
    }

    /// The name of a model that is in this set, and not among `allowed`.
    fn other_than(self, allowed: &[u32]) -> Option<&'static str> {
        let others = self.0 & !Self::of(allowed).0;
        let first = khronos::EXECUTION_MODEL.entry(0).filter(|_| others != 0)?;
        Some(Entry(first.0 + others.trailing_zeros() as u16).name())
    }
}

/// The models that a mode is for. Empty if it is for all.
fn models_for(own: u32) -> &'static [u32] {
    use mode::*;
    match own {
        INVOCATIONS
        | INPUT_POINTS..=INPUT_LINES_ADJACENCY
        | INPUT_TRIANGLES_ADJACENCY
        | OUTPUT_LINE_STRIP
        | OUTPUT_TRIANGLE_STRIP => &PRIMITIVES[..1],
        SPACING_EQUAL..=VERTEX_ORDER_CCW | POINT_MODE | QUADS | ISOLINES => &PRIMITIVES[1..3],
        TRIANGLES => &PRIMITIVES[..3],
        OUTPUT_VERTICES => PRIMITIVES,
        OUTPUT_POINTS => &[model::GEOMETRY, model::MESH_NV, model::MESH_EXT],
        OUTPUT_LINES_EXT | OUTPUT_TRIANGLES_EXT | OUTPUT_PRIMITIVES_EXT => &PRIMITIVES[3..],
        PIXEL_CENTER_INTEGER..=EARLY_FRAGMENT_TESTS
        | DEPTH_REPLACING..=DEPTH_UNCHANGED
        | POST_DEPTH_COVERAGE
        | STENCIL_REF_REPLACING_EXT
        | PIXEL_INTERLOCK_ORDERED_EXT..=SHADING_RATE_INTERLOCK_UNORDERED_EXT => &[model::FRAGMENT],
        LOCAL_SIZE_HINT | VEC_TYPE_HINT | CONTRACTION_OFF | LOCAL_SIZE_HINT_ID => &[model::KERNEL],
        LOCAL_SIZE | LOCAL_SIZE_ID => COMPUTE,
        _ => &[],
    }
}

/// The callees of each function.
pub fn calls(binary: &Binary) -> FxHashMap<Id, Vec<Id>> {
    let (mut calls, mut functions) =
        (FxHashMap::<_, Vec<_>>::default(), binary.globals_with(opcode::FUNCTION).peekable());
    let mut caller = 0;
    for call in binary.all_with(opcode::FUNCTION_CALL) {
        while let Some(function) = functions.next_if(|it| it.index < call.index) {
            caller = function.id;
        }
        calls.entry(caller).or_default().push(call.words[0]);
    }
    calls
}

/// The models of the entry points that reach each function.
pub fn models_of_functions(binary: &Binary) -> FxHashMap<Id, Models> {
    let entry_points = binary.globals_with(opcode::ENTRY_POINT);
    let mut pending: Vec<_> =
        entry_points.map(|it| (it.words[1], Models::of(&it.words[..1]))).collect();
    let (calls, mut all) =
        (if pending.is_empty() { Default::default() } else { calls(binary) }, FxHashMap::default());
    while let Some((function, added)) = pending.pop() {
        let own: &mut Models = all.entry(function).or_default();
        if std::mem::replace(own, Models(own.0 | added.0)) != *own {
            pending
                .extend(calls.get(&function).into_iter().flatten().map(|&callee| (callee, added)));
        }
    }
    all
}

/// Each function with each of its modes, and the mode's width or else 0.
pub type Modes = FxHashSet<(Id, u32, u32)>;

impl<'a> Validator<'a> {
    pub(super) fn entry_points(&self, errors: &Errors) -> Result {
        let mut own_models = FxHashMap::<Id, Models>::default();
        for it in self.binary.globals_with(opcode::ENTRY_POINT) {
            own_models.entry(it.words[1]).or_default().0 |= Models::of(&it.words[..1]).0;
        }
        let mut modes = Modes::default();
        for code in [opcode::EXECUTION_MODE, opcode::EXECUTION_MODE_ID] {
            for it in self.binary.globals_with(code) {
                errors.record(self.mode(&it, own_models.get(&it.words[0]).copied(), &mut modes))?;
            }
        }
        let mut names = FxHashSet::default();
        for it in self.binary.globals_with(opcode::ENTRY_POINT) {
            errors.record(self.entry_point(&it, &modes, &mut names))?;
        }
        if own_models.is_empty() {
            return Ok(());
        }
        for call in self.binary.all_with(opcode::FUNCTION_CALL) {
            require!(
                call,
                !own_models.contains_key(&call.words[0]),
                "an entry point cannot be called"
            );
        }
        if self.is_for_vulkan { self.no_recursion() } else { Ok(()) }
    }

    fn mode(&self, it: &Instruction, models: Option<Models>, modes: &mut Modes) -> Result {
        let (function, own, values) = (it.words[0], it.words[1], &it.words[2..]);
        let entry = khronos::EXECUTION_MODE.entry(own);
        let name = entry.map_or("", Entry::name);
        require!(it, models.is_some(), "the function is no entry point");
        let allowed = models_for(own);
        let other =
            models.and_then(|models| models.other_than(allowed)).filter(|_| !allowed.is_empty());
        require!(
            it,
            other.is_none(),
            "{name} is no mode of the execution model {}",
            other.unwrap_or("")
        );
        let takes_ids = entry
            .is_some_and(|it| it.parameters().iter().any(|it| it.kind == crate::grammar::Kind::Id));
        require!(
            it,
            takes_ids == (it.opcode == opcode::EXECUTION_MODE_ID),
            "`OpExecutionModeId` is for the modes whose operands are ids"
        );
        // The modes for floats are given once for each width.
        let has_width = matches!(own, mode::DENORM_PRESERVE..=mode::ROUNDING_MODE_RTZ | mode::ROUNDING_MODE_RTPINTEL..=mode::FLOATING_POINT_MODE_IEEEINTEL | mode::FPFAST_MATH_DEFAULT);
        require!(
            it,
            modes.insert((function, own, if has_width { values[0] } else { 0 })),
            "the entry point already has the mode {name}"
        );
        let is_zero =
            |&value: &u32| if takes_ids { self.constant(value) == Some(0) } else { value == 0 };
        require!(
            it,
            !matches!(own, mode::LOCAL_SIZE | mode::LOCAL_SIZE_ID) || !values.iter().any(is_zero),
            "no size of a workgroup can be 0"
        );
        Ok(())
    }

    fn entry_point(
        &self,
        it: &Instruction<'a>,
        modes: &Modes,
        names: &mut FxHashSet<(u32, &'a [u32])>,
    ) -> Result {
        let (own, function, rest) = (it.words[0], it.words[1], &it.words[2..]);
        let (name, interface) =
            rest.split_at(rest.iter().take_while(|&word| word >> 24 != 0).count() + 1);
        let signature = match self.definition(function) {
            (opcode::FUNCTION, &[_, ty]) => self.definition(ty).1,
            _ => &[],
        };
        require!(
            it,
            signature.first().is_some_and(|&it| self.definition(it).0 == opcode::TYPE_VOID),
            "an entry point is a function that returns nothing"
        );
        require!(
            it,
            signature.len() == 1 || own == model::KERNEL,
            "a shader's entry point takes no arguments"
        );
        require!(
            it,
            !self.decorations.has(function, decoration::LINKAGE_ATTRIBUTES),
            "an entry point has no linkage"
        );
        require!(
            it,
            names.insert((own, name)),
            "another entry point has this name and execution model"
        );

        let count = |choices: &[u32]| {
            choices.iter().filter(|&&it| modes.contains(&(function, it, 0))).count()
        };
        let list = |choices: &[u32]| {
            choices
                .iter()
                .map(|&it| khronos::EXECUTION_MODE.spelling(it))
                .collect::<Vec<_>>()
                .join(", ")
        };
        for (_, choices) in REQUIRED_MODES.iter().filter(|required| required.0 == own) {
            require!(
                it,
                count(choices) == 1,
                "it needs exactly one of these modes: {}",
                list(choices)
            );
        }
        for choices in RIVAL_MODES {
            require!(
                it,
                count(choices) <= 1,
                "it can have only one of these modes: {}",
                list(choices)
            );
        }
        self.interface(it, interface)?;
        if self.is_for_vulkan { self.vulkan_entry_point(it, interface, modes) } else { Ok(()) }
    }

    fn interface(&self, it: &Instruction, variables: &[Id]) -> Result {
        let mut single = Vec::new();
        for &variable in variables {
            let is_variable = matches!(
                self.definition(variable).0,
                opcode::VARIABLE | opcode::UNTYPED_VARIABLE_KHR
            );
            require!(it, is_variable, "it can list only global variables");
            let Some((class, pointee)) = self.pointer(self.type_of(variable)) else { continue };
            let has_built_ins = self.decorations.built_in_members(self.innermost(pointee)) > 0;
            require!(
                it,
                !has_built_ins || self.is_block(self.innermost(pointee)),
                "a struct of built-ins must be a Block"
            );
            let is_explicit =
                class == storage::WORKGROUP && self.decorations.has(pointee, decoration::BLOCK);
            require!(
                it,
                !is_explicit || self.has(capability::WORKGROUP_MEMORY_EXPLICIT_LAYOUT_KHR),
                "a Block in Workgroup needs the capability WorkgroupMemoryExplicitLayoutKHR"
            );
            if has_built_ins && matches!(class, storage::INPUT | storage::OUTPUT)
                || class == storage::TASK_PAYLOAD_WORKGROUP_EXT
            {
                require!(
                    it,
                    !single.contains(&class),
                    "it can list only one such block in {}",
                    class_name(class)
                );
                single.push(class);
            }
        }
        Ok(())
    }

    /// Some instructions exist only in some stages.
    pub(super) fn stage_allows(&self, it: &Instruction, models: Models) -> Result {
        use opcode::*;
        let has_quads = || {
            self.has(capability::COMPUTE_DERIVATIVE_GROUP_QUADS_KHR)
                || self.has(capability::COMPUTE_DERIVATIVE_GROUP_LINEAR_KHR)
        };
        let allowed: &[u32] = match it.opcode {
            DPDX..=FWIDTH_COARSE
            | IMAGE_SAMPLE_IMPLICIT_LOD
            | IMAGE_SAMPLE_DREF_IMPLICIT_LOD
            | IMAGE_SAMPLE_PROJ_IMPLICIT_LOD
            | IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD
            | IMAGE_QUERY_LOD
            | IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD
            | IMAGE_SPARSE_SAMPLE_DREF_IMPLICIT_LOD => {
                &[model::FRAGMENT, model::GLCOMPUTE, model::MESH_EXT, model::TASK_EXT]
                    [..if has_quads() { 4 } else { 1 }]
            }
            IMAGE_READ
                if matches!(
                    self.definition(self.type_of(it.words[0])).1,
                    [_, dim::SUBPASS_DATA, ..]
                ) =>
            {
                &[model::FRAGMENT]
            }
            KILL
            | TERMINATE_INVOCATION
            | DEMOTE_TO_HELPER_INVOCATION
            | IS_HELPER_INVOCATION_EXT
            | BEGIN_INVOCATION_INTERLOCK_EXT
            | END_INVOCATION_INTERLOCK_EXT => &[model::FRAGMENT],
            EMIT_VERTEX..=END_STREAM_PRIMITIVE => &[model::GEOMETRY],
            CONTROL_BARRIER if self.environment.minor < 3 => &[
                model::TESSELLATION_CONTROL,
                model::GLCOMPUTE,
                model::KERNEL,
                model::TASK_NV,
                model::MESH_NV,
            ],
            TRACE_RAY_KHR => TRACERS,
            EXECUTE_CALLABLE_KHR => CALLERS,
            REPORT_INTERSECTION_KHR => &[model::INTERSECTION_KHR],
            IGNORE_INTERSECTION_KHR | TERMINATE_RAY_KHR => &[model::ANY_HIT_KHR],
            EMIT_MESH_TASKS_EXT => &[model::TASK_EXT],
            SET_MESH_OUTPUTS_EXT => &[model::MESH_EXT],
            _ => return Ok(()),
        };
        let other = models.other_than(allowed);
        require!(
            it,
            other.is_none(),
            "an entry point of the execution model {} reaches it, and cannot run it",
            other.unwrap_or("")
        );
        Ok(())
    }

    /// Some storage classes exist only in some stages.
    pub(super) fn stage_has_storage(&self, it: &Instruction, class: u32, models: Models) -> Result {
        use storage::*;
        let allowed: &[u32] = match class {
            RAY_PAYLOAD_KHR => TRACERS,
            INCOMING_RAY_PAYLOAD_KHR => &RAYS[2..5],
            HIT_ATTRIBUTE_KHR if it.opcode == opcode::STORE => &RAYS[1..2],
            HIT_ATTRIBUTE_KHR => &RAYS[1..4],
            CALLABLE_DATA_KHR => CALLERS,
            INCOMING_CALLABLE_DATA_KHR => &[model::CALLABLE_KHR],
            SHADER_RECORD_BUFFER_KHR => RAYS,
            TASK_PAYLOAD_WORKGROUP_EXT => &[model::TASK_EXT, model::MESH_EXT],
            WORKGROUP if self.is_for_vulkan => COMPUTE,
            _ => return Ok(()),
        };
        let other = models.other_than(allowed);
        require!(
            it,
            other.is_none(),
            "an entry point of the execution model {} cannot make this access to {}",
            other.unwrap_or(""),
            class_name(class)
        );
        Ok(())
    }
}
