// first.o:   llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj first.s
// linked.co: ld.lld-22 -shared first.o second.o
.text
.globl entry
.protected entry
entry:
  s_getpc_b64 s[0:1]
  s_add_u32 s0, s0, outside@gotpcrel32@lo + 4
  s_add_u32 s0, s0, counter@gotpcrel32@lo + 4
  s_add_u32 s0, s0, .Lword@rel32@lo + 4
  s_addc_u32 s1, s1, shared@rel32@hi + 12
  s_branch shared

.section .text.shared, "axG", @progbits, shared, comdat
.weak shared
.hidden shared
shared:
  s_endpgm

.section .rodata.str1.1, "aMS", @progbits, 1
  .asciz "one"
.Lword:
  .asciz "two"

.section .init_array.20, "aw"
  .quad entry

.data
  .quad entry + 4, outside + 8, __init_array_end
.comm pool, 24, 3
.addrsig
.addrsig_sym entry
