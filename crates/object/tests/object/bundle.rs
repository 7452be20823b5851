//! Offload bundles. `plain.bundle` and `zstd.bundle` are clang-offload-bundler's, for `ENTRIES`.
//! `offloading.bin` is llvm-offload-binary's for the same contents. `host.dll`, `host.obj` and
//! `host.a` hold `plain.bundle`, and were made by lld-link, llvm-mc and llvm-ar.

use fastrand::Rng;
use gfxas_diag::Diagnostic;
use gfxas_object::bundle::{self, Bundle, Compression, Container, Format, Method};
use gfxas_object::metadata::Node;
use gfxas_object::{Object, Section, elf};

use crate::damage;

const PLAIN: &[u8] = include_bytes!("data/plain.bundle");
const ZSTD: &[u8] = include_bytes!("data/zstd.bundle");
const OFFLOADING: &[u8] = include_bytes!("data/offloading.bin");
const HOSTS: [&[u8]; 3] = [
    include_bytes!("data/host.dll"),
    include_bytes!("data/host.obj"),
    include_bytes!("data/host.a"),
];
const ENTRIES: [(&str, &[u8]); 3] = [
    (bundle::HOST_ID, b""),
    ("hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-", b"first code"),
    ("hipv4-amdgcn-amd-amdhsa--gfx1100", b"second code, second code"),
];

fn created(compression: Option<(Method, u16)>) -> Vec<u8> {
    let mut format = Format::default();
    format.align = 16;
    format.compression = compression.map(|(method, version)| {
        let mut compression = Compression::default();
        (compression.method, compression.version) = (method, version);
        compression
    });
    bundle::create(&ENTRIES, &format).unwrap()
}

fn bundles(file: &[u8]) -> Result<Vec<Bundle<'_>>, Diagnostic> {
    Container::open(file)?.bundles().collect()
}

fn entries<'b>(bundle: &'b Bundle) -> Vec<(&'b str, &'b [u8])> {
    bundle.entries().iter().map(|entry| (entry.id(), bundle.contents(entry))).collect()
}

/// An x86-64 object with these sections.
fn host(sections: &[(&str, &[u8])]) -> Vec<u8> {
    let mut object = Object::default();
    for &(name, data) in sections {
        let mut section = Section::new(name, elf::SHT_PROGBITS, elf::SHF_ALLOC);
        section.data = data.into();
        object.add_section(section);
    }
    let mut file = object.to_bytes();
    file[18] = 62;
    file
}

fn replaced(file: &[u8], contents: &[u8]) -> Result<Vec<u8>, Diagnostic> {
    let bundle = &bundles(file)?[0];
    Ok(Container::open(file)?.replace(bundle, &bundle.entries()[1], contents)?.concat())
}

#[test]
fn clangs_bundles_are_read_and_written_alike() {
    assert_eq!(entries(&bundles(PLAIN).unwrap()[0]), ENTRIES);
    assert_eq!(entries(&bundles(ZSTD).unwrap()[0]), ENTRIES);
    assert_eq!(created(None), PLAIN);
    // The magic, version and method, then the unpacked size and the hash.
    let ours = created(Some((Method::Zstd, 3)));
    assert_eq!((&ours[..8], &ours[16..32]), (&ZSTD[..8], &ZSTD[16..32]));
}

#[test]
fn every_kind_of_bundle_can_follow_every_other() {
    let kinds = [Method::Zlib, Method::Zstd]
        .into_iter()
        .flat_map(|method| [1, 2, 3].map(|it| Some((method, it))));
    let parts: Vec<_> = kinds.chain([None]).map(created).collect();
    for row in [parts.concat(), parts.join(&[0; 100][..])] {
        for file in [host(&[(".hip_fatbin", &row)]), row] {
            let found = bundles(&file).unwrap();
            assert_eq!(found.len(), parts.len());
            found.iter().for_each(|bundle| assert_eq!(entries(bundle), ENTRIES));
        }
    }
}

#[test]
fn a_bare_bundle_grows_and_stays_compressed() {
    let file = replaced(&[ZSTD, PLAIN].concat(), &[7; 5000]).unwrap();
    let found = bundles(&file).unwrap();
    assert_eq!(entries(&found[0]), [ENTRIES[0], (ENTRIES[1].0, &[7; 5000]), ENTRIES[2]]);
    assert_eq!(found[0].compression().map(|it| (it.method, it.version)), Some((Method::Zstd, 3)));
    assert_eq!(entries(&found[1]), ENTRIES);
}

