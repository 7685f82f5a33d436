/* What the generated loops and their harness share. */
typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long i64;
typedef unsigned long u64;
typedef float f32;
typedef double f64;

enum { MAX_ARRAYS = 4, VARIABLE = -1 };

/* Exactly which elements a loop may touch: from `first` to `stride * (count - 1) + last`. */
struct array {
    int size, is_float, stride, first, last;
    /* Whether the count is `m`, and not `n`. */
    int is_short;
    /* If not 0, the index is instead a counter of this many bits that passes from one end of its type to the other. */
    int wraps_at, wraps_signed;
};

enum overlap { APART, SAME_TYPE, ANY_BYTES };

/* `m` is at most `n`, `step` is the VARIABLE stride, and `p` is small. */
typedef u64 function(void *a, void *b, void *c, void *d, i64 n, i64 m, i64 step, u32 p, u64 q);

struct loop {
    u64 seed;
    function *run;
    /* If not null, says whether these arguments would give a callee `restrict` pointers that overlap. */
    function *breaks_restrict;
    /* The only `n` that it takes, or VARIABLE. */
    int count;
    enum overlap overlap;
    int array_count;
    struct array arrays[MAX_ARRAYS];
};

/* Ends with one that has no function. */
extern const struct loop loops[];

/* The same for every NaN, since LLVM does not say which one an operation gives. */
u64 float_bits(f64 value);

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define OVERLAP(one, one_size, other, other_size) ((one) < (other) + (other_size) && (other) < (one) + (one_size))

/* It never fails, and everything is freed when the case returns. */
void *malloc(u64 size);

typedef void *jmp_buf[22];
__attribute__((returns_twice)) int setjmp(jmp_buf target);
_Noreturn void longjmp(jmp_buf target, int value);
void longjmp_if(jmp_buf target, int condition);

/* Clang has no __builtin_setjmp for AArch64. */
#ifdef __x86_64__
#define BUILTIN_SETJMP __builtin_setjmp
void builtin_longjmp_if(jmp_buf target, int condition);
#else
#define BUILTIN_SETJMP setjmp
#define builtin_longjmp_if longjmp_if
#endif
