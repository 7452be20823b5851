//! Metadata as YAML and as MessagePack.

use fastrand::Rng;
use gfxas_object::metadata::{Node, hsa, pal, v2};

use crate::{damage, hex};

const KERNEL: &str = "\
---
amdhsa.version: [ 1, 2 ]
amdhsa.kernels:
- .name: k   ; a comment
  .symbol: 'k.kd' // another
  .kernarg_segment_size: 8
  .kernarg_segment_align: 8
  .group_segment_fixed_size: 0
  .private_segment_fixed_size: 0
  .wavefront_size: 64
  .sgpr_count: 8
  .vgpr_count: 4
  .max_flat_workgroup_size: 256
  .args:
    - { .size: 8, .offset: 0,
.value_kind: global_buffer, .type_name: \"a\\tb\" }
  .note: |
    two
    lines
...
";

fn inline(yaml: &str) -> String {
    Node::from_yaml(yaml).unwrap().to_inline_yaml()
}

#[test]
fn scalars_take_llvms_types() {
    for (yaml, bytes) in [
        ("0x10", "10"),
        ("010", "08"),
        ("-200", "d1ff38"),
        ("'12'", "0c"),
        ("!str 12", "a23132"),
        ("09", "ca41100000"),
        ("0x1p3", "ca41000000"),
        ("''", "cb0000000000000000"),
        ("true", "c3"),
        ("n", "a16e"),
        ("!nil ''", "c0"),
    ] {
        assert_eq!(hex(&Node::from_yaml(yaml).unwrap().to_msgpack()), bytes, "{yaml}");
    }
}

#[test]
fn a_word_between_brackets_reads_as_it_does_alone() {
    for word in
        ["7", ".5", ".size", "i32", "inf", "INFINITY", "NaN", "name", "false", "fast", "a b"]
    {
        let alone = Node::from_yaml(word).unwrap().to_msgpack();
        for list in [format!("[{word}]"), format!("[ {word}  , ]"), format!("[{word} ; c\n]")] {
            assert_eq!(Node::from_yaml(&list).unwrap().items()[0].to_msgpack(), alone, "{list}");
        }
        let is_text = Node::from_yaml(word).unwrap().as_str().is_some();
        assert_eq!(is_text, [".size", "i32", "name", "fast", "a b"].contains(&word), "{word}");
    }
}

#[test]
fn keys_sort_by_kind_and_then_by_value() {
    assert_eq!(
        inline("{z: 1, 5: 1, -3: 1, true: 1, ab: 1}"),
        "{-3: 1, 5: 1, true: 1, ab: 1, z: 1}"
    );
}

#[test]
fn layouts_that_people_write_are_read() {
    for (yaml, tree) in [
        ("a:\n\t- 1\r\n\t- b: 2\r\n", "{a: [1, {b: 2}]}"),
        ("a: [1,\n2,]\nb:\nc: one\n  two # three", "{a: [1, 2], b: [], c: one two}"),
        ("a: \"x;y\" ; z\nb: 'it''s'", "{a: \"x;y\", b: \"it's\"}"),
        ("{a: {b: 1}\n c:\n - {d: 2}\n - [3]\n}", "{a: {b: 1}, c: [{d: 2}, [3]]}"),
        ("a: >-\n  one\n  two\nb: &anchor 5", "{a: one two, b: 5}"),
    ] {
        assert_eq!(inline(yaml), tree);
    }
}

#[test]
fn faults_point_at_their_cause() {
    for (yaml, at, said) in [
        ("a: 1\na: 2", 5, "twice"),
        ("a: 1\n  b: 2", 7, "indented"),
        ("a: [1, 2", 3, "never closed"),
        ("a: 1\nb:2", 5, "space after the colon"),
        (&"[".repeat(1000), 100, "limit"),
    ] {
        let fault = Node::from_yaml(yaml).unwrap_err();
        assert!(fault.range.start == at && fault.message.contains(said), "{fault:?}");
    }
}

#[test]
fn validation_points_at_a_misspelt_key() {
    assert_eq!(hsa::validate(&mut Node::from_yaml(KERNEL).unwrap()), []);
    let text =
        KERNEL.replace(".sgpr_count", ".sgpr_cuont").replace("global_buffer", "global_bufer");
    let faults = hsa::validate(&mut Node::from_yaml(&text).unwrap());
    let marked: Vec<_> = faults.iter().map(|fault| &text[fault.range.clone()]).collect();
    assert_eq!(marked, [".sgpr_cuont", "global_bufer"]);
}

#[test]
fn pal_registers_are_keyed_by_number() {
    let mut tree =
        Node::from_yaml("amdpal.pipelines: [{.registers: {'0x10 (NAME)': 1, 32: 2}}]").unwrap();
    pal::normalize(&mut tree).unwrap();
    assert_eq!(tree.to_inline_yaml(), "{amdpal.pipelines: [{.registers: {16: 1, 32: 2}}]}");
}

#[test]
fn version_2_is_rewritten_as_llvm_14_does() {
    let yaml = "Kernels: [{SymbolName: k@kd, Name: k, Args: [{Align: 4, Size: 0x4, ValueType: F32, ValueKind: ByValue, IsConst: no}]}]\nVersion: [1,0]";
    let expected = "\
---
Version:         [ 1, 0 ]
Kernels:
  - Name:            k
    SymbolName:      'k@kd'
    Args:
      - Size:            4
        Align:           4
        ValueKind:       ByValue
    CodeProps:
      KernargSegmentSize: 0
      GroupSegmentFixedSize: 0
      PrivateSegmentFixedSize: 0
      KernargSegmentAlign: 0
      WavefrontSize:   0
...
";
    assert_eq!(v2::canonical(yaml).unwrap(), expected);
}

#[test]
fn whatever_is_read_prints_and_reads_back_the_same() {
    let (mut random, mut read) = (Rng::with_seed(2), 0);
    for _ in 0..5000 {
        let text = String::from_utf8(damage(
            KERNEL.as_bytes(),
            b" \n\t-:,[]{}'\"\\#;/*&!|>?.0e",
            &mut random,
        ))
        .unwrap();
        if let Ok(tree) = Node::from_yaml(&text) {
            let bytes = tree.to_msgpack();
            let printed = Node::from_msgpack(&bytes).unwrap().to_yaml();
            assert_eq!(Node::from_yaml(&printed).unwrap().to_msgpack(), bytes, "{printed}");
            _ = Node::from_msgpack(&damage(&bytes, &[], &mut random));
            read += 1;
        }
    }
    assert!(read > 500);
}

#[test]
fn a_claimed_length_allocates_nothing() {
    assert!(Node::from_msgpack(&[0xdd, 0xff, 0xff, 0xff, 0xff, 1]).is_err());
}
