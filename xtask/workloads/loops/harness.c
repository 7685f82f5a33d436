/* Runs each generated loop on many inputs, and prints a checksum of all that it returns and leaves in memory.
   It needs no C library, so that it links for any processor. */
#include "harness.h"

enum {
    MAX_COUNT = 300,
    /* Each array has an arena of this size, with nothing mapped on either side. */
    ARENA = 1 << 16,
    /* How far beyond an array a stray store is noticed. */
    MARGIN = 128,
    /* Arrays are overlapped at every distance up to this, in elements and perhaps in bytes. */
    NEAR = 33,
    /* How many elements a wrapping counter can reach at either end of its type. */
    WINDOW = 320,
    POOL = 1 << 15,
    MOODS = 4,
};

#ifdef __x86_64__
enum { WRITE = 1, MMAP = 9, EXIT = 60 };

static long system_call(long number, long a, long b, long c, long d, long e) {
    register long r10 __asm__("r10") = d, r8 __asm__("r8") = e, r9 __asm__("r9") = 0;
    __asm__ volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9) : "rcx", "r11", "memory");
    return number;
}
#define ENTRY __attribute__((force_align_arg_pointer))
#else
enum { WRITE = 64, MMAP = 222, EXIT = 93 };

static long system_call(long number, long a, long b, long c, long d, long e) {
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b, x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d, x4 __asm__("x4") = e, x5 __asm__("x5") = 0;
    __asm__ volatile("svc 0" : "+r"(x0) : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5) : "memory");
    return x0;
}
#define ENTRY
#endif

/* What the optimizer or the code generator may call. */

void *memset(void *to, int byte, u64 size) {
    for (u64 i = 0; i < size; i++)
        ((u8 *)to)[i] = byte;
    return to;
}

void *memmove(void *to, const void *from, u64 size) {
    for (u64 i = 0; i < size; i++) {
        u64 place = to < from ? i : size - 1 - i;
        ((u8 *)to)[place] = ((const u8 *)from)[place];
    }
    return to;
}

void *memcpy(void *to, const void *from, u64 size) {
    if (to != from && (u64)to < (u64)from + size && (u64)from < (u64)to + size)
        __builtin_trap();
    return memmove(to, from, size);
}

u64 strlen(const char *text) {
    u64 length = 0;
    while (text[length]) length++;
    return length;
}

f64 fmax(f64 a, f64 b) { return a > b || b != b ? a : b; }
f64 fmin(f64 a, f64 b) { return a < b || b != b ? a : b; }
f32 fmaxf(f32 a, f32 b) { return fmax(a, b); }
f32 fminf(f32 a, f32 b) { return fmin(a, b); }

u64 float_bits(f64 value) {
    union { f64 value; u64 bits; } both = {value};
    return value == value ? both.bits : 1;
}

/* What the cases call. */

static _Alignas(16) u8 heap[1 << 12];
static u64 heap_used;

void *malloc(u64 size) {
    void *start = heap + heap_used;
    heap_used += (size + 15) & -16;
    if (heap_used > sizeof heap)
        __builtin_trap();
    return start;
}

/* These save and restore the stack pointer, the return address and the registers that a callee must preserve. */
#ifdef __x86_64__
__attribute__((naked)) int setjmp(jmp_buf target) {
    __asm__("mov %rbx, (%rdi); mov %rbp, 8(%rdi); mov %r12, 16(%rdi); mov %r13, 24(%rdi); mov %r14, 32(%rdi);"
            "mov %r15, 40(%rdi); pop %rdx; mov %rsp, 48(%rdi); mov %rdx, 56(%rdi); push %rdx; xor %eax, %eax; ret");
}

__attribute__((naked)) void longjmp(jmp_buf target, int value) {
    __asm__("mov (%rdi), %rbx; mov 8(%rdi), %rbp; mov 16(%rdi), %r12; mov 24(%rdi), %r13; mov 32(%rdi), %r14;"
            "mov 40(%rdi), %r15; mov 48(%rdi), %rsp; mov %esi, %eax; jmp *56(%rdi)");
}

void builtin_longjmp_if(jmp_buf target, int condition) {
    if (condition)
        __builtin_longjmp(target, 1);
}
#else
#define PRESERVED(op) \
    op " x19, x20, [x0]\n" op " x21, x22, [x0, 16]\n" op " x23, x24, [x0, 32]\n" op " x25, x26, [x0, 48]\n" \
    op " x27, x28, [x0, 64]\n" op " x29, x30, [x0, 80]\n" op " d8, d9, [x0, 96]\n" op " d10, d11, [x0, 112]\n" \
    op " d12, d13, [x0, 128]\n" op " d14, d15, [x0, 144]\n"

