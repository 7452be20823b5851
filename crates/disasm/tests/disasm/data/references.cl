// Every way in which compiled code refers to something else. For each processor P:
//   clang-22 -cl-std=CL2.0 -target amdgcn-amd-amdhsa -mcpu=P -nogpulib -Os \
//     -mllvm -amdgpu-s-branch-bits=7 -fno-ident -c references.cl -o P.o
//   ld.lld-22 -shared P.o -o P.co
// The narrow branch field makes the compiler use its long branches.
#define EXPORTED __attribute__((visibility("default")))
#define APART __attribute__((noinline))

__constant float table[8] = {1, 2, 3, 5, 8, 13, 21, 34};
__global int counter = 5;
__global int zeroed[64];
__global int *__global pointer = &counter;
EXPORTED __global int shared = 9;

EXPORTED APART float exported(float x) { return x * x + 1; }
static APART float helper(float x, int i) { return x * table[i & 7]; }

__kernel void calls(__global float *out, int n) {
  out[0] = exported(helper(out[1], n)) + shared + "some text"[n];
  zeroed[n] = *pointer;
}

__kernel void jumps(__global float *out, int n) {
  for (int k = 0; k < n; k++) {
    out[k] += 1;
    __asm__ volatile(".space 400");
  }
}
