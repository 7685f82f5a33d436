#define NAME nothing
.globl NAME
NAME: ret
.section .note.GNU-stack, "", @progbits