#[test]
fn in_a_library_nothing_else_moves() {
    let library = host(&[(".hip_fatbin", &[PLAIN, &[0; 32], PLAIN].concat())]);
    let file = replaced(&library, &[7; 48]).unwrap();
    let (before, after) = (bundles(&library).unwrap(), bundles(&file).unwrap());
    assert_eq!(entries(&after[0]), [ENTRIES[0], (ENTRIES[1].0, &[7; 48]), ENTRIES[2]]);
    assert_eq!(file[..before[0].offset()], library[..before[0].offset()]);
    assert_eq!(file[before[1].offset()..], library[before[1].offset()..]);

    let refusal = replaced(&library, &[7; 49]).unwrap_err().message;
    assert!(refusal.contains("does not fit") && refusal.contains("16 more"), "{refusal}");
}

#[test]
fn a_host_object_has_a_section_for_each_entry() {
    let names = ENTRIES.map(|(id, _)| format!("__CLANG_OFFLOAD_BUNDLE__{id}"));
    let object = host(&[0, 1, 2].map(|index| (&*names[index], ENTRIES[index].1)));
    let file = replaced(&object, &[7; 99]).unwrap();
    assert_eq!(
        entries(&bundles(&file).unwrap()[0]),
        [ENTRIES[0], (ENTRIES[1].0, &[7; 99]), ENTRIES[2]]
    );
    assert!(bundles(&host(&[])).unwrap_err().message.contains("no GPU code"));
}

#[test]
fn an_entry_is_for_the_settings_that_it_states() {
    let found = bundles(PLAIN).unwrap();
    let is_for = |id| found[0].entries()[1].is_for(id);
    assert_eq!(
        ["gfx90a", "gfx90a:xnack-", "gfx90a:xnack+", "gfx90"].map(is_for),
        [true, true, false, false]
    );
}

#[test]
fn an_id_cannot_lead_out_of_a_folder() {
    let file = bundle::create(&[("../../etc/x\0\\y", b"a")], &Format::default()).unwrap();
    assert_eq!(bundles(&file).unwrap()[0].entries()[0].file_name(), "______etc_x__y.co");
}

#[test]
fn an_entry_is_replaced_and_not_its_twin() {
    let mut file = bundle::create(&[("one-a", b""), ("one-b", b"")], &Format::default()).unwrap();
    let last = file.iter().rposition(|&byte| byte == b'b').unwrap();
    file[last] = b'a';
    let file = replaced(&file, b"new").unwrap();
    assert_eq!(entries(&bundles(&file).unwrap()[0]), [("one-a", &b""[..]), ("one-a", b"new")]);
}

#[test]
fn an_id_that_is_not_text_is_refused() {
    let mut file = PLAIN.to_vec();
    file[56] = 0xff;
    assert!(bundles(&file).unwrap_err().message.contains("the id of entry 0 is not UTF-8"));
}

#[test]
fn the_table_of_section_names_is_no_entry() {
    let mut file = host(&[("__CLANG_OFFLOAD_BUNDLE__one", b"code")]);
    // The section's name goes to the table too. Both headers start with their names.
    let headers = usize::from(u16::from_le_bytes([file[40], file[41]]));
    let [names, section] = [file[62], 2].map(|index| headers + 64 * usize::from(index));
    file.copy_within(section..section + 4, names);
    assert_eq!(entries(&bundles(&file).unwrap()[0]), [("one", &b"code"[..])]);
}

#[test]
fn a_host_section_that_shares_its_bytes_is_refused() {
    let mut file = host(&[(".hip_fatbin", PLAIN)]);
    let range = [64, PLAIN.len() as u64].map(u64::to_le_bytes).concat();
    let at = file.windows(16).rposition(|fields| fields == range).unwrap();
    file[at + 8..at + 16].copy_from_slice(&(PLAIN.len() as u64 + 16).to_le_bytes());
    assert!(bundles(&file).unwrap_err().to_string().contains("overlaps"));
}

#[test]
fn stated_sizes_are_not_believed() {
    let with = |file: &[u8], at: usize, size: u64| {
        let file = [&file[..at], &size.to_le_bytes(), &file[at + 8..]].concat();
        bundles(&file).unwrap_err().to_string()
    };
    assert!(with(ZSTD, 16, 1 << 40).contains("--max-decompressed"));
    assert!(with(ZSTD, 16, 1 << 29).contains("does not unpack to its stated"));
    assert!(with(ZSTD, 24, 1).contains("hash"));
    assert!(with(PLAIN, 24, u64::MAX).contains("table of entries"));
    assert!(with(PLAIN, 40, u64::MAX).contains("past the end"));
}

