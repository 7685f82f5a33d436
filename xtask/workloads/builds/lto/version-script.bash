# A version script hides symbols from the optimizer's roots, and .symver keeps two versions of one name.
compile versions.c 'int helper(int);
    int old_answer(void) { return helper(1); }
    int new_answer(void) { return helper(21); }
    int plain(void) { return 0; }
    __asm__(".symver old_answer, answer@ONE");
    __asm__(".symver new_answer, answer@@TWO");' -fPIC
compile helper.c 'int helper(int x) { return 2 * x; } int internal(void) { return 3; }' -fPIC
echo 'ONE { global: answer; plain; local: *; }; TWO { global: answer; } ONE;' >versions.map
link library.so -shared -Wl,--version-script=versions.map versions.o helper.o
for symbol in answer@ONE answer@@TWO plain@@ONE; do
    has " T $symbol\$" nm --dynamic library.so
done
lacks ' internal$' nm library.so

compile main.c "$PRINTF"' int answer(void), first_answer(void); __asm__(".symver first_answer, answer@ONE");
    int main(void) { printf("%d %d", first_answer(), answer()); }'
link program main.o ./library.so
prints '2 42' ./program
