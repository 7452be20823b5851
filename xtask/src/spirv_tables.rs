//! Writes the generated tables of `crates/spirv`: Khronos's grammar, and the names MLIR knows.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::Result;

const CRATE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../crates/spirv");

const GRAMMAR_HEADER: &str = "\
# SPIR-V's instructions and enumerants. Written by `cargo xtask spirv-tables`; do not edit.
#
# Derived from the machine-readable grammars of SPIRV-Headers,
# Copyright 2014-2024 The Khronos Group Inc., under the MIT licence (see KHRONOS-LICENSE).
#
#   NAME[,ALIAS] VALUE OPERAND[?|*]... since=VERSION until=VERSION needs=CAPABILITIES from=EXTENSIONS
";

const ENUMS_HEADER: &str = "\
# The enum attributes of MLIR 22's SPIR-V dialect: the names that mlir-opt lists when it refuses one,
# with their values in Khronos's grammar. Written by `cargo xtask spirv-tables`; do not edit.
";

/// Extended instruction sets that MLIR names, or that have operands other than ids.
const SETS: [(&str, &str); 4] = [
    ("GL", "glsl.std.450"),
    ("CL", "opencl.std.100"),
    ("DebugInfo", "debuginfo"),
    ("OpenCLDebugInfo", "opencl.debuginfo.100"),
];

/// Attributes whose names are those of an operand kind in the grammar.
const NAMED_AS_IN_GRAMMAR: [(&str, &str); 23] = [
    ("addressing_model", "AddressingModel"),
    ("built_in", "BuiltIn"),
    ("capability", "Capability"),
    ("decoration", "Decoration"),
    ("execution_mode", "ExecutionMode"),
    ("execution_model", "ExecutionModel"),
    ("f_p_encoding", "FPEncoding"),
    ("fastmath_mode", "FPFastMathMode"),
    ("fp_rounding_mode", "FPRoundingMode"),
    ("function_control", "FunctionControl"),
    ("group_operation", "GroupOperation"),
    ("image_format", "ImageFormat"),
    ("image_operands", "ImageOperands"),
    ("linkage_type", "LinkageType"),
    ("loop_control", "LoopControl"),
    ("memory_access", "MemoryAccess"),
    ("memory_model", "MemoryModel"),
    ("memory_semantics", "MemorySemantics"),
    ("opcode", "Opcode"),
    ("packed_vector_format", "PackedVectorFormat"),
    ("scope", "Scope"),
    ("selection_control", "SelectionControl"),
    ("storage_class", "StorageClass"),
];

/// Attributes with names of MLIR's own, which it lists in the order of their values.
const NUMBERED_IN_ORDER: [&str; 16] = [
    "client_api",
    "coop_matrix_layout_khr",
    "coop_matrix_use_khr",
    "cooperative_matrix_operands_khr",
    "device_type",
    "dim",
    "ext",
    "image_arrayed_info",
    "image_depth_info",
    "image_sampler_use_info",
    "image_sampling_info",
    "load_cache_control",
    "matrixLayout",
    "store_cache_control",
    "vendor",
    "version",
];

/// MLIR's names for enumerants that the grammar now calls otherwise.
const RENAMED: [(&str, &str); 4] = [
    ("Bfloat16ConversionINTEL", "BFloat16ConversionINTEL"),
    ("LongConstantCompositeINTEL", "LongCompositesINTEL"),
    ("StorageTensorArrayDynamicIndexingEXT", "StorageTensorArrayDynamicIndexingARM"),
    ("StorageTensorArrayNonUniformIndexingEXT", "StorageTensorArrayNonUniformIndexingARM"),
];

