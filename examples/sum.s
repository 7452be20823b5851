// Adds x[0] to x[n - 1] to *total, on RDNA 3 (Radeon RX 7900).
//
//   sum(const uint *x, uint *total, uint n)
//
// Launch ceil(n / 256) workgroups of 256; n is at most 2^30. Each wave adds up its 32 values
// between lanes, without memory, and makes one atomic addition.

.amdgcn_target "amdgcn-amd-amdhsa--gfx1100"

GROUP_SIZE = 256

.text
.globl sum
.p2align 8
.type sum, @function
sum:
.sgpr args = s[0:1]                         // The hardware fills these three.
.sgpr group = s15
.vgpr index = v0

.sgpr n
.sgpr first                                 // The index of the workgroup's first value.
.sgpr pointers, 4                           // x, total
.sgpr all_lanes
.vgpr value
  s_load_b128 pointers, args, 0
  s_load_b32 n, args, 16
  s_mul_i32 first, group, GROUP_SIZE
  v_add_nc_u32 index, first, index
  v_mov_b32 value, 0                        // Lanes past the end add this.
  s_waitcnt lgkmcnt(0)
  v_cmp_gt_u32 vcc_lo, n, index
  v_lshlrev_b32 index, 2, index             // From here on, it counts bytes.
  s_and_saveexec_b32 all_lanes, vcc_lo
  global_load_b32 value, index, pointers[0:1]
  s_mov_b32 exec_lo, all_lanes
  s_waitcnt vmcnt(0)

.irp distance, 1, 2, 4, 8                   // Every lane ends with the sum of its row of 16.
  v_add_nc_u32 value, value, value row_xmask:\distance
.endr
.vgpr other_row
  v_permlanex16_b32 other_row, value, 0, 0
  v_add_nc_u32 value, value, other_row

.release index
.vgpr zero                                  // This takes the register that `index` had.
  v_mov_b32 zero, 0
  s_mov_b32 exec_lo, 1
  global_atomic_add_u32 zero, value, pointers[2:3]
  s_endpgm
.size sum, . - sum

// RDNA fetches instructions ahead, so code is followed by three cache lines of padding.
.p2alignl 7, 0xbf9f0000
.fill 96, 4, 0xbf9f0000

.rodata
.p2align 6
.amdhsa_kernel sum
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_user_sgpr_count 15                // gfx1100 must start wave32 with 16 registers set up.
  .amdhsa_kernarg_size 20
  .amdhsa_next_free_vgpr auto
  .amdhsa_next_free_sgpr auto
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.kernels:
  - .name: sum
    .max_flat_workgroup_size: GROUP_SIZE
    .kernarg_segment_align: 8
    .args:
      - { .offset: 0, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 16, .size: 4, .value_kind: by_value }
.end_amdgpu_metadata
