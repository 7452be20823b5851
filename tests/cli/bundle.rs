//! `gfxas bundle`, and the stand-in for clang-offload-bundler.

use crate::folder::Folder;

/// A folder with a code object for each target, named by its position: `0.co`, `1.co` and so on.
fn built(targets: &[&str]) -> Folder {
    let folder = Folder::with(&[("k.s", "s_endpgm\n")]);
    for (position, target) in targets.iter().enumerate() {
        folder.pass(&format!("asm --mcpu {target} k.s -o {position}.co"));
    }
    folder
}

#[test]
fn a_device_gets_the_entry_that_the_runtime_would_load() {
    let folder = built(&["gfx11-generic", "gfx1100", "gfx90a:xnack-", "gfx90a:xnack+", "gfx942"]);
    folder.pass("bundle create 0.co 1.co 2.co 3.co 4.co -o all");
    for (device, position) in
        [("gfx1101", 0), ("gfx1100", 1), ("gfx90a:sramecc+:xnack-", 2), ("gfx942:xnack+", 4)]
    {
        folder.pass(&format!("bundle extract all --mcpu {device} -o out"));
        assert!(folder.read("out") == folder.read(&format!("{position}.co")), "{device}");
        assert!(folder.pass(&format!("disasm all --mcpu {device}")).contains("s_endpgm"));
    }
    folder.fail("disasm all --mcpu gfx90a", 1, "2 entries match");
    folder.fail("bundle extract all --mcpu gfx950", 1, "has code for gfx11-generic, gfx1100");
}

#[test]
fn what_the_runtime_could_not_load_is_refused() {
    let folder = built(&["gfx942", "gfx942:xnack+", "gfx950"]);
    folder.pass("asm -c --mcpu gfx942 k.s -o k.o");
    folder.fail("bundle create 0.co 1.co -o out", 1, "only one of them states xnack");
    folder.pass("bundle create 0.co -o one");
    let entry = "--entry hipv4-amdgcn-amd-amdhsa--gfx942";
    for (arguments, says) in [
        ("k.o".into(), "relocatable"),
        ("2.co".into(), "gfx950"),
        (format!("2.co {entry}"), "is for gfx950, and the entry is for gfx942"),
        (format!("1.co {entry}"), "is for gfx942:xnack+"),
        (format!("k.s {entry}"), "not a code object"),
    ] {
        folder.fail(&format!("bundle replace one {arguments} -o out"), 1, says);
    }
}

#[test]
#[cfg(unix)]
fn a_link_named_like_the_bundler_takes_the_lines_of_tensilelite() {
    let folder = built(&["gfx942"]);
    let run = |flags: &str| {
        let run = folder.run_as(&format!("clang-offload-bundler --type=o {flags}"));
        assert_eq!((run.status, &*run.stderr), (0, ""), "{flags}");
        run.text().to_owned()
    };
    run("--compress --bundle-align=4096 --input=/dev/null --input=0.co --output=theirs \
         --targets=host-x86_64-unknown-linux-gnu,hipv4-amdgcn-amd-amdhsa-unknown-gfx942");
    folder.pass("bundle create --compress 0.co -o ours");
    assert!(folder.read("theirs") == folder.read("ours"));
    let id = "hipv4-amdgcn-amd-amdhsa--gfx942";
    assert_eq!(run("--input=theirs -list"), format!("host-x86_64-unknown-linux-gnu-\n{id}\n"));
    run(&format!("--targets={id} --input=theirs --output=again --unbundle"));
    assert!(folder.read("again") == folder.read("0.co"));
}
