#include "shared.h"

extern "C" {
// counts namesake: 7 | 2 5
static int namesake(int n) {
    if (n < 2) return 1;
    return 0;
}

// counts shared: 19 | 5 14
// counts elsewhere: 1 | 7 1
int elsewhere() {
    int sum = 0;
    for (int n = 0; n < 7; n++) sum += namesake(n) + shared(n);
    return sum;
}
}