#[test]
fn damage_is_an_error_and_never_a_panic() {
    let mut random = Rng::with_seed(4);
    let (library, archive) = (host(&[(".hip_fatbin", PLAIN)]), kpack(true));
    for file in [PLAIN, ZSTD, &library, &archive] {
        (0..file.len()).for_each(|end| assert!(bundles(&file[..end]).is_err(), "cut at {end}"));
    }
    for file in [PLAIN, ZSTD, OFFLOADING, &library, &archive].into_iter().chain(HOSTS) {
        for _ in 0..2000 {
            let damaged = damage(file, &[], &mut random);
            if bundles(&damaged)
                .is_ok_and(|found| found.first().is_some_and(|it| it.entries().len() > 1))
            {
                let _ = replaced(&damaged, b"new");
            }
        }
    }
}

#[test]
fn the_default_header_is_the_one_that_rocm_6_reads() {
    assert_eq!(Compression::default().version, 2);
}

#[test]
fn skippable_frames_are_passed_over() {
    let skippable = b"\x50\x2a\x4d\x18\x04\0\0\0note";
    let mut file = [&ZSTD[..32], skippable, &ZSTD[32..], skippable].concat();
    let size = file.len() as u64;
    file[8..16].copy_from_slice(&size.to_le_bytes());
    assert_eq!(entries(&bundles(&file).unwrap()[0]), ENTRIES);
}

#[test]
fn windows_files_and_archives_are_read_and_patched() {
    for file in HOSTS {
        assert_eq!(entries(&bundles(file).unwrap()[0]), ENTRIES);
        let patched = replaced(file, b"new").unwrap();
        assert_eq!(entries(&bundles(&patched).unwrap()[0])[1].1, b"new");
        assert_eq!(patched.len(), file.len());
    }
}

#[test]
fn offload_binaries_are_a_bundle_until_a_target_comes_again() {
    let file = host(&[(".llvm.offloading", &OFFLOADING.repeat(2))]);
    let expected = [
        ("hip-amdgcn-amd-amdhsa--gfx90a:xnack-", ENTRIES[1].1),
        ("openmp-amdgcn-amd-amdhsa--gfx1100", ENTRIES[2].1),
    ];
    assert_eq!(Vec::from_iter(bundles(&file).unwrap().iter().map(entries)), [expected; 2]);
    assert!(replaced(&file, b"new").unwrap_err().message.contains("cannot replace"));
}

/// An archive with the GPU entries of `ENTRIES`, for one host file.
fn kpack(is_compressed: bool) -> Vec<u8> {
    let contents = [ENTRIES[1].1, ENTRIES[2].1];
    let (data, keys) = if is_compressed {
        let mut data = 2u32.to_le_bytes().to_vec();
        for frame in contents.map(|code| zstd::encode_all(code, 0).unwrap()) {
            data.extend((frame.len() as u32).to_le_bytes().into_iter().chain(frame));
        }
        let keys = format!("zstd-per-kernel\nzstd_offset: 64\nzstd_size: {}", data.len());
        (data, keys)
    } else {
        (contents.concat(), "none\nblobs: [{offset: 64, size: 10}, {offset: 74, size: 24}]".into())
    };
    let index = format!(
        "compression_scheme: {keys}\n\
         toc: {{'lib/k.so#0': {{gfx1100: {{ordinal: 1}}, 'gfx90a:xnack-': {{ordinal: 0}}}}}}\n"
    );
    let index = Node::from_yaml(&index).unwrap().to_msgpack();
    let index_offset = (64 + data.len() as u64).to_le_bytes();
    [&b"KPAK\x01\0\0\0"[..], &index_offset, &[0; 48], &data, &index].concat()
}

#[test]
fn a_kpack_archive_has_a_bundle_for_each_host_file() {
    for file in [kpack(false), kpack(true)] {
        let found = bundles(&file).unwrap();
        assert_eq!(entries(&found[0]), [ENTRIES[2], ENTRIES[1]]);
        assert_eq!(found[0].host_file(), Some("lib/k.so#0"));
    }
    let file = kpack(true);
    let limited = Container::open(&file).unwrap().with_max_decompressed(30).bundles().next();
    assert!(limited.unwrap().unwrap_err().message.contains("limit"));
}

#[test]
fn a_host_file_without_its_code_names_the_archives() {
    let marker = Node::from_yaml("kpack_search_paths: [../.kpack/k.kpack]").unwrap().to_msgpack();
    let file = host(&[(".hip_fatbin", &[0; 8]), (".rocm_kpack_ref", &marker)]);
    assert!(bundles(&file).unwrap_err().to_string().contains("../.kpack/k.kpack"));
}
