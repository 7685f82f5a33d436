// What every program in this folder may use. Each follows a line `//== name`, and has one bug unless its name starts
// with `clean`.
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NOINLINE __attribute__((noinline))

// The optimizer does not know the result.
#define HIDE(value) ({ __typeof__(value) volatile hidden = (value); hidden; })

// It must assume that the memory is read and written.
static inline void escape(const void *pointer) { __asm__ volatile("" : : "r"(pointer) : "memory"); }

// Runs the two functions on two threads, one after the other, but with no ordering that a sanitizer can see.
static int first_is_done;
static void (*first_work)(void);
static void *run_first(void *unused) {
    first_work();
    __atomic_store_n(&first_is_done, 1, __ATOMIC_RELAXED);
    return unused;
}
static inline void race(void (*first)(void), void (*second)(void)) {
    pthread_t thread;
    first_work = first;
    pthread_create(&thread, 0, run_first, 0);
    while (!__atomic_load_n(&first_is_done, __ATOMIC_RELAXED)) sched_yield();
    second();
    pthread_join(thread, 0);
}
