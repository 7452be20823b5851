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

.sgpr args = s[0:1]                         // The hardware fills these two.
.vgpr item = v0

.sgpr first_column                          // Where the workgroup's tile starts.
.sgpr first_row
.sgpr matrices, 4                           // in, out
.sgpr size, 2                               // rows, columns
.vgpr x                                     // The work-item's place in the tile.
.vgpr y
.vgpr global_offset
.vgpr value
.vgpr local_offset

// Finds element (major + y, minor + x) in a matrix whose rows are `width` long.
.macro find_element major, minor, width
  v_add_nc_u32 global_offset, \major, y
  v_mul_lo_u32 global_offset, global_offset, \width
  v_add3_u32 global_offset, global_offset, \minor, x
  v_lshlrev_b32 global_offset, 2, global_offset
.endm

// Finds (row, column) in the tile.
.macro find_slot row, column
  v_mad_u32_u24 local_offset, \row, PITCH, \column
  v_lshlrev_b32 local_offset, 2, local_offset
.endm

.text
.globl transpose
.p2align 8
.type transpose, @function
transpose:
  s_load_b128 matrices, args, 0
  s_load_b64 size, args, 16
  s_mul_i32 first_column, ttmp9, TILE       // ttmp9 and ttmp7 hold the workgroup's x and y.
  s_and_b32 first_row, ttmp7, 0xffff
  s_mul_i32 first_row, first_row, TILE
  v_and_b32 x, TILE - 1, item
  v_lshrrev_b32 y, 4, item
  s_wait_kmcnt 0

  find_element first_row, first_column, size[1]
  global_load_b32 value, global_offset, matrices[0:1]
  find_slot y, x
  s_wait_loadcnt 0
  ds_store_b32 local_offset, value
  s_wait_dscnt 0
  s_barrier_signal -1
  s_barrier_wait -1

  find_slot x, y
  ds_load_b32 value, local_offset
  find_element first_column, first_row, size[0]
  s_wait_dscnt 0
  global_store_b32 global_offset, value, matrices[2:3]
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
