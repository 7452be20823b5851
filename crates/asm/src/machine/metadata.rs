//! `.amdgpu_metadata` blocks.
//!
//! In strict assembly, a number may be an expression, and a key that follows from the kernel's
//! descriptor may be left out. Such a block is finished after the last line.

use gfxas_isa::Value;
use gfxas_object::descriptor::Field;
use gfxas_object::metadata::{self, Fault, Node, hsa};
use gfxas_object::note;
use gfxas_target::{CodeObjectVersion, Target};
use rustc_hash::FxHashMap;

use super::descriptor::Kernel;
use super::platform::has_agprs;
use super::{Yaml, YamlHandler};
use crate::cursor::Cursor;
use crate::error::Error;
use crate::machine::{Machine, Platform};

/// A block that is not valid as it stands, and the values of its expressions by their offsets.
pub struct Unfinished {
    yaml: Yaml,
    expressions: FxHashMap<u32, Value>,
}

/// `.amdgpu_metadata`, YAML, `.end_amdgpu_metadata`
pub fn open(machine: &mut Machine, cursor: &mut Cursor) -> Result<YamlHandler, Error> {
    machine.state.first_metadata.get_or_insert(machine.session.site(0));
    machine.platform.need_descriptors(cursor)?;
    Ok(read)
}

fn read(machine: &mut Machine, yaml: Yaml) {
    let mut tree = match Node::from_yaml(yaml.text()) {
        Ok(tree) => tree,
        Err(fault) => return yaml.report(machine.session, [fault]),
    };
    let (faults, is_strict) = (hsa::validate(&mut tree), machine.session.options.strict);
    let expressions =
        if is_strict { read_expressions(machine, &yaml, &mut tree) } else { FxHashMap::default() };
    if !is_strict || (faults.is_empty() && expressions.is_empty()) {
        return conclude(machine, &yaml, &mut tree, faults);
    }
    drop(tree);
    machine.state.unfinished_metadata.push(Unfinished { yaml, expressions });
    // The section takes its place among the others now.
    machine.in_notes(|_| ());
}

/// Whether completing the metadata needs the registers of each kernel counted. A descriptor does not
/// say how many accumulation registers there are, where they have a file of their own.
pub fn needs_counts(machine: &Machine) -> bool {
    let has_own_file = |target: Target| has_agprs(&target) && !target.processor.has_unified_vgprs();
    !machine.state.unfinished_metadata.is_empty()
        && machine.platform.target.is_some_and(has_own_file)
}

/// Writes a finished block's note, or reports its faults.
fn conclude(machine: &mut Machine, yaml: &Yaml, tree: &mut Node, faults: Vec<Fault>) {
    if !faults.is_empty() {
        return yaml.report(machine.session, faults);
    }
    if machine.session.options.strict {
        yaml.warn(machine.session, hsa::doubts(tree));
    }
    yaml.emit(machine, note::METADATA, &tree.to_msgpack());
}

/// Symbols count with the values that they have here. Text that is no expression stays text.
fn read_expressions(machine: &mut Machine, yaml: &Yaml, tree: &mut Node) -> FxHashMap<u32, Value> {
    let mut expressions = FxHashMap::default();
    hsa::visit_spelt_integers(tree, &mut |node| {
        let text = node.as_str().unwrap_or_default();
        if let Some(recorder) = &mut machine.session.recorder {
            recorder.line = yaml.trace_of(node.offset as usize, text);
        }
        let mut cursor = Cursor::within(text, 0);
        let value = machine.scope().expression(&mut cursor).ok().filter(|_| cursor.at_end());
        expressions.extend(value.map(|value| (node.offset, value)));
    });
    expressions
}

/// Finishes the blocks that needed it, and writes their notes.
pub fn complete(machine: &mut Machine) {
    if machine.state.unfinished_metadata.is_empty() {
        return;
    }
    let mut kernels = std::mem::take(&mut machine.state.kernels);
    kernels.iter_mut().for_each(|kernel| _ = kernel.catch_up(machine));
    let descriptor_name = |symbol| format!("{}.kd", machine.names.symbols.name(symbol));
    let descriptors: FxHashMap<_, _> =
        kernels.iter().map(|kernel| (descriptor_name(kernel.symbol), kernel)).collect();
    for Unfinished { yaml, expressions } in std::mem::take(&mut machine.state.unfinished_metadata) {
        let Ok(mut tree) = Node::from_yaml(yaml.text()) else { continue };
        let mut faults = evaluate(machine, &mut tree, &expressions);
        faults.extend(fill_in(&mut tree, machine.platform, &descriptors));
        if faults.is_empty() {
            faults = hsa::validate(&mut tree);
        }
        conclude(machine, &yaml, &mut tree, faults);
    }
    machine.state.kernels = kernels;
}

