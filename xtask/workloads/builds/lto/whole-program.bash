# Calls and constants cross files, and what nothing outside can name is gone.
compile main.c "$PRINTF"' extern int factor; int scale(int, int); int main(void) { printf("%d", scale(6, factor)); }'
compile scale.c 'int factor = 7; int scale(int x, int by) { return x * by; } int unused(void) { return 1; }'
link program main.o scale.o
prints 42 ./program
lacks ' (factor|scale|unused)$' nm program
