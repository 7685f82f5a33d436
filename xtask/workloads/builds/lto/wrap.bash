# --wrap of a function in bitcode and of one in the C library; --defsym and -u.
compile main.c "$PRINTF"' int value(void), getpid(void), synonym(void);
    int main(void) { printf("%d %d %d", value(), getpid(), synonym()); }'
compile value.c 'int value(void) { return 21; } int original(void) { return 5; } int wanted(void) { return 6; }'
compile wrappers.c 'int __real_value(void), __real_getpid(void);
    int __wrap_value(void) { return 2 * __real_value(); }
    int __wrap_getpid(void) { return __real_getpid() > 0; }'
link program main.o value.o wrappers.o -Wl,--wrap=value,--wrap=getpid,--defsym=synonym=original,-u,wanted
prints '42 1 5' ./program
has ' T wanted$' nm program
