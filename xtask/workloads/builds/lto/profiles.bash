# Slow. Both kinds of instrumentation count the calls of a function in another file, and the profile applies without a warning.
echo "$PRINTF"' int step(int); int main(void) { int x = 0; for (int i = 0; i < 42; i++) x = step(x); printf("%d", x); }' >main.c
echo 'volatile int one = 1; int step(int x) { return x + one; }' >step.c
for kind in profile profile-instr; do
    planish-cc -O2 -flto -f$kind-generate -c main.c step.c
    link program -f$kind-generate main.o step.o
    LLVM_PROFILE_FILE=$kind.profraw prints 42 ./program
    llvm-profdata-22 merge $kind.profraw -o $kind.profdata
    has '(Block counts: \[|Function count: )42' llvm-profdata-22 show --counts --function=step $kind.profdata

    planish-cc -O2 -flto -f$kind-use=$kind.profdata -Wprofile-instr-unprofiled -c main.c step.c
    link program -f$kind-use=$kind.profdata main.o step.o
    prints 42 ./program
done
