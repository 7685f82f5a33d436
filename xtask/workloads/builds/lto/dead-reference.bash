# A member's constructor runs even if the reference that extracted it is optimized away.
compile main.c "$PRINTF"' int registered; void in_bitcode(void), in_native(void);
    void never_called(void) { in_bitcode(); in_native(); }
    int main(void) { printf("%d", registered); }'
member() { echo "extern int registered; void $1(void) {} __attribute__((constructor)) static void add(void) { registered += $2; }"; }
compile bitcode.c "$(member in_bitcode 40)"
native native.c "$(member in_native 2)"
compile unused.c "$(member in_unused 100)"
llvm-ar-22 qcs members.a bitcode.o native.o unused.o
link program main.o members.a
prints 42 ./program
lacks never_called nm program
