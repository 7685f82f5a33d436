// What the random programs call, and the `main` that calls them. It is compiled apart, out of the optimizer's sight.

using u64 = unsigned long long;

struct Call {
    void (*entry)(u64, u64, u64);
    u64 inputs[3];
};

static u64 checksum;

extern "C" {
extern const Call hunt_calls[];
int printf(const char *, ...);

void hunt_observe(u64 value) {
    checksum = ((checksum << 5 | checksum >> 59) ^ value) * 0x9e3779b97f4a7c15 + 1;
}

void hunt_digest(const unsigned char *bytes, u64 count) {
    while (count--)
        hunt_observe(*bytes++);
}

void hunt_throw_if(bool condition) {
    if (condition)
        throw 0;
}
}

int main() {
    for (const Call *call = hunt_calls; call->entry; call++) {
        checksum = 0;
        try {
            call->entry(call->inputs[0], call->inputs[1], call->inputs[2]);
        } catch (...) {
            checksum = ~checksum;
        }
        printf("%llx\n", checksum);
    }
}
