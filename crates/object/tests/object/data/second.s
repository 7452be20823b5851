// second.o: llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -mattr=-xnack -filetype=obj second.s
.section .text.shared, "axG", @progbits, shared, comdat
.weak shared
.hidden shared
shared:
  s_nop 1
  s_endpgm

.section .rodata.str1.1, "aMS", @progbits, 1
  .asciz "two", "three"

.section .init_array.10, "aw"
  .quad shared

.bss
.globl counter
.hidden counter
counter:
  .zero 4
