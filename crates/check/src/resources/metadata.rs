//! Metadata against descriptors and code.

use gfxas_object::descriptor::Field;
use gfxas_object::kernel::{DESCRIPTOR_SUFFIX, Header};
use gfxas_object::metadata::Node;
use gfxas_object::note;
use rustc_hash::FxHashMap;

use super::code::{KernargSize, load_past_arguments};
use super::{Survey, launch};
use crate::Checker;
use crate::gpu::Families;
use crate::rule::declare_rules;
use crate::violation::{Subject, Violation};

declare_rules! {
    /// The runtime finds a kernel's arguments in the metadata, by the name of its descriptor. It cannot
    /// launch a kernel that only one of the two has.
    MetadataSymbol("metadata-symbol", Error, Families::ALL, "a kernel that only one of metadata and descriptors has");

    /// The hardware takes the wave size from the descriptor, and the runtime from the metadata.
    MetadataWaveSize("metadata-wave-size", Error, Families::ALL, "a wave size that differs between metadata and descriptor");

    /// Runtimes and tools take the sizes of LDS, scratch memory and arguments from either place, so the
    /// two should agree. It is a warning, because libraries ship kernels where they do not.
    MetadataSegmentSize("metadata-segment-size", Warning, Families::ALL, "an LDS, scratch or kernarg size that differs between metadata and descriptor");

    /// The runtime works out occupancy from the metadata's register counts. The hardware allocates
    /// by the descriptor, so the kernel still runs, and this is a warning.
    MetadataRegisterCount("metadata-register-count", Warning, Families::ALL, "fewer registers in the metadata than the code uses");

    /// The runtime copies each argument to its offset, so where two overlap, one overwrites the other.
    ArgumentOverlap("argument-overlap", Error, Families::ALL, "two arguments that share bytes");
}

const KERNARG_SIZE: &str = ".kernarg_segment_size";

pub(super) fn check(checker: &Checker, surveys: &[Survey], violations: &mut Vec<Violation>) {
    let trees = read(checker).unwrap_or_else(|cause| {
        let message = format!("the metadata cannot be read: {cause}");
        violations.push(Violation::new(
            MetadataSymbol::RULE,
            Subject::Metadata,
            message,
            "build the file again",
        ));
        Vec::new()
    });
    let lists: Vec<_> = trees.iter().filter_map(|tree| tree.get("amdhsa.kernels")).collect();
    let entries = || {
        let all = lists.iter().flat_map(|list| list.items());
        all.filter_map(|entry| Some((entry.get(".symbol")?.as_str()?, entry)))
    };
    let mut unmatched: FxHashMap<_, _> = entries().collect();
    for survey in surveys {
        let kernel = survey.kernel;
        let entry = unmatched.remove(&*checker.image.object[kernel.header_symbol].name);
        violations.extend(launch::hidden(survey, entry.is_some()));
        match entry {
            Some(entry) => compare(survey, entry, violations),
            None if lists.is_empty() || matches!(kernel.header, Header::Code(_)) => {}
            None => violations.push(undescribed(survey)),
        }
        let stated = entry.and_then(|entry| number(entry, KERNARG_SIZE));
        let size = stated.max(survey.allocation.kernarg_bytes);
        violations.extend(size.and_then(|size| load_past_arguments(survey, size)));
    }
    for (symbol, _) in entries().filter(|(symbol, _)| unmatched.contains_key(symbol)) {
        let message = format!("the metadata names `{symbol}`, which is no kernel descriptor here");
        let help = format!(
            "`.symbol` is the name after `.amdhsa_kernel`, with `{DESCRIPTOR_SUFFIX}` added"
        );
        violations.push(Violation::new(MetadataSymbol::RULE, Subject::Metadata, message, help));
    }
}

fn read<'a>(checker: &Checker<'a>) -> Result<Vec<Node<'a>>, String> {
    let notes = checker.image.object.notes().map_err(|fault| fault.message)?;
    let trees = notes.iter().filter(|found| found.kind == note::METADATA);
    trees.map(|found| Node::from_msgpack(found.data).map_err(|fault| fault.message)).collect()
}

fn number(node: &Node, key: &str) -> Option<u64> {
    node.get(key)?.as_u64()
}

fn undescribed(survey: &Survey) -> Violation {
    let name = survey.name;
    let message =
        format!("the metadata has no entry for `{name}`, so the runtime cannot launch it");
    let help = format!("add one with `.symbol: {name}{DESCRIPTOR_SUFFIX}`");
    Violation::new(MetadataSymbol::RULE, survey.descriptor(), message, help)
}

