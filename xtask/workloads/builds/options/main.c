#include <stdio.h>

static int triple(int x) { return x * 3; }

int sum(int *values, int count) {
    int total = 0;
    for (int i = 0; i < count; i++) total += triple(values[i]);
    return total;
}

int main(int argc, char **argv) {
    int values[9] = {1, 2, argc};
    printf("%d\n", sum(values, 9));
}
