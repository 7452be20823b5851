// y[i] = a * x[i] + y[i] for i < n, on CDNA 3 (MI300).
//
//   saxpy(uint n, float a, const float *x, float *y)
//
// Launch ceil(n / 256) workgroups of 256. Offsets are 32 bits wide, so n is at most 2^30.

.amdgcn_target "amdgcn-amd-amdhsa--gfx942"

GROUP_SIZE = 256

.text
.globl saxpy
.p2align 8
.type saxpy, @function
saxpy:                                      // s[0:1] arguments, s2 workgroup, v0 place in it
  s_load_dwordx2 s[8:9], s[0:1], 0          // n, a
  s_load_dwordx4 s[4:7], s[0:1], 8          // x, y
  s_mul_i32 s2, s2, GROUP_SIZE
  v_add_u32 v0, s2, v0                      // i
  s_waitcnt lgkmcnt(0)
  v_cmp_gt_u32 vcc, s8, v0
  s_and_b64 exec, exec, vcc                 // Lanes past the end stop here.
  s_cbranch_execz .Ldone
  v_lshlrev_b32 v0, 2, v0
  global_load_dword v1, v0, s[4:5]
  global_load_dword v2, v0, s[6:7]
  s_waitcnt vmcnt(0)
  v_fmac_f32 v2, s9, v1
  global_store_dword v0, v2, s[6:7]
.Ldone:
  s_endpgm
.size saxpy, . - saxpy

.rodata
.p2align 6
.amdhsa_kernel saxpy
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_kernarg_size 24
  .amdhsa_next_free_vgpr auto
  .amdhsa_next_free_sgpr auto
  .amdhsa_accum_offset auto
.end_amdhsa_kernel

.amdgpu_metadata
amdhsa.kernels:
  - .name: saxpy
    .max_flat_workgroup_size: GROUP_SIZE
    .kernarg_segment_align: 8
    .args:
      - { .offset: 0, .size: 4, .value_kind: by_value }
      - { .offset: 4, .size: 4, .value_kind: by_value }
      - { .offset: 8, .size: 8, .value_kind: global_buffer, .address_space: global }
      - { .offset: 16, .size: 8, .value_kind: global_buffer, .address_space: global }
.end_amdgpu_metadata