__attribute__((naked)) int setjmp(jmp_buf target) {
    __asm__(PRESERVED("stp") "mov x2, sp\n str x2, [x0, 160]\n mov w0, 0\n ret");
}

__attribute__((naked)) void longjmp(jmp_buf target, int value) {
    __asm__(PRESERVED("ldp") "ldr x2, [x0, 160]\n mov sp, x2\n mov w0, w1\n ret");
}
#endif

void longjmp_if(jmp_buf target, int condition) {
    if (condition)
        longjmp(target, 1);
}

static u64 state, checksum;

static u64 mixed(u64 value) {
    value *= 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static u64 random_bits(void) { return mixed(mixed(++state)); }
static i64 below(u64 limit) { return random_bits() % limit; }
static void absorb(u64 value) { checksum = mixed(checksum + value + 1); }

/* Data. In each mood, other things are common: equal values, zeros of both signs, extremes, NaN. */

static _Alignas(8) u8 pools[MOODS][6][POOL];

static int kind_of(const struct array *array) { return __builtin_ctz(array->size) + 2 * array->is_float; }

static u64 random_integer(int mood, int bits) {
    switch (mood) {
    case 0: return below(4);
    case 1: return below(201) - 100;
    case 2: return (below(2) ? 1ul << (bits - 1) : 0) + below(5) - 2;
    default: return random_bits();
    }
}

static f64 random_float(int mood) {
    static const f64 odd[] = {0.0, -0.0, __builtin_inf(), -__builtin_inf(), __builtin_nan(""), 1e-40, 3e38, -1e-310};
    switch (mood) {
    case 0: return below(4) ? odd[below(2)] : -1;
    case 1: return below(201) - 100;
    case 2: return below(8) ? (below(2001) - 1000) / 7.0 : odd[below(8)];
    default: return (i32)random_bits() / 65537.0;
    }
}

static void fill_pools(void) {
    for (int mood = 0; mood < MOODS; mood++)
        for (int i = 0; i < POOL; i++) {
            pools[mood][0][i] = random_integer(mood, 8);
            if (i % 2 == 0)
                ((u16 *)pools[mood][1])[i / 2] = random_integer(mood, 16);
            if (i % 4 == 0) {
                ((u32 *)pools[mood][2])[i / 4] = random_integer(mood, 32);
                ((f32 *)pools[mood][4])[i / 4] = random_float(mood);
            }
            if (i % 8 == 0) {
                ((u64 *)pools[mood][3])[i / 8] = random_integer(mood, 64);
                ((f64 *)pools[mood][5])[i / 8] = random_float(mood);
            }
        }
}

/* Memory */

typedef u64 __attribute__((aligned(1))) word;

static u8 *arena_end(int index) { return (u8 *)((index + 2ul) << 36); }

static void map(u8 *start, u64 size) {
    enum { READ_WRITE = 3, PRIVATE_ANONYMOUS = 0x22 };
    if (system_call(MMAP, (long)start, size, READ_WRITE, PRIVATE_ANONYMOUS, -1) != (long)start)
        system_call(EXIT, 2, 0, 0, 0, 0);
}

/* An array with a wrapping index ends with its arena, and so may begin far below, where it gets a few pages more. */
static void map_arenas(void) {
    for (int index = 0; index < MAX_ARRAYS; index++) {
        map(arena_end(index) - ARENA, ARENA);
        for (u64 size = 1; size <= 8; size *= 2) {
            if (size << 16 > ARENA)
                map(arena_end(index) - (size << 16), 8 * 1024);
            map(arena_end(index) - (size << 32), 8 * 1024);
        }
    }
}

struct span {
    u8 *start, *end;
    const struct array *array;
};

static void fill(struct span span) {
    const u8 *from = pools[below(MOODS)][kind_of(span.array)] + 8 * below(1024);
    u8 *to = span.start;
    for (; to + 8 <= span.end; to += 8, from += 8)
        *(word *)to = *(const word *)from;
    memmove(to, from, span.end - to);
}

static void absorb_span(struct span span) {
    u8 *at = span.start;
    for (; span.array->is_float && at < span.end; at += span.array->size)
        absorb(float_bits(span.array->size == 4 ? *(f32 *)at : *(f64 *)at));
    for (; at + 8 <= span.end; at += 8)
        absorb(*(word *)at);
    for (; at < span.end; at++)
        absorb(*at);
}

/* Runs */

enum placement { AT_END, AT_START, BY_ELEMENTS, BY_BYTES, TAIL_TO_HEAD };

static int may_overlap(const struct loop *loop, int one, int other) {
    const struct array *a = &loop->arrays[one], *b = &loop->arrays[other];
    int agree = loop->overlap == ANY_BYTES || (loop->overlap == SAME_TYPE && kind_of(a) == kind_of(b));
    return one != other && agree && !a->wraps_at && !b->wraps_at;
}

/* For a placement that overlaps, `guest` lies at `distance` from `host`. */
static void run(const struct loop *loop, i64 n, enum placement placement, int host, int guest, i64 distance) {
    n = loop->count == VARIABLE ? n : loop->count;
    i64 m = below(2) ? below(n + 1) : n - below(n < 3 ? n + 1 : 3), step = below(3) ? 1 : below(4);
    i64 lengths[MAX_ARRAYS];
    for (int index = 0; index < loop->array_count; index++) {
        const struct array *array = &loop->arrays[index];
        i64 count = array->is_short ? m : n, stride = array->stride == VARIABLE ? step : array->stride;
        lengths[index] = count ? (stride * (count - 1) + array->last - array->first + 1) * array->size : 0;
    }

    u8 *pointers[MAX_ARRAYS] = {0};
    struct span spans[2 * MAX_ARRAYS], *next = spans;
    for (int index = 0; index < loop->array_count; index++) {
        const struct array *array = &loop->arrays[index];
        int is_guest = placement >= BY_ELEMENTS && index == guest;
        u8 *end = arena_end(is_guest ? host : index), *begin = end - ARENA, *start = begin + ARENA / 2;
        if (array->wraps_at) {
            u64 length = (u64)array->size << array->wraps_at, window = array->size * (array->wraps_at > 8 ? WINDOW : 128);
            pointers[index] = end - (array->wraps_signed ? length / 2 : length);
            *next++ = (struct span){end - length, end - length + window, array};
            *next++ = (struct span){end - window, end, array};
            continue;
        }
        if (placement <= AT_START)
            start = placement == AT_START ? begin : end - lengths[index];
        else if (is_guest)
            start += distance * (placement == BY_BYTES ? 1 : array->size) + (placement == TAIL_TO_HEAD) * lengths[host];
        pointers[index] = start - array->first * array->size;
        u8 *low = start - MARGIN, *high = start + lengths[index] + MARGIN;
        *next++ = (struct span){low < begin ? begin : low, high > end ? end : high, array};
    }

    if (loop->breaks_restrict && loop->breaks_restrict(pointers[0], pointers[1], pointers[2], pointers[3], n, m, step, 0, 0))
        return;
    heap_used = 0;
    for (struct span *span = spans; span < next; span++)
        fill(*span);
    u32 p = below(2) ? below(8) : below(200);
    absorb(loop->run(pointers[0], pointers[1], pointers[2], pointers[3], n, m, step, p, random_integer(below(MOODS), 64)));
    for (struct span *span = spans; span < next; span++)
        absorb_span(*span);
}

static void run_overlapped(const struct loop *loop, enum placement placement, i64 distance) {
    for (int tries = 0; tries < 8; tries++) {
        int host = below(loop->array_count), guest = below(loop->array_count);
        if (may_overlap(loop, host, guest))
            return run(loop, below(4) ? 16 + below(60) : below(MAX_COUNT + 1), placement, host, guest, distance);
    }
}

static void run_all_ways(const struct loop *loop) {
    static const int round_counts[] = {24, 32, 48, 64, 128, 160, 256};
    for (int n = 0; n <= 18; n++)
        run(loop, n, below(4) ? AT_END : AT_START, 0, 0, 0);
    for (u64 i = 0; i < sizeof round_counts / sizeof *round_counts; i++) {
        for (int n = round_counts[i] - 1; n <= round_counts[i] + 1; n++)
            run(loop, n, AT_END, 0, 0, 0);
        run(loop, round_counts[i], AT_START, 0, 0, 0);
        run(loop, below(MAX_COUNT + 1), below(2), 0, 0, 0);
    }
    for (int distance = -NEAR; distance <= NEAR; distance++) {
        run_overlapped(loop, BY_ELEMENTS, distance);
        if (loop->overlap == ANY_BYTES)
            run_overlapped(loop, BY_BYTES, distance);
    }
    for (int i = 0; i < 8; i++) {
        run_overlapped(loop, BY_ELEMENTS, below(281) - 140);
        run_overlapped(loop, TAIL_TO_HEAD, below(4) - 3);
    }
}

ENTRY void _start(void) {
    map_arenas();
    fill_pools();
    for (const struct loop *loop = loops; loop->run; loop++) {
        state = mixed(loop->seed);
        checksum = 0;
        run_all_ways(loop);
        char line[17];
        for (int digit = 0; digit < 16; digit++)
            line[digit] = "0123456789abcdef"[checksum >> 4 * digit & 15];
        line[16] = '\n';
        system_call(WRITE, 1, (long)line, sizeof line, 0, 0);
    }
    system_call(EXIT, 0, 0, 0, 0, 0);
}
