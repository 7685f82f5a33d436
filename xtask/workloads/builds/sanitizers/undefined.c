//== overflow-in-a-loop
int main(void) {
    int product = 1;
    for (int i = 1; i <= HIDE(13); i++) product *= i;
    printf("%d\n", product);
}
//== overflow-of-an-unused-sum
int main(void) {
    int sum = HIDE(INT32_MAX) + 1;
    (void)sum;
}
//== overflow-test-that-overflows
static int would_overflow(int x) { return x + 100 < x; }
int main(void) { return would_overflow(HIDE(INT32_MAX - 1)); }
//== negation
int main(void) { printf("%ld\n", -HIDE(INT64_MIN)); }
//== two-shifts
int main(void) {
    printf("%d\n", 1 << HIDE(32));
    printf("%d\n", HIDE(-1) << 2);
}
//== division-by-zero
int main(void) { return 7 / HIDE(0); }
//== index-in-a-structure
struct { int table[4], after; } holder;
int main(void) {
    int total = 0;
    for (int i = 0; i <= 4; i++) total += holder.table[i];
    return total;
}
//== misaligned
int main(void) { return *(int *)((char *)calloc(16, 1) + HIDE(1)); }
//== null-member
struct pair { int first, second; };
int main(void) { escape(&HIDE((struct pair *)0)->second); }
//== null-argument
int main(void) { escape(memcpy(malloc(1), HIDE((void *)0), HIDE(0))); }
//== pointer-overflow
int main(void) { escape(HIDE((char *)16) - HIDE(32ul)); }
//== bad-bool
int main(void) {
    _Bool flag;
    memset(&flag, HIDE(7), 1);
    if (flag) puts("set");
}
//== float-to-int
int main(void) { printf("%d\n", (int)HIDE(1e20) * 0); }
//== wrong-function-type
static int narrow(int x) { return x; }
int main(void) { return HIDE((long (*)(long))narrow)(0); }
//== unreachable
int main(void) { if (HIDE(1)) __builtin_unreachable(); }
//== object-size
int main(void) {
    char *small = malloc(2);
    escape(small);
    return *(int *)small * HIDE(0);
}
