//! `gfxas disasm`, `gfxas info` and `gfxas bundle`.

use std::io::Read;
use std::process::Stdio;

use serde_json::Value;

use crate::folder::Folder;

/// A folder with `saxpy.co` for gfx942, `sum.co` for gfx1100, and a compressed bundle of `both`.
fn built() -> Folder {
    let folder = Folder::with(&[
        ("saxpy.s", include_str!("../../examples/saxpy.s")),
        ("sum.s", include_str!("../../examples/sum.s")),
    ]);
    folder.pass("asm saxpy.s sum.s -o ./");
    folder.pass("bundle create saxpy.co sum.co --compress -o both");
    folder
}

#[test]
fn a_kernel_in_a_bundle_can_be_patched() {
    let folder = built();
    folder.pass("disasm both --mcpu gfx942 -o k.s");
    folder.write("k.s", folder.text("k.s").replace("s_endpgm", "s_sleep 3\ns_endpgm"));
    folder.pass("asm k.s -o k.co");
    folder.pass("bundle replace both k.co -o patched");
    assert!(folder.pass("disasm patched --kernel saxpy").contains("s_sleep 3"));
    folder.pass("bundle extract patched --mcpu gfx1100 -o other.co");
    assert!(folder.read("other.co") == folder.read("sum.co"));
}

#[test]
fn several_entries_need_a_choice_or_a_folder() {
    let folder = built();
    folder.fail("disasm both", 1, "gfx1100");
    assert_eq!(folder.pass("bundle list both").matches("amdgcn-amd-amdhsa").count(), 2);
    assert_eq!(
        folder.run("bundle extract both -o out").stderr,
        "made the folder `out` for 2 entries\n"
    );
    assert_eq!(folder.list("out").iter().filter(|name| name.contains("gfx")).count(), 2);
}

#[test]
fn info_serves_people_and_scripts() {
    let folder = built();
    assert!(folder.pass("info sum.co").contains("16/16"));
    let kernels: Value = serde_json::from_str(&folder.pass("info both --json")).unwrap();
    let saxpy = &kernels[0];
    assert_eq!([&saxpy["name"], &kernels[1]["name"]], ["saxpy", "sum"]);
    assert_eq!([&saxpy["kernarg_bytes"], &saxpy["wave_size"], &saxpy["occupancy"]], [24, 64, 8]);
}

#[test]
fn a_truncated_file_is_named() {
    let folder = built();
    for (name, command) in [("sum.co", "disasm"), ("sum.co", "info"), ("both", "bundle list")] {
        folder.write("cut", &folder.read(name)[..300]);
        folder.fail(&format!("{command} cut"), 1, "cut: error:");
    }
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::with(&[]);
    folder.write("code.bin", [0x00, 0x00, 0x80, 0xbf, 0x01, 0x00, 0x80, 0xbf].repeat(20_000));
    let mut command = folder.command("disasm code.bin --mcpu gfx942");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn diff_has_the_statuses_of_diff() {
    let folder = built();
    folder.write("edited.s", folder.text("saxpy.s").replace("s_endpgm", "s_sleep 3\ns_endpgm"));
    assert_eq!(folder.pass("diff saxpy.co saxpy.s") + &folder.pass("diff both both"), "");
    let run = folder.run("diff both edited.s --kernel saxpy");
    assert!(run.status == 1 && run.stdout.windows(14).any(|line| line == b"+   s_sleep 3\n"));
    folder.fail("diff both saxpy.co", 2, "do not pair up");
    folder.fail("diff saxpy.co missing.co", 2, "missing.co");
}

#[test]
fn analyze_reads_every_entry_of_a_bundle_into_one_array_and_one_page() {
    let folder = built();
    let kernels: Value =
        serde_json::from_str(&folder.pass("analyze both --json --html k.html")).unwrap();
    assert_eq!([&kernels[0]["name"], &kernels[1]["name"]], ["saxpy", "sum"]);
    assert!(["v_fmac_f32", "gfx1100"].iter().all(|text| folder.text("k.html").contains(text)));
    folder.fail("analyze saxpy.co --kernel saxpi", 1, "did you mean `saxpy`?");
}
