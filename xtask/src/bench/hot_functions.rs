//! `cargo xtask hot-functions`: lists the functions that assembling a kernel runs, so that the
//! build can put them side by side.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs;
use std::path::Path;
use std::process::Command;

use super::generated::SHAPES;
use super::inputs::PROCESSOR;
use super::race::Call;
use super::{Bench, TRIPLE, build_release};
use crate::Result;

/// A pattern may bring along this many bytes of functions that did not run.
const MOST_COLD_BYTES: u64 = 1024;

/// What the C library runs to find the kernel's vDSO. Valgrind hides that, so no profile has these.
const VDSO_SETUP: [&str; 9] = [
    "___pthread_mutex_lock",
    "___pthread_mutex_unlock",
    "__strcmp_avx2",
    "__strcmp_evex",
    "_dl_add_to_namespace_list",
    "_dl_lookup_symbol_x",
    "_dl_new_object",
    "_dl_setup_hash",
    "do_lookup_x",
];

/// What generated kernels often use, and the benchmark's sources do not.
const DIRECTIVES: &str = r#"
.macro .scale to:req, from, factor=2
    .ifnb \from
        v_mul_u32_u24 v[\to], \factor, v[\from]
    .elseif \factor > 1
        .error "there is nothing to scale"
    .else
    .endif
.endm
.ifndef scaled
    .irp register, 1, 2
        .scale \register, 0, factor=4
    .endr
.endif
v_pack_b32_f16 v0, v1, v2 op_sel:[1,1,0]
v_mov_b32 v0, v1 quad_perm:[1,0,3,2]
v_mul_f32 v0, 0.5, v1
v_mfma_f32_4x4x1_16b_f32 a[0:3], v0, v1, 0
s_mov_b32 exec_lo, m0
v_accvgpr_write_b32 a0, v0
v_cmpx_eq_u32 vcc, 1, v0
s_mov_b64 exec, -1
s_waitcnt vmcnt(0) & lgkmcnt(0)
s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 0
v_mov_b32_sdwa v0, v1 dst_sel:WORD_1
v_mov_b32 v[2 * (1 + 1)], 1 << 4
.irpc first, 0123456789
    .irpc second, 9876543210
        s_branch label_\first\second
        .set constant_\first\second, 1
        label_\first\second:
    .endr
.endr
"#;

/// A short source for gfx908, whose matrix instructions have rules of their own.
const GFX908_LINES: &str = "
s_cbranch_scc0 end
v_accvgpr_write_b32 a0, v0
v_mfma_f32_4x4x4f16 a[0:3], v[0:1], v[2:3], a[0:3]
s_branch end
end:
";

struct Symbol {
    name: String,
    address: u64,
    size: u64,
}

pub fn record() -> Result {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let folder = root.join("target/hot-functions");
    // A change to the profile would change the hashes in the names.
    let gfxas = build_release(&folder, &["-C", "strip=none"])?;
    let bench = Bench { gfxas, llvm_suffix: String::new(), folder };

    let [wrapper, output] = ["wrapper.s", "output"].map(|name| bench.folder.join(name));
    let flags = [&format!("-triple={TRIPLE}"), &format!("-mcpu={PROCESSOR}"), "-filetype=obj"];
    let mc = || bench.profiled("mc").args(flags).args(["-I.", "--defsym=unused=1"]);
    let mut names = HashSet::from(VDSO_SETUP.map(String::from));
    for shape in &SHAPES {
        let source = bench.generated(shape)?;
        fs::write(&wrapper, format!("{DIRECTIVES}.include \"{}\"\n", source.display()))?;
        for input in [&source, &wrapper] {
            names.extend(bench.functions(&mc().args([input]).writing(&output))?);
        }
    }
    fs::write(&wrapper, GFX908_LINES)?;
    names.extend(bench.functions(&mc().args(["-mcpu=gfx908"]).args([&wrapper]).writing(&output))?);
    let symbols = symbols(&bench.gfxas)?;
    let for_assembling = patterns(&symbols, &names);
    for example in fs::read_dir(root.join("examples"))? {
        let call = bench.profiled("asm").args([example?.path()]).writing(&output);
        names.extend(bench.functions(&call)?);
    }
    let like_a_build = ["-x", "assembler", "-target", TRIPLE, "-Wa,-defsym,unused=1", "-I."];
    let cc = bench.profiled("cc").args(like_a_build).args([format!("-mcpu={PROCESSOR}")]);
    names.extend(bench.functions(&cc.args([bench.generated(&SHAPES[0])?]).writing(&output))?);
    // What only `asm` and `cc` add, such as the linker, goes first, since the C library comes last.
    let all = patterns(&symbols, &names);
    let (last, first): (Vec<_>, Vec<_>) = all.iter().partition(|it| for_assembling.contains(*it));
    let lines: String = first.into_iter().chain(last).map(|it| format!("{it}\n")).collect();
    Ok(fs::write(root.join("build/hot-functions.txt"), lines)?)
}