pub fn write(headers: &Path) -> Result {
    let read = |name: &str| -> Result<Value> {
        Ok(serde_json::from_slice(&fs::read(headers.join(format!("{name}.grammar.json")))?)?)
    };
    let core = read("spirv.core")?;
    let mut text = GRAMMAR_HEADER.to_owned();
    write_table(&mut text, "values Core", &core["instructions"], &core)?;
    for (name, file) in SETS {
        let set = read(&format!("extinst.{file}"))?;
        write_table(&mut text, &format!("values {name}"), &set["instructions"], &core)?;
    }
    for kind in items(&core["operand_kinds"]).filter(|kind| kind["enumerants"].is_array()) {
        let form = if kind["category"] == "BitEnum" { "bits" } else { "values" };
        let title = format!("{form} {}", string(&kind["kind"]));
        write_table(&mut text, &title, &kind["enumerants"], &core)?;
    }
    fs::write(Path::new(CRATE).join("tables/grammar.txt"), text)?;
    Ok(fs::write(Path::new(CRATE).join("tables/enums.txt"), dialect_enums(&core)?)?)
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn string(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn names(entry: &Value) -> impl Iterator<Item = &str> {
    let first = entry.get("opname").unwrap_or(&entry["enumerant"]);
    std::iter::once(first).chain(items(&entry["aliases"])).map(string)
}

fn number(entry: &Value) -> Result<u64> {
    let value = entry.get("opcode").unwrap_or(&entry["value"]);
    match value.as_u64() {
        Some(number) => Ok(number),
        None => Ok(u64::from_str_radix(string(value).trim_start_matches("0x"), 16)?),
    }
}

fn write_table(text: &mut String, title: &str, entries: &Value, core: &Value) -> Result {
    writeln!(text, "\n{title}")?;
    for entry in items(entries) {
        let prefix = if title == "values Core" { "Op" } else { "" };
        let names: Vec<_> = names(entry).filter_map(|name| name.strip_prefix(prefix)).collect();
        write!(text, "  {} {}", names.join(","), number(entry)?)?;
        for operand in items(&entry["operands"]).chain(items(&entry["parameters"])) {
            let kind = operand_kind(string(&operand["kind"]), core);
            let quantity = if kind.ends_with('*') { "" } else { string(&operand["quantifier"]) };
            write!(text, " {kind}{quantity}")?;
        }
        for (key, field) in [("since", "version"), ("until", "lastVersion")] {
            if let Some(version) = entry[field].as_str().filter(|&version| version != "1.0") {
                write!(text, " {key}={version}")?;
            }
        }
        for (key, field) in [("needs", "capabilities"), ("from", "extensions")] {
            let choices: Vec<_> = items(&entry[field]).map(string).collect();
            if !choices.is_empty() {
                write!(text, " {key}={}", choices.join("|"))?;
            }
        }
        text.push('\n');
    }
    Ok(())
}

fn core_kind<'a>(name: &str, core: &'a Value) -> Option<&'a Value> {
    items(&core["operand_kinds"]).find(|kind| kind["kind"] == name)
}

fn operand_kind<'a>(kind: &'a str, core: &Value) -> &'a str {
    match kind {
        "IdResultType" => "type",
        "IdResult" => "result",
        "IdRef" | "IdScope" | "IdMemorySemantics" | "PairIdRefIdRef" => "id",
        "LiteralString" => "text",
        "LiteralSpecConstantOpInteger" => "opcode",
        "PairIdRefLiteralInteger" => "id+word",
        // Their width depends on a type.
        "LiteralContextDependentNumber" | "PairLiteralIntegerIdRef" => "word*",
        _ if core_kind(kind, core).is_some_and(|kind| kind["enumerants"].is_array()) => kind,
        _ => "word",
    }
}

fn dialect_enums(core: &Value) -> Result<String> {
    let mut text = ENUMS_HEADER.to_owned();
    for (attribute, kind) in NAMED_AS_IN_GRAMMAR {
        let entries = core_kind(kind, core).map_or(&core["instructions"], |it| &it["enumerants"]);
        for name in listed_names(attribute, &mut text)? {
            let current = RENAMED.iter().find(|pair| pair.0 == name).map_or(&*name, |pair| pair.1);
            let entry = items(entries).find(|entry| names(entry).any(|known| known == current));
            let entry = entry.ok_or_else(|| format!("the grammar has no {kind} {name}"))?;
            writeln!(text, "  {name} {}", number(entry)?)?;
        }
    }
    for attribute in NUMBERED_IN_ORDER {
        let names = listed_names(attribute, &mut text)?;
        for (index, name) in names.iter().enumerate() {
            writeln!(text, "  {name} {}", if is_mask(&names) { 1 << index >> 1 } else { index })?;
        }
    }
    Ok(text)
}

fn is_mask(names: &[String]) -> bool {
    names[0] == "None"
}

/// Asks MLIR for an attribute's names, and starts their table.
fn listed_names(attribute: &str, text: &mut String) -> Result<Vec<String>> {
    let probe = tempfile::NamedTempFile::new()?;
    fs::write(&probe, format!("module attributes {{x.a = #spirv.{attribute}<Zzz>}} {{}}"))?;
    let output = Command::new("mlir-opt-22").arg(probe.path()).output();
    let output = output.map_err(|error| format!("cannot run mlir-opt-22: {error}"))?;
    let errors = String::from_utf8(output.stderr)?;
    let list = errors.lines().find_map(|line| line.split_once("one of: "));
    let (_, list) = list.ok_or_else(|| format!("mlir-opt lists no names of {attribute}"))?;
    let names: Vec<_> = list.split(", ").map(str::to_owned).collect();
    writeln!(text, "\n{} {attribute}", if is_mask(&names) { "bits" } else { "values" })?;
    Ok(names)
}
