// Each function has something that an option forbids the optimizer to do.
#include <stddef.h>

int printf(const char *, ...);
void use(void *);

void copy(char *restrict to, const char *restrict from, size_t count) {
    for (size_t i = 0; i < count; i++) to[i] = from[i];
}

void greet(void) { printf("hello\n"); }

void four(char *text) {
    for (int i = 0; i < 4; i++) use(text + i);
}

void frame(void) {
    char buffer[5000];
    use(buffer);
}

int one(void) { return 1; }
int two(void) { return one() + 1; }
