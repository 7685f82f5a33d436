#include "step.h"

int next(int x) {
    int unused;
    return x + STEP;
}
