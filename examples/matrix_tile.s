// One 16 x 16 tile of D = A * transpose(B) on the matrix cores of CDNA 3 (MI300).
//
//   matrix_tile(const half *A, const half *B, float *D, uint k)
//
// A and B have 16 rows of k, where k is a positive multiple of 16; all three are stored by rows.
// Launch one workgroup of 64.
//
// Lane l holds row l % 16 of A and of B, four columns at a time from 4 * (l / 16), and ends with
// column l % 16 of D, four rows from 4 * (l / 16).

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

TILE = 16

.text
.globl matrix_tile
.p2align 8
.type matrix_tile, @function
matrix_tile:                                // s[0:1] arguments, v0 lane
  s_load_dwordx4 s[4:7], s[0:1], 0          // A, B
  s_load_dwordx2 s[8:9], s[0:1], 16         // D
  s_load_dword s10, s[0:1], 24              // k
  v_and_b32 v1, TILE - 1, v0                // l % 16
  v_lshrrev_b32 v0, 4, v0                   // l / 16
.irp row, 0, 1, 2, 3
  v_accvgpr_write_b32 a\row, 0
.endr
  s_waitcnt lgkmcnt(0)
  v_mul_lo_u32 v2, v1, s10
  v_lshl_add_u32 v2, v0, 2, v2
  v_lshlrev_b32 v2, 1, v2                   // The lane's byte offset in A and in B.
.Lstep:
  global_load_dwordx2 v[4:5], v2, s[4:5]
  global_load_dwordx2 v[6:7], v2, s[6:7]
  s_sub_u32 s10, s10, TILE
  s_cmp_lg_u32 s10, 0
  s_waitcnt vmcnt(0)
  v_add_u32 v2, 2 * TILE, v2
  v_mfma_f32_16x16x16_f16 a[0:3], v[4:5], v[6:7], a[0:3]
  s_cbranch_scc1 .Lstep

  v_lshl_add_u32 v1, v0, 6, v1
  v_lshlrev_b32 v1, 2, v1                   // The byte offset of the lane's first result.
  s_nop 7                                   // The hardware does not wait for a matrix result.
.irp row, 0, 1, 2, 3
  global_store_dword v1, a\row, s[8:9] offset:4 * TILE * \row
.endr
  s_endpgm
.size matrix_tile, . - matrix_tile

.rodata
.p2align 6
.amdhsa_kernel matrix_tile
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 28
  .amdhsa_next_free_vgpr auto
  .amdhsa_next_free_sgpr auto
  .amdhsa_accum_offset auto
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.kernels:
  - .name: matrix_tile
    .max_flat_workgroup_size: 64
    .kernarg_segment_align: 8
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 24, .size: 4, .value_kind: by_value }
.end_amdgpu_metadata
