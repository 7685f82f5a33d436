// Compiled once for each value of UNIT. The units share a root class, a protocol, selectors and strings.

#define PASTE(a, b) a##b
#define NAME(a, b) PASTE(a, b)

@protocol Named
- (id)name;
@end

__attribute__((objc_root_class))
@interface Root <Named> {
    Class isa;
    id held;
}
+ (id)new;
@property id partner;
@end

@interface NSConstantString : Root
@end

#if UNIT == 1
@implementation Root
+ (id)new { return 0; }
- (id)name { return @"the root of all classes"; }
@end
#endif

@interface NAME(Class, UNIT) : Root
@property(weak) id owner;
@end

@implementation NAME(Class, UNIT)
+ (void)load {}
- (id)name { return held ? [self.partner name] : @"the root of all classes"; }
@end

@implementation Root (NAME(Category, UNIT))
- (id)NAME(make, UNIT) { return ^{ return [Root new]; }; }
@end

id NAME(protocol, UNIT)(Root *root) {
    @try {
        [root name];
    } @catch (Root *caught) {
        return caught;
    }
    return (id)@protocol(Named);
}
