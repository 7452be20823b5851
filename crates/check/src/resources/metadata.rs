//! Metadata against descriptors and code.

use gfxas_object::descriptor::Field;
use gfxas_object::kernel::{DESCRIPTOR_SUFFIX, Header};
use gfxas_object::metadata::Node;
use gfxas_object::note;
use rustc_hash::FxHashMap;

use super::code::load_past_arguments;
use super::{KERNARG, REGISTER_COUNT, SEGMENT_SIZE, SYMBOL, Survey, WAVE_SIZE};
use crate::Checker;
use crate::violation::{Subject, Violation};

const KERNARG_SIZE: &str = ".kernarg_segment_size";

pub fn check(checker: &Checker, surveys: &[Survey], violations: &mut Vec<Violation>) {
    let trees = read(checker).unwrap_or_else(|cause| {
        let message = format!("the metadata cannot be read: {cause}");
        violations.push(Violation::new(
            &SYMBOL,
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
        let kernel = &checker.kernels[survey.index];
        let entry = unmatched.remove(&*checker.image.object[kernel.header_symbol].name);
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
        violations.push(Violation::new(&SYMBOL, Subject::Metadata, message, help));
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
    Violation::new(&SYMBOL, survey.field(Field::NextFreeVgpr), message, help)
}

fn compare(survey: &Survey, entry: &Node, violations: &mut Vec<Violation>) {
    let Survey { checker, allocation, name, .. } = survey;
    let lanes = checker.kernels[survey.index].wave(checker.image.target.processor).lanes();
    let shared = [
        (&WAVE_SIZE, ".wavefront_size", Field::WavefrontSize32, Some(lanes.into())),
        (
            &SEGMENT_SIZE,
            ".group_segment_fixed_size",
            Field::GroupSegmentFixedSize,
            Some(allocation.lds_bytes),
        ),
        (
            &SEGMENT_SIZE,
            ".private_segment_fixed_size",
            Field::PrivateSegmentFixedSize,
            Some(allocation.scratch_bytes),
        ),
        (&SEGMENT_SIZE, KERNARG_SIZE, Field::KernargSize, allocation.kernarg_bytes),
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
    violations.extend(argument_past_size(survey, entry));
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
        let fault =
            Violation::new(&REGISTER_COUNT, Subject::Metadata, message, format!("raise `{key}`"));
        Some(fault.with_note(Subject::Op(used.op), "the highest is used here"))
    })
}

fn argument_past_size(survey: &Survey, entry: &Node) -> Option<Violation> {
    let size = number(entry, KERNARG_SIZE)?;
    let end = |argument| number(argument, ".offset")?.checked_add(number(argument, ".size")?);
    let arguments = entry.get(".args")?.items().iter().zip(1..);
    let (end, position) =
        arguments.filter_map(|(argument, at)| Some((end(argument)?, at))).max()?;
    (end > size).then(|| {
        let message = format!(
            "argument {position} of `{}` ends at byte {end}, past `{KERNARG_SIZE}: {size}`",
            survey.name
        );
        Violation::new(
            &KERNARG,
            Subject::Metadata,
            message,
            format!("raise `{KERNARG_SIZE}` to {end}"),
        )
    })
}
