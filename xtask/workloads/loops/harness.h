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
