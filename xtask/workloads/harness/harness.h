/* The timing harness. It is compiled apart from the kernels, and is the same for both optimizers. */
#ifndef HARNESS_H
#define HARNESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Starts to measure a kernel that writes only to `output`. False if the command line leaves it out. */
bool start_kernel(const char *name, void *output, size_t size);
/* Whether to call the kernel once more. At the end, `output` holds what it held at the start. */
bool call_again(void);
/* Makes `data` seem to change between calls, so that even a kernel without effects is called each time. */
void escape(const void *data);
/* A seeded random number from `low` to `high`. */
int random_between(int low, int high);

typedef uint64_t Routine(const uint32_t *data, size_t count);
/* Measures a routine on random words, which are always the same. */
void measure_routine(const char *name, Routine *routine);

/* Measures a whole suite. `cargo xtask bench` writes this function. */
void measure_all(void);
/* The three parts of the suite of kernels. */
void measure_c(void);
void measure_cpp(void);
void measure_rust(void);

#ifdef __cplusplus
}
#endif

/* A kernel is also externally visible, so it knows nothing of its arguments. */
#define KERNEL __attribute__((noinline))

/* The elements in one pass of a kernel: few enough to stay in the cache, and no multiple of a vector's width. */
enum { LENGTH = 2503, WIDTH = 101, HEIGHT = 25, ORDER = 50 };

#endif
