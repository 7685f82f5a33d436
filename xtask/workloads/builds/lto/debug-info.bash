# The debug information is valid, and a call that was inlined across files has both of its lines.
compile main.c "$PRINTF"' void *place(void);
    __attribute__((noinline)) void *caller(void) { return __builtin_return_address(0); }
    int main(void) {
        printf("%p", (char *)place() - 1);
    }' $DEBUG
compile place.c 'void *caller(void);
    void *place(void) {
        return caller();
    }' $DEBUG
link program $DEBUG -no-pie main.o place.o
llvm-dwarfdump-22 --verify --quiet program
prints $'place\nplace.c:3\nmain\nmain.c:4' \
    llvm-symbolizer-22 --output-style=GNU --basenames --obj=program "$(./program)"
has 'DW_AT_name.*"place.c"' llvm-dwarfdump-22 --debug-info program
