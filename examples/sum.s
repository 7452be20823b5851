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
sum:                                        // s[0:1] arguments, s15 workgroup, v0 place in it
  s_load_b128 s[4:7], s[0:1], 0             // x, total
  s_load_b32 s2, s[0:1], 16                 // n
  s_mul_i32 s3, s15, GROUP_SIZE
  v_add_nc_u32 v0, s3, v0                   // i
  v_mov_b32 v1, 0                           // Lanes past the end add this.
  s_waitcnt lgkmcnt(0)
  v_cmp_gt_u32 vcc_lo, s2, v0
  v_lshlrev_b32 v0, 2, v0
  s_and_saveexec_b32 s8, vcc_lo
  global_load_b32 v1, v0, s[4:5]
  s_mov_b32 exec_lo, s8
  s_waitcnt vmcnt(0)

.irp distance, 1, 2, 4, 8                   // Every lane ends with the sum of its row of 16.
  v_add_nc_u32 v1, v1, v1 row_xmask:\distance
.endr
  v_permlanex16_b32 v2, v1, 0, 0            // The other row's sum.
  v_add_nc_u32 v1, v1, v2

  v_mov_b32 v0, 0
  s_mov_b32 exec_lo, 1
  global_atomic_add_u32 v0, v1, s[6:7]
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
