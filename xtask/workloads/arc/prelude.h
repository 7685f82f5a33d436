// What every random program starts with. The functions are in runtime.m.
#define nil ((id)0)
#define NOINLINE __attribute__((noinline))
#define PRECISE __attribute__((objc_precise_lifetime))
#define CONSUMED __attribute__((ns_consumed))
#define RETAINED __attribute__((ns_returns_retained))
#define FLIP(dice) ((dice = dice * 6364136223846793005 + 1442695040888963407) >> 63)

void use(__unsafe_unretained id);
void opaque(void);
long rt_serial(__unsafe_unretained id);
long rt_pooled(void);
void rt_expect_alive(long serial);
void rt_expect_serial(__unsafe_unretained id, long serial);
void rt_expect_pooled(long before);
void rt_run(void (*program)(void));

