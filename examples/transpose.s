// Transposes a matrix of 32-bit values through local memory, on RDNA 4 (Radeon RX 9070).
//
//   transpose(const uint *in, uint *out, uint rows, uint columns)
//
// Both sizes are multiples of 16, and the matrix is smaller than 4 GiB. Launch a grid of
// columns / 16 by rows / 16 workgroups of 256 x 1. Each turns one tile, so that both its reads and
// its writes run along rows.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1201"

TILE = 16
PITCH = TILE + 1                            // The spare word spreads a column over memory banks.

// The byte offset of element (major + v2, minor + v1) in a matrix whose rows are `width` long.
.macro element offset, major, minor, width
  v_add_nc_u32 \offset, \major, v2
  v_mul_lo_u32 \offset, \offset, \width
  v_add3_u32 \offset, \offset, \minor, v1
  v_lshlrev_b32 \offset, 2, \offset
.endm

// The byte offset of (row, column) in the tile.
.macro slot offset, row, column
  v_mad_u32_u24 \offset, \row, PITCH, \column
  v_lshlrev_b32 \offset, 2, \offset
.endm

.text
.globl transpose
.p2align 8
.type transpose, @function
transpose:                                  // s[0:1] arguments, ttmp9 and ttmp7 workgroup x and y
  s_load_b128 s[4:7], s[0:1], 0             // in, out
  s_load_b64 s[8:9], s[0:1], 16             // rows, columns
  s_mul_i32 s2, ttmp9, TILE                 // The tile's first column.
  s_and_b32 s3, ttmp7, 0xffff
  s_mul_i32 s3, s3, TILE                    // The tile's first row.
  v_and_b32 v1, TILE - 1, v0
  v_lshrrev_b32 v2, 4, v0
  s_wait_kmcnt 0

  element v3, s3, s2, s9
  global_load_b32 v4, v3, s[4:5]
  slot v5, v2, v1
  s_wait_loadcnt 0
  ds_store_b32 v5, v4
  s_wait_dscnt 0
  s_barrier_signal -1
  s_barrier_wait -1

  slot v5, v1, v2
  ds_load_b32 v4, v5
  element v3, s2, s3, s8
  s_wait_dscnt 0
  global_store_b32 v3, v4, s[6:7]
  s_endpgm
.size transpose, . - transpose

// RDNA fetches instructions ahead, so code is followed by three cache lines of padding.
.p2alignl 7, 0xbf9f0000
.fill 96, 4, 0xbf9f0000

.rodata
.p2align 6
.amdhsa_kernel transpose
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_system_sgpr_workgroup_id_y 1
  .amdhsa_kernarg_size 24
  .amdhsa_group_segment_fixed_size 4 * TILE * PITCH
  .amdhsa_next_free_vgpr auto
  .amdhsa_next_free_sgpr auto
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.kernels:
  - .name: transpose
    .max_flat_workgroup_size: TILE * TILE
    .kernarg_segment_align: 8
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 16, .size: 4, .value_kind: by_value }
      - { .offset: 20, .size: 4, .value_kind: by_value }
.end_amdgpu_metadata
