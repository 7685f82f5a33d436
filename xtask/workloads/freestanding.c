/* Needs no C library, so it compiles for any target. Covers what calling conventions and object formats vary on. */
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define EXPORTED __declspec(dllexport)
#define IMPORTED __declspec(dllimport)
#else
#define EXPORTED __attribute__((visibility("default")))
#define IMPORTED
#endif

typedef float Lanes __attribute__((vector_size(16)));
typedef struct { float x, y, z; } Point;
typedef struct { int64_t cells[9]; } Matrix;
typedef struct __attribute__((packed)) { uint8_t tag; unsigned kind : 3, size : 21; } Header;
typedef union { double real; uint64_t bits; } Number;

IMPORTED extern int report(const char *format, ...);
extern void hook(void) __attribute__((weak));

_Thread_local int depth = 1;
static _Atomic unsigned tickets;
static volatile uint16_t port;
__attribute__((used)) static const char banner[] = "freestanding\n";
const Header headers[] = {{1, 2, 3}, {4, 5, 6}};
const void *const second_header = &headers[1];
const wchar_t *wide = L"wide";

__attribute__((constructor)) static void start(void) {
    if (hook)
        hook();
}

EXPORTED Point scale(Point point, float factor) { return (Point){point.x * factor, point.y * factor, point.z + 1}; }

Matrix transpose(Matrix matrix) {
    Matrix result = {{0}};
    for (int i = 0; i < 9; i++)
        result.cells[i % 3 * 3 + i / 3] = matrix.cells[i];
    return result;
}

long double total(int count, ...) {
    va_list arguments;
    va_start(arguments, count);
    long double sum = 0.1L;
    while (count-- > 0)
        sum += va_arg(arguments, double) * va_arg(arguments, Point).y;
    va_end(arguments);
    return sum;
}

Lanes blend(Lanes a, Lanes b) { return __builtin_shufflevector(a * b, a - b, 0, 5, 2, 7); }

double _Complex rotate(double _Complex z) { return z * z; }

uint64_t high_product(uint64_t a, Number b) { return (uint64_t)((unsigned __int128)a * b.bits >> 64); }

unsigned take_ticket(void) {
    unsigned expected = 7;
    __c11_atomic_compare_exchange_strong(&tickets, &expected, 0, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    __asm__ volatile("" : "+r"(expected) : : "memory");
    port = (uint16_t)expected;
    return tickets++;
}

int interpret(const uint8_t *code, size_t size, Header *header) {
    static const void *const actions[] = {&&push, &&add, &&stop};
    int stack[size + 2], top = 0;
    stack[0] = depth;
    goto *actions[*code++];
push:
    switch (header->kind) {
    case 0: stack[++top] = __builtin_popcount(header->size); break;
    case 1 ... 3: stack[++top] = (signed char)*code; break;
    default: stack[++top] = (int)header->size++;
    }
    goto *actions[*code++];
add:
    if (__builtin_expect(__builtin_add_overflow(stack[0], stack[top], &stack[0]), 0))
        return report("overflow at %d: %f", top, 0.5);
    goto *actions[*code++];
stop:
    return stack[0];
}
