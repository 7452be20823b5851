//! `.amdgpu_metadata` blocks.
//!
//! In strict assembly, a number may be an expression, and a key that follows from the kernel's
//! descriptor may be left out. Such a block is finished after the last line.

use gfxas_isa::{Error, Value};
use gfxas_object::descriptor::{Directives, Field};
use gfxas_object::metadata::{self, Fault, Node, hsa};
use gfxas_object::note;
use gfxas_target::CodeObjectVersion;
use rustc_hash::FxHashMap;

use super::yaml::Yaml;
use crate::assembler::Assembler;
use crate::cursor::Cursor;
use crate::input::Block;

/// A block that is not valid as it stands, and the values of its expressions by their offsets.
pub struct Unfinished {
    block: Block,
    expressions: FxHashMap<u32, Value>,
}

/// `.amdgpu_metadata`, YAML, `.end_amdgpu_metadata`
pub fn read(asm: &mut Assembler, cursor: &mut Cursor) -> Result<(), Error> {
    let start = crate::Origin::of_directive(asm.site(0));
    asm.origins.metadata.get_or_insert(start);
    asm.need_descriptors(cursor)?;
    let yaml = Yaml::read(asm, cursor, ".end_amdgpu_metadata")?;
    let Ok(mut tree) = Node::from_yaml(yaml.text).map_err(|fault| yaml.report(asm, [fault])) else {
        return Ok(());
    };
    let faults = hsa::validate(&mut tree);
    let expressions =
        if asm.options.strict { read_expressions(asm, &mut tree) } else { FxHashMap::default() };
    if !asm.options.strict || (faults.is_empty() && expressions.is_empty()) {
        conclude(asm, &yaml, &mut tree, faults);
    } else {
        let block = Block { text: yaml.text.into(), start: yaml.start };
        asm.amdgpu.unfinished_metadata.push(Unfinished { block, expressions });
        // The section takes its place among the others now.
        asm.in_notes(|_| ());
    }
    Ok(())
}

/// Writes a finished block's note, or reports its faults.
fn conclude(asm: &mut Assembler, yaml: &Yaml, tree: &mut Node, faults: Vec<Fault>) {
    if !faults.is_empty() {
        return yaml.report(asm, faults);
    }
    if asm.options.strict {
        yaml.warn(asm, hsa::doubts(tree));
    }
    yaml.emit(asm, note::METADATA, &tree.to_msgpack());
}

/// Symbols count with the values that they have here. Text that is no expression stays text.
fn read_expressions(asm: &mut Assembler, tree: &mut Node) -> FxHashMap<u32, Value> {
    let mut expressions = FxHashMap::default();
    hsa::visit_spelt_integers(tree, &mut |node| {
        let mut cursor = Cursor::within(node.as_str().unwrap_or_default(), 0);
        let value = asm.expression(&mut cursor).ok().filter(|_| cursor.at_end());
        expressions.extend(value.map(|value| (node.offset, value)));
    });
    expressions
}

/// Finishes the blocks that needed it, and writes their notes.
pub fn complete(asm: &mut Assembler) {
    if asm.amdgpu.unfinished_metadata.is_empty() {
        return;
    }
    let mut kernels = std::mem::take(&mut asm.amdgpu.kernels);
    kernels.iter_mut().for_each(|kernel| _ = kernel.catch_up(asm));
    let descriptor_name = |symbol| format!("{}.kd", asm.symbols[symbol].name);
    let descriptors: FxHashMap<_, _> =
        kernels.iter().map(|kernel| (descriptor_name(kernel.symbol), &kernel.directives)).collect();
    for Unfinished { block, expressions } in std::mem::take(&mut asm.amdgpu.unfinished_metadata) {
        let yaml = Yaml { text: &block.text, start: block.start };
        let Ok(mut tree) = Node::from_yaml(yaml.text) else { continue };
        let mut faults = evaluate(asm, &mut tree, &expressions);
        faults.extend(fill_in(&mut tree, asm.version(), &descriptors));
        if faults.is_empty() {
            faults = hsa::validate(&mut tree);
        }
        conclude(asm, &yaml, &mut tree, faults);
    }
    asm.amdgpu.kernels = kernels;
}

fn evaluate(
    asm: &mut Assembler,
    tree: &mut Node,
    expressions: &FxHashMap<u32, Value>,
) -> Vec<Fault> {
    let mut faults = Vec::new();
    hsa::visit_spelt_integers(tree, &mut |node| match expressions
        .get(&node.offset)
        .map(|&value| asm.value_now(value, 0..0))
    {
        Some(Ok(number)) => node.value = metadata::Value::integer(number),
        Some(Err(error)) => {
            let error = error.into_fault();
            let mut fault = Fault::new(node.range(), error.message);
            fault.help = error.help;
            faults.push(fault);
        }
        None => {}
    });
    faults
}

/// Adds the keys that follow from the code object version and from each kernel's descriptor.
fn fill_in(
    tree: &mut Node,
    version: CodeObjectVersion,
    descriptors: &FxHashMap<String, &Directives>,
) -> Vec<Fault> {
    let number = |number| Node { value: metadata::Value::Unsigned(number), offset: 0 };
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
            Some(directives) => fill_in_kernel(kernel, directives),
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

fn fill_in_kernel(kernel: &mut Node, directives: &Directives) {
    let (target, vgprs) = (directives.target(), directives.value(Field::NextFreeVgpr));
    let end_of = |argument: &Node| {
        argument.get(".offset")?.as_u64()?.checked_add(argument.get(".size")?.as_u64()?)
    };
    let arguments_size =
        kernel.get(".args").and_then(|arguments| arguments.items().iter().filter_map(end_of).max());
    let has_pairs = Field::WorkgroupProcessorMode.exists_on(target.processor);
    for (key, number) in [
        (
            ".agpr_count",
            directives.given(Field::AccumOffset).map(|offset| vgprs.saturating_sub(offset)),
        ),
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
