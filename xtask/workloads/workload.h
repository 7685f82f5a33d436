/* What the C and C++ workloads share: seeded randomness, a checksum and compressible test data. */
#ifndef WORKLOAD_H
#define WORKLOAD_H

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition, __LINE__))

static uint64_t random_state = 0x2545f4914f6cdd1d;
static uint64_t checksum = 0xcbf29ce484222325;

static inline void fail(const char *what, int line) {
    fprintf(stderr, "line %d: %s\n", line, what);
    exit(1);
}

static inline uint32_t random_below(uint32_t limit) {
    random_state = random_state * 6364136223846793005u + 1442695040888963407u;
    return (uint32_t)(((random_state >> 32) * limit) >> 32);
}

static inline void mix(uint64_t value) {
    checksum = (checksum ^ value) * 0x100000001b3;
    checksum ^= checksum >> 29;
}

static inline void mix_bytes(const void *data, size_t size) {
    const unsigned char *bytes = (const unsigned char *)data;
    mix(size);
    for (size_t i = 0; i < size; i++)
        mix(bytes[i]);
}

/* Prints the checksum so far, so that a wrong result points at the phase that produced it. */
static inline void report(const char *phase) {
    printf("%s %016llx\n", phase, (unsigned long long)checksum);
}

/* Returns bytes that mix words, runs, noise and distant repeats, as real files do. */
static inline unsigned char *sample_data(size_t size) {
    static const char *const words[] = {"the ",  "block ", "value ", "of ",   "return ", "branch ",
                                        "loop ", "and ",   "store ", "phi, ", "call.\n", "module "};
    unsigned char *data = (unsigned char *)malloc(size + 64);
    REQUIRE(data);
    for (size_t at = 0, length; at < size; at += length) {
        uint32_t kind = random_below(100);
        length = 1 + random_below(40);
        if (kind < 2) {
            memset(data + at, (int)random_below(256), length);
        } else if (kind < 6) {
            for (size_t i = 0; i < length; i++)
                data[at + i] = (unsigned char)random_below(1 + random_below(256));
        } else if (kind < 20 && at > 64) {
            memcpy(data + at, data + random_below((uint32_t)(at - 64)), length);
        } else {
            const char *word = words[random_below(sizeof words / sizeof *words)];
            length = strlen(word);
            memcpy(data + at, word, length);
        }
    }
    return data;
}

#endif
