//== heap-read
int main(void) {
    int *p = calloc(4, sizeof *p);
    escape(p);
    return p[HIDE(4)];
}
//== heap-underflow
int main(void) {
    char *p = malloc(16);
    p[HIDE(-1)] = 1;
    escape(p);
}
//== heap-that-never-escapes
int main(void) {
    int *p = malloc(8 * sizeof *p);
    for (int i = 0; i < 8; i++) p[i] = i * HIDE(3);
    int found = p[HIDE(8)];
    free(p);
    return found;
}
//== summing-one-too-many
NOINLINE int sum(const int *p, int n) {
    int total = 0;
    for (int i = 0; i <= n; i++) total += p[i];
    return total;
}
int main(void) { return sum(calloc(100, sizeof(int)), HIDE(100)); }
//== vector-store-past-the-end
NOINLINE void scale(float *p, int n) {
    for (int i = 0; i < n; i++) p[i] = i * 0.5f;
}
int main(void) { scale(malloc(60 * sizeof(float)), HIDE(64)); }
//== filling-loop
NOINLINE void clear(long *p, int n) {
    for (int i = 0; i < n; i++) p[i] = 0;
}
int main(void) { clear(HIDE(malloc(10 * sizeof(long))), HIDE(11)); }
//== search-without-an-end
NOINLINE int length(const char *text) {
    int n = 0;
    while (text[n] != ';') n++;
    return n;
}
int main(void) { return length(memset(malloc(24), 'a', 24)); }
//== bytes-of-a-word
NOINLINE uint32_t word(const uint8_t *p) { return p[0] | p[1] << 8 | p[2] << 16 | (uint32_t)p[3] << 24; }
int main(void) { return word((uint8_t *)calloc(8, 1) + HIDE(5)); }
//== use-after-free
int main(void) {
    int *p = malloc(sizeof *p);
    *p = 1;
    escape(p);
    free(p);
    return *p;
}
//== write-after-free
int main(void) {
    int *p = malloc(sizeof *p);
    escape(p);
    free(p);
    *p = 1;
    escape(p);
}
//== freeing-a-list
struct node { struct node *next; };
NOINLINE void release(struct node *node) {
    for (; node; node = node->next) free(node);
}
int main(void) { release(calloc(1, sizeof(struct node))); }
//== use-after-realloc
int main(void) {
    char *old = calloc(8, 1);
    escape(old);
    escape(realloc(old, 4096));
    return old[1];
}
//== double-free
int main(void) {
    void *p = malloc(8);
    escape(p);
    free(p);
    free(p);
}
//== freeing-the-middle
int main(void) { free(HIDE((char *)malloc(32) + 8)); }
//== leak
NOINLINE void lose(void) {
    for (int i = 0; i < HIDE(9); i++) escape(malloc(24));
}
int main(void) { lose(); }
//== stack-read
int main(void) {
    int table[6];
    for (int i = 0; i < 6; i++) table[i] = HIDE(i);
    return table[HIDE(6)];
}
//== stack-of-an-inlined-function
static int pick(int index) {
    short table[3] = {HIDE(1), 2, 3};
    return table[index];
}
int main(void) { return pick(1) + pick(HIDE(3)); }
//== variable-length-array
int main(void) {
    int n = HIDE(5);
    char buffer[n];
    escape(buffer);
    buffer[n] = 0;
    escape(buffer);
}
//== use-after-scope
int main(void) {
    int *p;
    {
        int inner = 1;
        escape(p = &inner);
    }
    return *HIDE(p);
}
//== use-after-iteration
int *last;
int main(void) {
    for (int i = 0; i < HIDE(3); i++) {
        int each[2] = {i, i};
        escape(last = each);
    }
    return *last;
}
//== use-after-empty-scope
int main(void) {
    int *volatile p;
    {
        int inner;
        p = &inner;
    }
    return *p;
}
//== use-after-return
NOINLINE int *local(void) {
    int value = 1;
    return HIDE(&value);
}
int main(void) { return *local(); }
//== global-write
int counts[10];
int main(void) { counts[HIDE(10)]++; }
//== constant-table
static const short squares[] = {0, 1, 4, 9, 16};
int main(void) { return squares[HIDE(5)]; }
//== table-that-is-never-written
static int zeros[7];
int main(void) {
    if (HIDE(0)) zeros[1] = 1;
    return zeros[HIDE(7)];
}
//== string-literal
int main(void) { return "text"[HIDE(6)]; }
//== strcpy
int main(void) {
    char name[8];
    strcpy(name, HIDE((const char *)"far too long"));
    puts(name);
}
//== short-memcmp
int main(void) { return memcmp(HIDE(calloc(2, 1)), "abc", 3) < 0; }
//== short-strcmp
int main(void) { return strcmp(HIDE((char *)memset(malloc(1), 'a', 1)), "ab") == 0; }
//== overlapping-memcpy
int main(void) {
    char text[64] = "overlap";
    memcpy(text, text + 3, HIDE(20));
    puts(text);
}
//== copying-a-structure
struct triple { long a, b, c; } copy;
int main(void) { copy = *HIDE((struct triple *)calloc(2, sizeof(long))); }
//== caller-without-checks
static int get(int *p) { return p[2]; }
__attribute__((no_sanitize("address"))) int main(void) { return get(HIDE((int *)calloc(2, sizeof(int)))); }
//== caller-without-instrumentation
static int get(int *p) { return p[2]; }
__attribute__((disable_sanitizer_instrumentation)) int main(void) { return get(HIDE((int *)calloc(2, sizeof(int)))); }
//== clean-callee-without-checks
__attribute__((no_sanitize("address"))) static int peek(char *p) { return p[9]; }
int main(void) {
    char *p = HIDE((char *)calloc(9, 1));
    printf("%d\n", peek(p) * HIDE(0));
    free(p);
}
//== clean-guarded-loads
#include <sanitizer/asan_interface.h>
int pool[64];
NOINLINE int sum(const char *is_live) {
    int total = 0;
    for (int i = 0; i < 64; i++) if (is_live[i]) total += pool[i];
    return total + (is_live[40] ? pool[40] : 0);
}
int main(void) {
    char is_live[64] = {1, 1, 1};
    ASAN_POISON_MEMORY_REGION(pool + 16, 48 * sizeof(int));
    return sum(is_live);
}
