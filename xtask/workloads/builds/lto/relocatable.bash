# -r gives a native object, in which hidden, weak and common symbols and priorities still work.
compile first.c 'int twice(int); int order; __attribute__((common)) int shared[2];
    __attribute__((weak)) int half(void) { return 1000; }
    __attribute__((visibility("hidden"))) int answer(void) { return twice(half()) + shared[0]; }
    __attribute__((constructor(300))) static void last(void) { order = 10 * order + 3; }'
compile second.c 'extern int order; int twice(int x) { return 2 * x; }
    __attribute__((constructor(101))) static void first(void) { order = 10 * order + 1; }'
link partial.o -r -nostdlib first.o second.o
native main.c "$PRINTF"' extern int order; int answer(void); __attribute__((common)) int shared[9];
    int half(void) { return 20; }
    __attribute__((constructor(200))) static void middle(void) { order = 10 * order + 2; }
    int main(void) { shared[0] = 2; printf("%d %d", answer(), order); }'
gcc main.o partial.o -o program
prints '42 123' ./program
