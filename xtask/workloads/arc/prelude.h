// What every random program starts with. The functions are in runtime.m.
#define nil ((id)0)
#define NOINLINE __attribute__((noinline))
#define PRECISE __attribute__((objc_precise_lifetime))
#define CONSUMED __attribute__((ns_consumed))
#define RETAINED __attribute__((ns_returns_retained))

void use(__unsafe_unretained id);
void opaque(void);
long rt_serial(__unsafe_unretained id);
long rt_pooled(void);
void rt_expect_alive(long serial);
void rt_expect_serial(__unsafe_unretained id, long serial);
void rt_expect_pooled(long before);
void rt_run(void (*program)(void));

__attribute__((objc_root_class))
@interface Obj { Class isa; }
+ (instancetype)new;
- (instancetype)init;
- (void)dealloc;
@end

// A field only ever points to an older node, so there are no cycles to leak.
@interface Node : Obj { @public Node *left, *right; long age; }
- (Node *)leftOr:(Node *)other;
@end

// Bounds recursion, and the code that `dealloc` and stored blocks run.
long fuel = 40;
// Decides branches.
unsigned long dice;
long total;
void (*on_dealloc)(void);
void (^stored_block)(void);

#define COIN ((dice = dice * 6364136223846793005 + 1442695040888963407) >> 63)

@implementation Node
- (instancetype)init {
    self = [super init];
    age = rt_serial(self);
    return self;
}
- (Node *)leftOr:(Node *)other { return left ? left : other; }
- (void)dealloc {
    if (on_dealloc && fuel-- > 0) on_dealloc();
}
@end
