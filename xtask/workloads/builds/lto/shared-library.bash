# A library exports what is visible, calls back into the program, and lets the program replace a variable and a weak function.
compile entry.c 'int offset = 1000; int callback(int), inner(int);
    __attribute__((weak)) int hook(void) { return 1000; }
    int entry(int x) { return callback(inner(x)) + offset + hook(); }
    int spare(void) { return 1; }' -fPIC
compile inner.c '__attribute__((visibility("hidden"))) int inner(int x) { return x + 1; }' -fPIC
link library.so -shared entry.o inner.o
has ' T spare$' nm --dynamic library.so
lacks ' inner$' nm library.so

compile main.c "$PRINTF"' int offset = 1, entry(int); int hook(void) { return 1; } int callback(int x) { return 2 * x; }
    int main(void) { printf("%d", entry(19)); }'
link program main.o ./library.so
prints 42 ./program
