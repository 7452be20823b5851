//! The generated inputs. They are the same on every run, and those that clang makes are kept.

use std::fs;
use std::path::PathBuf;

use super::Bench;
use crate::Result;

/// The processor of every input that names no other.
pub const PROCESSOR: &str = "gfx942";
pub const MACRO_CALLS: usize = 100_000;
const KERNELS: usize = 300;
const STATEMENTS: usize = 40;

/// Without the fences, clang leaves writes in flight at the barrier, which `check` calls a race.
const SYNCHRONIZE: &str = r#"static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
"#;

/// Each `F` and `I` becomes one of eight floats or integers, and each `N` a number.
const STATEMENT_FORMS: &[&str] = &[
    "F = F * F + N.5f;",
    "F = __builtin_fmaxf(F, F - N.0f) * F;",
    "F += in[(I + N) & 4095];",
    "F = F > F ? F : F / (F + N.0f);",
    "F = (float)((double)F * N.25 + (double)I);",
    "F += __builtin_amdgcn_sqrtf(F) * shared[I & 255];",
    "I = (I << 3) + (I ^ N);",
    "I = I * N + (I >> 5) + (int)F;",
    "I += __builtin_amdgcn_readfirstlane(I) & N;",
    "shared[(I + N) & 255] = F; synchronize();",
    "if (I > N) { out[I & 1023] = F; I -= N; }",
    "for (int k = 0; k < n; k++) F = F * in[k + N] - F;",
];

const MACROS: &str = r"
.macro multiply row, column
  v_fmac_f32 v[32 + 8 * \row + \column], v[8 + \row], v[16 + \column]
  .if \column == 7
    ds_read_b32 v[8 + \row], v0 offset:(4 * \row + 32 * (step & 63))
    s_waitcnt lgkmcnt(7)
  .endif
.endm
step = 0
.rept CALLS / 8
  .irp column, 0, 1, 2, 3, 4, 5, 6, 7
    multiply (step & 7), \column
  .endr
  step = step + 1
.endr
s_endpgm
";

/// A source that holds little but many things of one kind.
pub struct Crowd {
    pub name: &'static str,
    pub usual_count: usize,
    /// What stands before the things, and after them.
    frame: [&'static str; 2],
    /// One thing. `#` becomes its number, and `?` that of another.
    text: &'static str,
}

pub const CROWDS: [Crowd; 5] = [
    Crowd {
        name: "symbols",
        usual_count: 30_000,
        frame: [".data\n", ""],
        text: ".globl data#\nsize# = # + 4\ndata#: .quad data?, size#\n.size data#, size#\n",
    },
    Crowd {
        name: "labels",
        usual_count: 30_000,
        frame: ["", ""],
        text: ".L#: s_cbranch_scc0 1f\ns_mov_b32 s0, .L? - .L#\n1: s_cbranch_scc1 .L#\n",
    },
    Crowd {
        name: "sections",
        usual_count: 5_000,
        frame: ["", ""],
        text: ".section .text.f#,\"ax\",@progbits\n.globl f#\nf#: s_endpgm\n",
    },
    Crowd {
        name: "kernels",
        usual_count: 3_000,
        frame: ["", ""],
        text: ".text\n.globl k#\n.p2align 8\nk#: s_endpgm\n.rodata\n.p2align 6\n.amdhsa_kernel k#\n\
               .amdhsa_next_free_vgpr 4\n.amdhsa_next_free_sgpr 4\n.amdhsa_accum_offset 4\n\
               .end_amdhsa_kernel\n",
    },
    Crowd {
        name: "metadata",
        usual_count: 3_000,
        frame: [
            ".amdgpu_metadata\namdhsa.version: [1, 2]\namdhsa.kernels:\n",
            ".end_amdgpu_metadata\n",
        ],
        text: "- {.name: k#, .symbol: k#.kd, .kernarg_segment_size: 8, .kernarg_segment_align: 8, \
               .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 64, \
               .sgpr_count: 4, .vgpr_count: 4, .max_flat_workgroup_size: 256, \
               .args: [{.offset: 0, .size: 8, .value_kind: by_value}]}\n",
    },
];

/// OpenCL kernels of random statements.
fn opencl(kernels: usize, statements: usize) -> String {
    let mut state = 1u64;
    let mut below = |limit: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % limit
    };
    let mut text = String::from(SYNCHRONIZE);
    for number in 0..kernels {
        text += &format!(
            "__kernel void sample_{number}(__global float *out, __global const float *in, int n) {{\n\
             __local float shared[256];\n\
             int id = __builtin_amdgcn_workitem_id_x();\n\
             float8 f = ((__global const float8 *)in)[id];\n\
             int8 i = ((__global const int8 *)out)[id];\n"
        );
        for _ in 0..statements {
            text.extend(STATEMENT_FORMS[below(STATEMENT_FORMS.len())].chars().map(|c| match c {
                'F' => format!("f.s{}", below(8)),
                'I' => format!("i.s{}", below(8)),
                'N' => below(1000).to_string(),
                other => other.into(),
            }));
            text.push('\n');
        }
        text += "((__global float8 *)out)[id] = f + __builtin_astype(i, float8);\n}\n";
    }
    text
}

