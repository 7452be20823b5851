//! Metadata, read both as YAML and as MessagePack. What we write of either must read back.

#![no_main]

use gfxas::Os;
use gfxas_fuzz::assert_printable;
use gfxas_object::metadata::{self, Node, hsa, pal, v2};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(tree) = Node::from_msgpack(bytes) {
        assert_printable(&tree.to_yaml());
        if let Some(yaml) = metadata::exact_yaml(bytes, Os::Hsa) {
            assert_eq!(Node::from_yaml(&yaml).unwrap().to_msgpack(), bytes, "{yaml}");
        }
        metadata::exact_yaml(bytes, Os::Pal);
    }
    let Ok(text) = str::from_utf8(bytes) else { return };
    _ = v2::canonical(text);
    let Ok(mut tree) = Node::from_yaml(text) else { return };
    let packed = tree.to_msgpack();
    let unpacked = Node::from_msgpack(&packed).expect("our own MessagePack reads back");
    Node::from_yaml(&unpacked.to_yaml()).expect("our own YAML reads back");
    _ = pal::normalize(&mut tree.clone());
    hsa::validate(&mut tree);
});
