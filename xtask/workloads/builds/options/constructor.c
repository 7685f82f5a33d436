// LLVM evaluates the constructor and removes the call. An optimizer that keeps the call must also keep its warning.
void too_big(void) __attribute__((warning("too big")));

static int table[3];

__attribute__((constructor)) static void initialize(void) { table[1] = 5; }

void check(void) {
    if (table[1] != 5) too_big();
}
