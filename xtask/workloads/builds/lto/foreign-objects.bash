# Clang's bitcode of both kinds and a native object, with calls both ways. Only the link can bring Planish's mark.
COMPILER='clang-22 -flto' compile main.c "$PRINTF"' int first(int); int main(void) { printf("%d", first(20)); }'
COMPILER='clang-22 -flto=thin' compile first.c 'int second(int); int first(int x) { return second(x + 1); }
    int third(int x) { return x; }'
native second.c 'int third(int); int second(int x) { return 2 * third(x); }'
link program main.o first.o second.o
prints 42 ./program
lacks ' first$' nm program
