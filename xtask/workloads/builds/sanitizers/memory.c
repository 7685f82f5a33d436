//== branch-on-the-heap
int main(void) {
    int *p = malloc(sizeof *p);
    escape(&p);
    if (*p) puts("set");
}
//== branch-on-the-stack
NOINLINE void maybe_set(int *p) { if (HIDE(0)) *p = 1; }
int main(void) {
    int value;
    maybe_set(&value);
    if (value) puts("set");
}
//== one-element-left-out
int main(void) {
    int table[16];
    for (int i = 0; i < HIDE(15); i++) table[i] = i;
    if (table[HIDE(15)] > 3) puts("large");
}
//== argument
NOINLINE void show(int value) { printf("%d\n", value); }
int main(void) { show(*HIDE((int *)malloc(4))); }
//== result
NOINLINE int get(int *p) { return *p; }
int main(void) { printf("%d\n", get(HIDE((int *)malloc(4)))); }
//== field-of-a-copy
struct pair { int set, unset; };
NOINLINE void init(struct pair *it) { it->set = 1; }
int main(void) {
    struct pair first, second;
    init(&first);
    second = first;
    escape(&second);
    if (second.unset) puts("set");
}
//== half-of-a-word
union word { uint16_t halves[2]; uint32_t whole; };
int main(void) {
    union word word;
    word.halves[0] = 0;
    word.halves[1] = *HIDE((uint16_t *)malloc(2));
    if (word.whole) puts("set");
}
//== sum-of-a-vector-loop
NOINLINE void report(const int *p, int n) {
    int total = 0;
    for (int i = 0; i < n; i++) total += p[i];
    if (total > 9) puts("large");
}
int main(void) { report(memset(malloc(256), 0, 200), HIDE(64)); }
//== bound-of-a-loop
int main(void) {
    unsigned char n = *HIDE((unsigned char *)malloc(1));
    for (int i = 0; i < n; i++) putchar('.');
}
//== switch
int main(void) {
    switch (*HIDE((int *)malloc(4))) {
    case 1: puts("one"); break;
    case 5: putchar('5'); break;
    case 9: fflush(stdout);
    }
}
//== second-of-two-conditions
NOINLINE void test(int known, const int *p) {
    int unknown = *p;
    if (known > 0 && unknown > 0) puts("both");
}
int main(void) { test(HIDE(1), malloc(4)); }
//== chain-of-comparisons
NOINLINE void test(const char *p) {
    if (*p == ' ' || *p == '\t' || *p == '\n' || *p == ';') puts("space");
}
int main(void) { test(malloc(1)); }
//== index
int table[256];
int main(void) { printf("%d\n", table[*HIDE((unsigned char *)malloc(1))]); }
//== length-of-a-string
int main(void) { return strlen(HIDE((char *)malloc(8))) > 3; }
//== stale-in-the-next-iteration
NOINLINE void set_first(int *p, int i) { if (i == 0) *p = 1; }
int main(void) {
    for (int i = 0; i < HIDE(2); i++) {
        int value;
        set_first(&value, i);
        if (value) puts("set");
    }
}
//== clean-untested-values
NOINLINE void test(int is_set, const int *p) {
    int value = *p;
    for (int i = 0; i < HIDE(3); i++) if (is_set && value) puts("set");
    if (!is_set || value == 1 || value == 4 || value == 9) puts("fine");
}
int main(void) { test(HIDE(0), malloc(4)); }
//== clean-unused-choice
NOINLINE void choose(const int *flag, int is_wanted, int *out) {
    int choice = *flag > 0 & is_wanted ? 3 : 4;
    if (choice == 3) puts("three");
    *out = choice;
}
int main(void) { choose(malloc(4), HIDE(0), malloc(4)); }
//== clean-padding
struct padded { char small; long large; };
NOINLINE struct padded make(char small) { return (struct padded){small, 2}; }
int main(void) {
    struct padded *p = malloc(2 * sizeof *p);
    p[0] = make(HIDE(1));
    p[1] = p[0];
    escape(p);
    return p[1].small + p[1].large != 3;
}
//== bound-of-an-unguarded-loop
int table[300];
int main(void) {
    unsigned n = *HIDE((unsigned char *)malloc(1)) % 4 * 32 + 32, i = 0;
    do table[i] = i; while (++i != n);
}
//== structure-in-a-register
struct pair { int set, unset; };
NOINLINE struct pair make(const int *p) { return (struct pair){1, *p}; }
int main(void) { if (make(malloc(4)).unset) puts("set"); }
//== step-of-a-sum
int main(void) {
    int step = *HIDE((int *)malloc(4)), total = 0;
    for (int i = 0; i < 1000; i++) total += step;
    printf("%d\n", total);
}