fn compare(survey: &Survey, entry: &Node, violations: &mut Vec<Violation>) {
    let Survey { checker, allocation, name, .. } = survey;
    let lanes = survey.kernel.wave(checker.image.target.processor).lanes();
    let shared = [
        (MetadataWaveSize::RULE, ".wavefront_size", Field::WavefrontSize32, Some(lanes.into())),
        (
            MetadataSegmentSize::RULE,
            ".group_segment_fixed_size",
            Field::GroupSegmentFixedSize,
            Some(allocation.lds_bytes),
        ),
        (
            MetadataSegmentSize::RULE,
            ".private_segment_fixed_size",
            Field::PrivateSegmentFixedSize,
            Some(allocation.scratch_bytes),
        ),
        (MetadataSegmentSize::RULE, KERNARG_SIZE, Field::KernargSize, allocation.kernarg_bytes),
    ];
    for (rule, key, field, value) in shared {
        if let Some((stated, value)) = number(entry, key).zip(value).filter(|(a, b)| a != b) {
            let message = format!(
                "`{name}` has `{key}: {stated}` in the metadata, and {value} in its descriptor"
            );
            let help = format!("make `{key}` and `{}` agree", field.directive());
            violations.push(Violation::new(rule, survey.field(field), message, help));
        }
    }
    violations.extend(register_counts(survey, entry));
    let arguments = arguments(entry);
    violations.extend(argument_past_size(survey, entry, &arguments));
    violations.extend(overlapping_arguments(survey, &arguments));
    violations.extend(launch::oversized_workgroup(survey, entry));
}

fn register_counts(survey: &Survey, entry: &Node) -> impl Iterator<Item = Violation> {
    let Survey { usage, name, .. } = survey;
    let counts =
        [(".vgpr_count", usage.vgprs), (".agpr_count", usage.agprs), (".sgpr_count", usage.sgprs)];
    counts.into_iter().filter_map(move |(key, used)| {
        // Sources write 0 where they leave the count to the descriptor.
        let stated = number(entry, key).filter(|stated| (1..used.count.into()).contains(stated))?;
        let message =
            format!("`{name}` has `{key}: {stated}` in the metadata, and uses {}", used.count);
        let fault = Violation::new(
            MetadataRegisterCount::RULE,
            Subject::Metadata,
            message,
            format!("raise `{key}`"),
        );
        Some(fault.with_note(Subject::Op(used.op), "the highest is used here"))
    })
}

/// The bytes of an argument, and its position from 1.
#[derive(Clone, Copy)]
struct Argument {
    start: u64,
    end: u64,
    position: usize,
}

/// A kernel's arguments that take any bytes, in order of offset.
fn arguments(entry: &Node) -> Vec<Argument> {
    let listed = entry.get(".args").into_iter().flat_map(|list| list.items()).zip(1..);
    let argument = |(node, position)| {
        let start = number(node, ".offset")?;
        let end = start.checked_add(number(node, ".size").filter(|&size| size > 0)?)?;
        Some(Argument { start, end, position })
    };
    let mut arguments: Vec<_> = listed.filter_map(argument).collect();
    arguments.sort_by_key(|argument| argument.start);
    arguments
}

fn overlapping_arguments(survey: &Survey, arguments: &[Argument]) -> Option<Violation> {
    let [first, second] = arguments.array_windows().find(|[a, b]| a.end > b.start)?;
    let message = format!(
        "arguments {} and {} of `{}` overlap: the one ends at byte {}, and the other starts at {}",
        first.position, second.position, survey.name, first.end, second.start
    );
    let help = "correct the `.offset` or the `.size` of one of them";
    Some(Violation::new(ArgumentOverlap::RULE, Subject::Metadata, message, help))
}

fn argument_past_size(survey: &Survey, entry: &Node, arguments: &[Argument]) -> Option<Violation> {
    let size = number(entry, KERNARG_SIZE)?;
    let Argument { end, position, .. } = *arguments.iter().max_by_key(|argument| argument.end)?;
    (end > size).then(|| {
        let message = format!(
            "argument {position} of `{}` ends at byte {end}, past `{KERNARG_SIZE}: {size}`",
            survey.name
        );
        Violation::new(
            KernargSize::RULE,
            Subject::Metadata,
            message,
            format!("raise `{KERNARG_SIZE}` to {end}"),
        )
    })
}