impl Bench {
    fn profiled(&self, command: &str) -> Call {
        let file = format!("--callgrind-out-file={}/profile", self.folder.display());
        let flags = ["--tool=callgrind", "--demangle=no", "--compress-strings=no", &file];
        Call::new("valgrind").args(flags).args([&self.gfxas]).args([command])
    }

    /// The functions that a profiled call runs.
    fn functions(&self, call: &Call) -> Result<Vec<String>> {
        call.run()?;
        let profile = fs::read_to_string(self.folder.join("profile"))?;
        // Callgrind puts the depth of a recursion after a quote.
        let names = profile.lines().filter_map(|line| line.strip_prefix("fn=")?.split('\'').next());
        // Valgrind hides AVX-512, so the C library would pick other copies of its string functions.
        let with_evex = |name: &str| {
            [name.into(), name.replace("_avx2", "_evex"), name.replace("_avx_", "_evex_")]
        };
        Ok(names.flat_map(with_evex).collect())
    }
}

fn symbols(program: &Path) -> Result<Vec<Symbol>> {
    let listing = Command::new("nm").args(["--portability", "--radix=d"]).arg(program).output()?;
    let symbol = |line: &str| {
        let [name, _, address, size] = *line.split(' ').collect::<Vec<_>>() else { return None };
        Some(Symbol { name: name.into(), address: address.parse().ok()?, size: size.parse().ok()? })
    };
    Ok(str::from_utf8(&listing.stdout)?.lines().filter_map(symbol).collect())
}

/// A pattern for every name of each function that ran. A generic function keeps its hash if a
/// wildcard would match too many other instances.
fn patterns(symbols: &[Symbol], ran: &HashSet<String>) -> BTreeSet<String> {
    let addresses: HashSet<_> =
        symbols.iter().filter(|it| ran.contains(&it.name)).map(|it| it.address).collect();
    let (hot, cold): (Vec<_>, Vec<_>) =
        symbols.iter().partition(|it| addresses.contains(&it.address));
    let mut cold_bytes = HashMap::<_, u64>::new();
    for symbol in cold {
        *cold_bytes.entry(without_hashes(&symbol.name)).or_default() += symbol.size;
    }
    let pattern = |symbol: &Symbol| {
        Some(without_hashes(&symbol.name))
            .filter(|it| {
                it == &symbol.name
                    || cold_bytes.get(it).is_none_or(|&bytes| bytes <= MOST_COLD_BYTES)
            })
            .unwrap_or_else(|| without_copy_number(&symbol.name))
    };
    hot.into_iter().map(pattern).collect()
}

/// A pattern for a name, with `*` for the hashes that change with the compiler and its flags.
fn without_hashes(name: &str) -> String {
    if let Some((path, _)) = name.rsplit_once("17h").filter(|_| name.starts_with("_ZN")) {
        return format!("{path}17h*");
    }
    if !name.starts_with("_R") {
        return name.into();
    }
    // The standard library's names have `Cs`, a hash and `_` before each crate.
    let (mut pattern, mut rest) = (String::new(), name);
    while let Some((front, back)) = rest.split_once("Cs") {
        pattern += &format!("{front}Cs*_");
        rest = back.split_once('_').map_or("", |(_, after)| after);
    }
    without_copy_number(&(pattern + rest))
}

/// Link-time optimisation numbers the copies of a Rust function, and those numbers change often.
fn without_copy_number(name: &str) -> String {
    let stem = name.rsplit_once('.').filter(|(_, number)| number.parse::<u32>().is_ok());
    format!("{}*", stem.map_or(name, |(stem, _)| stem))
}

#[test]
fn hashes_become_wildcards() {
    for (name, pattern) in [
        ("_ZN5gfxas3cli3run17h0123456789abcdefE", "_ZN5gfxas3cli3run17h*"),
        ("_RNvNtCs1aB_3std2fs4readCs9Z_4core.12", "_RNvNtCs*_3std2fs4readCs*_4core*"),
        ("malloc", "malloc"),
    ] {
        assert_eq!(without_hashes(name), pattern);
    }
}