fn evaluate(
    machine: &mut Machine,
    tree: &mut Node,
    expressions: &FxHashMap<u32, Value>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    hsa::visit_spelt_integers(tree, &mut |node| match expressions
        .get(&node.offset)
        .map(|&value| machine.scope().value_now(value, 0..0))
    {
        Some(Ok(number)) => node.value = metadata::Value::integer(number),
        Some(Err(error)) => {
            let error = error.into_problem();
            let mut fault = Fault::new(node.range(), error.message);
            fault.help = error.help;
            faults.push(fault);
        }
        None => {}
    });
    faults
}

/// Adds the keys that follow from the target, the code object version and from each kernel's descriptor.
fn fill_in(
    tree: &mut Node,
    platform: &Platform,
    descriptors: &FxHashMap<String, &Kernel>,
) -> Vec<Fault> {
    let number = |number| Node { value: metadata::Value::Unsigned(number), offset: 0 };
    let version = platform.version();
    if let Some(target) = platform.target.filter(|_| version >= CodeObjectVersion::V4) {
        tree.get_or_insert(
            "amdhsa.target",
            metadata::Value::Text(platform.full_id(&target).into()),
        );
    }
    let minor = u64::from(version.number().clamp(3, 5) - 3);
    tree.get_or_insert("amdhsa.version", metadata::Value::List(vec![number(1), number(minor)]));
    let mut faults = Vec::new();
    for kernel in tree.get_mut(hsa::KERNELS).map(Node::items_mut).unwrap_or_default() {
        let (named_at, symbol) = match (kernel.get(".symbol"), kernel.get(".name")) {
            (Some(symbol), _) => (symbol.range(), symbol.as_str().map(str::to_owned)),
            (None, Some(name)) => (name.range(), name.as_str().map(|name| format!("{name}.kd"))),
            (None, None) => continue,
        };
        let Some(symbol) = symbol else { continue };
        match descriptors.get(&symbol) {
            Some(described) => fill_in_kernel(kernel, described),
            // A kernel that is described in full may have its descriptor in another source.
            None if kernel.get(".symbol").and(kernel.get(".wavefront_size")).is_some() => {}
            None => faults.push(Fault::new(
                named_at,
                format!(
                    "no `.amdhsa_kernel` here defines `{symbol}`, to complete this kernel from"
                ),
            )),
        }
        kernel.get_or_insert(".symbol", metadata::Value::Text(symbol.into()));
    }
    faults
}

fn fill_in_kernel(kernel: &mut Node, Kernel { directives, used, .. }: &Kernel) {
    let (target, vgprs) = (directives.target(), directives.value(Field::NextFreeVgpr));
    let end_of = |argument: &Node| {
        argument.get(".offset")?.as_u64()?.checked_add(argument.get(".size")?.as_u64()?)
    };
    let arguments_size =
        kernel.get(".args").and_then(|arguments| arguments.items().iter().filter_map(end_of).max());
    let agprs = match directives.given(Field::AccumOffset) {
        Some(offset) => vgprs.saturating_sub(offset),
        None => used.agprs.into(),
    };
    let has_pairs = Field::WorkgroupProcessorMode.exists_on(target.processor);
    for (key, number) in [
        (".agpr_count", has_agprs(&target).then_some(agprs)),
        (".group_segment_fixed_size", Some(directives.value(Field::GroupSegmentFixedSize))),
        (
            ".kernarg_segment_size",
            directives.given(Field::KernargSize).or(arguments_size).or(Some(0)),
        ),
        (".private_segment_fixed_size", Some(directives.value(Field::PrivateSegmentFixedSize))),
        (".sgpr_count", Some(directives.total_sgprs())),
        (".vgpr_count", Some(vgprs)),
        (".wavefront_size", Some(target.wave.lanes().into())),
        (
            ".workgroup_processor_mode",
            has_pairs.then(|| directives.value(Field::WorkgroupProcessorMode)),
        ),
    ] {
        if let Some(number) = number {
            kernel.get_or_insert(key, metadata::Value::Unsigned(number));
        }
    }
    if directives.value(Field::UsesDynamicStack) != 0 {
        kernel.get_or_insert(".uses_dynamic_stack", metadata::Value::Bool(true));
    }
}
