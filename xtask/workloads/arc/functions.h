// What follows prelude.h in a program of functions.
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

#define COIN FLIP(dice)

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
