__attribute__((objc_root_class))
@interface Box
- (id)contents;
@end

id unpack(Box *box) { return [box contents]; }
