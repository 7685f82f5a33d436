# Both archivers, thin archives, members of one name, groups and --whole-archive.
announce() { echo "$PRINTF __attribute__((constructor)) static void announce(void) { printf(\"$1 \"); }"; }
mkdir other
compile main.c "$PRINTF"' int first(void); int main(void) { printf("%d", first()); }'
compile part.c 'int second(void); int first(void) { return second() + 1; } int last(void) { return 39; }'
native second.c 'int third(void); int second(void) { return third() + 1; }'
compile other/part.c 'int last(void); int third(void) { return last() + 1; }'
compile unused.c "$(announce unused)"

members=(unused.o other/part.o second.o part.o)
# GNU ar tries each plugin of the system, and those of older LLVMs complain.
ar qcs libgnu.a "${members[@]}" 2>/dev/null
llvm-ar-22 qcs libllvm.a "${members[@]}"
llvm-ar-22 qcsT libthin.a "${members[@]}"
for library in gnu llvm thin; do
    link program main.o -L. -l$library
    prints 42 ./program
done

link program main.o -Wl,--whole-archive libllvm.a -Wl,--no-whole-archive
prints 'unused 42' ./program

llvm-ar-22 qcs one.a part.o
llvm-ar-22 qcs two.a other/part.o second.o
link program main.o -Wl,--start-group two.a one.a -Wl,--end-group
prints 42 ./program
