// llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx900 -filetype=obj frames.s -o frames.o
// ld.lld -shared frames.o frames.o -o frames.co
.cfi_startproc
s_endpgm
.cfi_endproc

.section .text.shared,"axG",@progbits,signature,comdat
.weak shared
shared:
.cfi_startproc simple
.cfi_return_column 3
s_nop 0
.cfi_endproc

.section .text.own,"axG",@progbits,plain_group
.cfi_startproc
.cfi_undefined 3
s_nop 1
.cfi_endproc

.rodata
.long 1
