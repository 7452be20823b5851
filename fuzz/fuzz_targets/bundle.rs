//! Offload bundles and host libraries. An entry that was replaced must read back.

#![no_main]

use std::path::{Component, Path};

use gfxas::bundle::Container;
use gfxas_fuzz::SMALL;

const NEW: &[u8] = b"new contents";

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    let Ok(container) = Container::open(file) else { return };
    let container = container.with_max_decompressed(SMALL);
    let bundles: Vec<_> = container.bundles().map_while(Result::ok).collect();
    for bundle in &bundles {
        for entry in bundle.entries() {
            assert_eq!(bundle.contents(entry).len(), entry.size());
            let name = entry.file_name();
            let parts: Vec<_> = Path::new(&name).components().collect();
            assert!(matches!(parts[..], [Component::Normal(_)]), "{name}");
        }
    }

    let Some(bundle) = bundles.first() else { return };
    let Some(entry) = bundle.entries().last() else { return };
    let Ok(patched) = container.replace(bundle, entry, NEW).map(|it| it.concat()) else { return };
    let bundle = Container::open(&patched).unwrap().bundles().next().unwrap().unwrap();
    assert_eq!(bundle.contents(bundle.entries().last().unwrap()), NEW);
});