impl Bench {
    fn compile(&self, name: &str, processor: &str, opencl: &str) -> Result<PathBuf> {
        let [input, output] =
            ["cl", "s"].map(|kind| self.folder.join(format!("{name}.{processor}.{kind}")));
        if !output.exists() || fs::read_to_string(&input).ok().as_deref() != Some(opencl) {
            fs::write(&input, opencl)?;
            self.clang(processor)
                .args(["-nogpulib", "-O2", "-S"])
                .args([&input])
                .writing(&output)
                .run()?;
        }
        Ok(output)
    }

    /// clang's assembly for some hundred kernels.
    pub(super) fn compiled(&self, processor: &str) -> Result<PathBuf> {
        self.compile("many", processor, &opencl(KERNELS, STATEMENTS))
    }

    /// The code object that clang makes of that assembly.
    pub(super) fn linked(&self, processor: &str) -> Result<PathBuf> {
        let source = self.compiled(processor)?;
        let output = source.with_extension("co");
        self.clang(processor).args([&source]).writing(&output).run()?;
        Ok(output)
    }

    /// That assembly several times over, with other names in each copy and one block of metadata.
    pub(super) fn compiled_copies(&self, count: usize) -> Result<PathBuf> {
        let model = fs::read_to_string(self.compiled(PROCESSOR)?)?;
        let split = |mark| model.find(mark).ok_or(format!("clang's assembly has no `{mark}`"));
        let [code_end, list_start, list_end] = [
            split("\t.section\t.AMDGPU.gpr_maximums")?,
            split("\n  - .")?,
            split("\namdhsa.target")?,
        ];
        let copies = |part: &str| -> String {
            let renamed = |copy| {
                let part = part.replace("sample_", &format!("sample{copy}_"));
                part.replace(".L", &format!(".L{copy}_"))
            };
            (0..count).map(renamed).collect()
        };
        let path = self.folder.join(format!("copies.{count}.s"));
        let (code, list) = (copies(&model[..code_end]), copies(&model[list_start..list_end]));
        fs::write(
            &path,
            [&code, &model[code_end..list_start], &list, &model[list_end..]].concat(),
        )?;
        Ok(path)
    }

    /// Calls of a macro, as in a hand-written matrix kernel.
    pub(super) fn macros(&self, calls: usize) -> Result<PathBuf> {
        let path = self.folder.join(format!("macros.{calls}.s"));
        fs::write(&path, format!("CALLS = {calls}{MACROS}"))?;
        Ok(path)
    }

    pub(super) fn crowd(&self, crowd: &Crowd, count: usize) -> Result<PathBuf> {
        let path = self.folder.join(format!("{}.{count}.s", crowd.name));
        let thing = |number: usize| {
            let other = number * 7919 % count;
            crowd.text.replace('#', &number.to_string()).replace('?', &other.to_string())
        };
        let things: String = (0..count).map(thing).collect();
        fs::write(&path, crowd.frame.join(&things))?;
        Ok(path)
    }

    /// Sources with one short kernel each, which differ in its name.
    pub(super) fn small_kernels(&self, count: usize) -> Result<Vec<PathBuf>> {
        let model = fs::read_to_string(self.compile("small", PROCESSOR, &opencl(1, 12))?)?;
        let folder = self.folder.join("small");
        fs::create_dir_all(&folder)?;
        let copy = |number| {
            let name = format!("sample_{number}");
            let path = folder.join(&name).with_extension("s");
            fs::write(&path, model.replace("sample_0", &name))?;
            Ok(path)
        };
        (0..count).map(copy).collect()
    }
}
