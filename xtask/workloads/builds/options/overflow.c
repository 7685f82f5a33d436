// Fills as many bytes as the second argument says, of the 8 that are left in the buffer that the first one chooses.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static volatile int eight = 8;

int main(int argc, char **argv) {
    char fixed[8], other[9], variable[eight + 2];
    char *heap = calloc(eight, 2) + eight;
    size_t count = atoi(argv[2]);
    switch (argv[1][0]) {
    case 'f': return puts(memset(fixed, 0, count)) < 0;
    case 'e': return puts(memset(eight ? fixed : other + 1, 0, count)) < 0;
    case 'v': return puts(memset(variable + 2, 0, count)) < 0;
    case 'h': return puts(memset(heap, 0, count)) < 0;
    }
}
