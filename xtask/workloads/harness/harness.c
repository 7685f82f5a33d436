/* Prints `NAME CHECKSUM NANOSECONDS` for each kernel whose name contains an argument, or for all. */
#include "harness.h"

#include <math.h>
#include <time.h>

#include "../workload.h"

/* A run is long beside a reading of the clock, and short beside the time between interrupts. */
enum { RUN_NANOSECONDS = 80000, RUNS = 6 };
/* The words of a routine's input: too many for the branch predictor to learn, and no multiple of a vector's width. */
enum { ROUTINE_WORDS = 10007 };

static char **wanted;

static struct {
    const char *name;
    void *output, *initial;
    size_t size;
    long calls_per_run, calls_left;
    int runs;
    bool checked;
    double run_began, best;
} kernel;

static double now(void) {
    struct timespec time;
    REQUIRE(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0);
    return time.tv_sec * 1e9 + time.tv_nsec;
}

static bool is_wanted(const char *name) {
    for (char **word = wanted; *word; word++)
        if (strstr(name, *word))
            return true;
    return !*wanted;
}

static bool begin_run(void) {
    kernel.calls_left = kernel.calls_per_run;
    kernel.run_began = now();
    return true;
}

bool start_kernel(const char *name, void *output, size_t size) {
    if (!is_wanted(name))
        return false;
    kernel = (__typeof__(kernel)){name, output, malloc(size), size, .calls_per_run = 1, .best = INFINITY};
    REQUIRE(kernel.initial);
    memcpy(kernel.initial, output, size);
    return begin_run();
}

__attribute__((noinline)) static bool end_run(void) {
    double elapsed = now() - kernel.run_began;
    if (!kernel.checked) {
        REQUIRE(memcmp(kernel.output, kernel.initial, kernel.size) != 0);
        checksum = 0;
        mix_bytes(kernel.output, kernel.size);
        kernel.checked = true;
    }
    memcpy(kernel.output, kernel.initial, kernel.size);
    if (elapsed < RUN_NANOSECONDS) {
        kernel.calls_per_run *= 2;
        return begin_run();
    }
    kernel.best = fmin(kernel.best, elapsed / kernel.calls_per_run);
    if (++kernel.runs < RUNS)
        return begin_run();
    printf("%s %016llx %.2f\n", kernel.name, (unsigned long long)checksum, kernel.best);
    free(kernel.initial);
    return false;
}

bool call_again(void) {
    return --kernel.calls_left > 0 || end_run();
}

void escape(const void *data) {}

int random_between(int low, int high) {
    return low + (int)random_below((uint32_t)(high - low + 1));
}

void measure_routine(const char *name, Routine *routine) {
    static uint32_t data[ROUTINE_WORDS];
    if (!data[0])
        for (size_t i = 0; i < ROUTINE_WORDS; i++)
            data[i] = random_below(UINT32_MAX);
    struct {
        uint64_t result, was_called;
    } output = {0, false};
    for (bool go = start_kernel(name, &output, sizeof output); go; go = call_again()) {
        output.result = routine(data, ROUTINE_WORDS);
        output.was_called = true;
    }
}

int main(int count, char **arguments) {
    wanted = arguments + 1;
    measure_all();
}
