//! Sources that are shaped like those of kernel generators. They are the same on every run.

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;

use super::Bench;
use crate::Result;

/// One kind of generated source.
pub struct Shape {
    pub name: &'static str,
    text: fn() -> String,
}

pub static SHAPES: [Shape; 3] = [
    Shape { name: "a convolution with symbols and macros", text: convolution },
    Shape { name: "a commented matrix kernel", text: matrix_product },
    Shape { name: "a kernel spelt in words", text: words },
];

const DIVISION: &str = r"
.macro .divide quotient, dividend, factor, shift, spare
    v_mul_hi_u32 v[\spare], s[\factor], v[\dividend]
    v_add_u32 v[\spare], v[\spare], v[\dividend]
    v_lshrrev_b32 v[\quotient], s[\shift], v[\spare]
.endm
.macro .clear first, count
    next = \first
    .rept \count
        v_accvgpr_write_b32 a[next], 0
        next = next + 1
    .endr
.endm
";

const CONVOLUTION_START: &str = "
/* The entry, which must be aligned. */
.text
.globl convolution
.p2align 8
.type convolution,@function
convolution:
    s_load_dwordx2 s[4:5], s[0:1], 0+8
    s_cbranch_scc0 L_body
    .clear 0, 64
.if tile == 0
L_body:
.endif
";

const CONVOLUTION_END: &str = "
    s_endpgm
.rodata
.p2align 6
.amdhsa_kernel convolution
    .amdhsa_user_sgpr_kernarg_segment_ptr 1
    .amdhsa_next_free_vgpr 192
    .amdhsa_next_free_sgpr 96
    .amdhsa_accum_offset 128
.end_amdhsa_kernel

.amdgpu_metadata
---
amdhsa.version: [ 1, 0 ]
amdhsa.kernels:
  - .name: convolution
    .symbol: convolution.kd
    .sgpr_count: 102
    .vgpr_count: 192
    .kernarg_segment_align: 8
    .kernarg_segment_size: 128
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .wavefront_size: 64
    .max_flat_workgroup_size: 256
    .args:
";

/// In a line of these, each `S` and `V` becomes the name of a scalar or a vector register range,
/// and each `N` a small number.
const CONVOLUTION_LINES: &[&str] = &[
    "s_mul_i32 s[S+1], s[S], s[S]",
    "s_add_u32 s[S], s[S], s[S+2]",
    "s_bfe_u32 s[S+3], s[S], 0x00080010 ; eight bits from bit N",
    "v_mad_u32_u24 v[V], s[S], v[V], v[V+1]",
    "v_lshl_add_u32 v[V], v[V], N, v[V]",
    "v_cmp_gt_u32 vcc, s[S], v[V]",
    "v_cndmask_b32 v[V], 0, v[V], vcc",
    ".divide V+1,V,S,S+3,V",
    "buffer_load_dword v[V+2], v[V], s[S:S+3], 0 offen offset:N",
    "ds_write_b64 v[V], v[V+2:V+3] offset:N   ; row N of the tile",
    "v_mfma_f32_32x32x8_f16 a[tile+16:tile+31], v[V:V+1], v[V+2:V+3], a[tile+16:tile+31] ; step N",
    "v_accvgpr_read_b32 v[V+3], a[tile+N]",
    "s_waitcnt lgkmcnt(2)",
];
const MATRIX_LINES: &[&str] = &[
    "v_mfma_f32_16x16x16_bf16 acc[40:43], v[V+2+0:V+2+0+1], v[V+0:V+0+1], acc[40:43] // left value N",
    "ds_read_b128 v[V+0:V+0+3], v[V] offset:N // local read, step N",
    "/*  product N  */",
    "v_cndmask_b32 v[V+1], v9, v11, s[60:61]",
    "v_bfe_u32 v9, v[V+2], 16, 1                        // the lowest bit that is kept",
    "v_add3_u32 v9, v[V+2], v9, v12                     // round to nearest",
    "v_mul_f32 v[V+3], s[S], v[V+3]                     // scale by alpha",
    "s_mul_i32 s8, s[S], N                              // the stride in bytes",
    "buffer_store_dwordx2 v[52:53], v45, s[S:S+3], 0 offen offset:0 // store",
];

/// Definitions of the register names, then `start`, then `count` random lines.
fn lines(start: &str, forms: &[&str], count: usize) -> String {
    const RANGES: usize = 24;
    let mut random = fastrand::Rng::with_seed(1);
    let mut text = String::from(".set tile, 0\n");
    for range in 0..RANGES {
        _ = writeln!(text, ".set s_stride_{range}, {0}\n.set v_offset_{range}, {0}", 4 * range);
    }
    text += start;
    for _ in 0..count {
        // Both ends of a range name the same registers.
        let (mut name, mut is_in_range) = (String::new(), false);
        text.push_str("    ");
        for character in forms[random.usize(..forms.len())].chars() {
            match character {
                'S' | 'V' if is_in_range => text += &name,
                'S' | 'V' => {
                    let stem = if character == 'S' { "s_stride" } else { "v_offset" };
                    name = format!("{stem}_{}", random.usize(..RANGES));
                    text += &name;
                }
                'N' => text += &random.u8(..32).to_string(),
                other => text.push(other),
            }
            is_in_range = character == ':';
        }
        text.push('\n');
    }
    text
}

/// About 1,200 lines, like most of MIOpen's kernels. Starting the process is much of its time.
fn convolution() -> String {
    let argument = |number: usize| {
        let place = format!(".size: 4, .offset: {}", 4 * number);
        format!(
            "    - {{ .name: size_{number}, {place}, .value_kind: by_value, .value_type: i32 }}\n"
        )
    };
    let arguments: String = (0..32).map(argument).collect();
    let code = lines(CONVOLUTION_START, CONVOLUTION_LINES, 1100);
    [DIVISION, &code, CONVOLUTION_END, &arguments, "...\n.end_amdgpu_metadata\n"].concat()
}

/// Like the kernels that Tensile writes.
fn matrix_product() -> String {
    lines("", MATRIX_LINES, 30_000)
}

/// Like most of hipBLASLt's custom kernels.
fn words() -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let line = |_| match random.bool() {
        true => format!(".long 0x{:08X}\n", random.u32(..)),
        false => format!(".long 0x{:08X}, 0x{:08X}\n", random.u32(..), random.u32(..)),
    };
    (0..18_000).map(line).collect()
}

impl Bench {
    pub(super) fn generated(&self, shape: &Shape) -> Result<PathBuf> {
        let path = self.folder.join(shape.name.replace(' ', "-")).with_extension("s");
        fs::write(&path, (shape.text)())?;
        Ok(path)
    }
}
