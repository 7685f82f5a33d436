// Two modules of one program, with everything that makes an edge profile hard to get right. Both are compiled from
// standard input, so even their source file names are equal.
//
// Each `counts` line gives a function's entry count, and then the weights of each branch that ran, in order.

// Each module has a copy, of which the linker keeps one.
extern "C" inline int shared(int n) {
    if (n % 4 == 0) return 1;
    return 0;
}

extern "C" int elsewhere();
