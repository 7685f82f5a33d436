; What the program visibly does to a class opens that class, and no other.
; RUN: -passes=objc-direct-calls -objc-closed-world -objc-open-class=Exempt,Typo -pass-remarks-missed=objc-direct-calls
; CHECK: warning: -objc-open-class: the module has no class `Typo`
; CHECK: in Exempt, methods may be replaced, as -objc-open-class names it
; CHECK: in Swizzled, `one` may be replaced, as @reflect uses method_setImplementation
; CHECK-NEXT: in Subclassed, instances may have a class that is not in the module, as @reflect uses objc_allocateClassPair
; CHECK-NEXT: in Observed, instances may have a class that is not in the module, as @reflect uses addObserver:
; CHECK-NEXT: in Taken, `run` may be called on any object, as @reflect uses instanceMethodForSelector:
; CHECK-NEXT: in Closed, instance variables may be set by name, as @Closed.fill uses setValue:forKey:
; CHECK-NOT: remark:

target triple = "x86_64-unknown-linux-gnu"

@"name.addObserver:forKeyPath:options:context:" = private constant [40 x i8] c"addObserver:forKeyPath:options:context:\00"
@"sel.addObserver:forKeyPath:options:context:" = global { ptr, ptr } { ptr @"name.addObserver:forKeyPath:options:context:", ptr null }, section "__objc_selectors"
@name.dictionary = private constant [11 x i8] c"dictionary\00"
@sel.dictionary = global { ptr, ptr } { ptr @name.dictionary, ptr null }, section "__objc_selectors"
@name.fill = private constant [5 x i8] c"fill\00"
@sel.fill = global { ptr, ptr } { ptr @name.fill, ptr null }, section "__objc_selectors"
@"name.instanceMethodForSelector:" = private constant [27 x i8] c"instanceMethodForSelector:\00"
@"sel.instanceMethodForSelector:" = global { ptr, ptr } { ptr @"name.instanceMethodForSelector:", ptr null }, section "__objc_selectors"
@name.one = private constant [4 x i8] c"one\00"
@sel.one = global { ptr, ptr } { ptr @name.one, ptr null }, section "__objc_selectors"
@name.run = private constant [4 x i8] c"run\00"
@sel.run = global { ptr, ptr } { ptr @name.run, ptr null }, section "__objc_selectors"
@"name.setS:" = private constant [6 x i8] c"setS:\00"
@"sel.setS:" = global { ptr, ptr } { ptr @"name.setS:", ptr null }, section "__objc_selectors"
@"name.setValue:forKey:" = private constant [17 x i8] c"setValue:forKey:\00"
@"sel.setValue:forKey:" = global { ptr, ptr } { ptr @"name.setValue:forKey:", ptr null }, section "__objc_selectors"
@"name.valueForKey:" = private constant [13 x i8] c"valueForKey:\00"
@"sel.valueForKey:" = global { ptr, ptr } { ptr @"name.valueForKey:", ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.Swizzled = private constant [9 x i8] c"Swizzled\00"
@Swizzled.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Swizzled.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Swizzled.run, ptr @sel.run, ptr null]] }
@Swizzled.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Swizzled, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Swizzled = global [17 x ptr] [ptr @Swizzled.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Swizzled, ptr null, ptr null, ptr null, ptr null, ptr @Swizzled.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Swizzled.entry = global ptr @._OBJC_CLASS_Swizzled, section "__objc_classes"
@ref.Swizzled = global ptr @._OBJC_CLASS_Swizzled, section "__objc_class_refs"

@name.Subclassed = private constant [11 x i8] c"Subclassed\00"
@Subclassed.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Subclassed.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Subclassed.run, ptr @sel.run, ptr null]] }
@Subclassed.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Subclassed, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Subclassed = global [17 x ptr] [ptr @Subclassed.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Subclassed, ptr null, ptr null, ptr null, ptr null, ptr @Subclassed.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Subclassed.entry = global ptr @._OBJC_CLASS_Subclassed, section "__objc_classes"
@ref.Subclassed = global ptr @._OBJC_CLASS_Subclassed, section "__objc_class_refs"

@name.Observed = private constant [9 x i8] c"Observed\00"
@Observed.methods = internal global { ptr, i32, i64, [3 x [3 x ptr]] } { ptr null, i32 3, i64 24, [3 x [3 x ptr]] [[3 x ptr] [ptr @Observed.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Observed.run, ptr @sel.run, ptr null], [3 x ptr] [ptr @"Observed.setS:", ptr @"sel.setS:", ptr null]] }
@Observed.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Observed, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Observed = global [17 x ptr] [ptr @Observed.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Observed, ptr null, ptr null, ptr null, ptr null, ptr @Observed.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Observed.entry = global ptr @._OBJC_CLASS_Observed, section "__objc_classes"

@name.Exempt = private constant [7 x i8] c"Exempt\00"
@Exempt.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Exempt.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Exempt.run, ptr @sel.run, ptr null]] }
@Exempt.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Exempt, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Exempt = global [17 x ptr] [ptr @Exempt.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Exempt, ptr null, ptr null, ptr null, ptr null, ptr @Exempt.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Exempt.entry = global ptr @._OBJC_CLASS_Exempt, section "__objc_classes"

@name.Taken = private constant [6 x i8] c"Taken\00"
@Taken.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Taken.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Taken.run, ptr @sel.run, ptr null]] }
@Taken.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Taken, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Taken = global [17 x ptr] [ptr @Taken.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Taken, ptr null, ptr null, ptr null, ptr null, ptr @Taken.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Taken.entry = global ptr @._OBJC_CLASS_Taken, section "__objc_classes"
@ref.Taken = global ptr @._OBJC_CLASS_Taken, section "__objc_class_refs"

@name.Closed = private constant [7 x i8] c"Closed\00"
@Closed.methods = internal global { ptr, i32, i64, [3 x [3 x ptr]] } { ptr null, i32 3, i64 24, [3 x [3 x ptr]] [[3 x ptr] [ptr @Closed.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @Closed.run, ptr @sel.run, ptr null], [3 x ptr] [ptr @Closed.fill, ptr @sel.fill, ptr null]] }
@Closed.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Closed, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Closed = global [17 x ptr] [ptr @Closed.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Closed, ptr null, ptr null, ptr null, ptr null, ptr @Closed.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Closed.entry = global ptr @._OBJC_CLASS_Closed, section "__objc_classes"

define internal i32 @Swizzled.one(ptr %self, ptr %cmd) {
  ret i32 1
}

define internal i32 @Subclassed.one(ptr %self, ptr %cmd) {
  ret i32 2
}

define internal i32 @Observed.one(ptr %self, ptr %cmd) {
  ret i32 3
}

define internal i32 @Exempt.one(ptr %self, ptr %cmd) {
  ret i32 4
}

define internal i32 @Taken.one(ptr %self, ptr %cmd) {
  ret i32 5
}

define internal i32 @Closed.one(ptr %self, ptr %cmd) {
  ret i32 6
}

define internal i32 @"Observed.setS:"(ptr %self, ptr %cmd) {
  ret i32 7
}

; CHECK-LABEL: define internal i32 @Swizzled.run(
; CHECK-NEXT: call i32 @objc_msgSend(
define internal i32 @Swizzled.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @Subclassed.run(
; CHECK: icmp eq ptr {{.*}}, @._OBJC_CLASS_Subclassed
; CHECK: call i32 @objc_msgSend(
define internal i32 @Subclassed.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @Observed.run(
; CHECK: icmp eq ptr {{.*}}, @._OBJC_CLASS_Observed
; CHECK: call i32 @objc_msgSend(
define internal i32 @Observed.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @Exempt.run(
; CHECK-NEXT: call i32 @objc_msgSend(
define internal i32 @Exempt.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @Taken.run(
; CHECK: icmp eq ptr {{.*}}, @._OBJC_CLASS_Taken
; CHECK: call i32 @objc_msgSend(
define internal i32 @Taken.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @Closed.run(
; CHECK-NEXT: call i32 @Closed.one(
define internal i32 @Closed.run(ptr %self, ptr %cmd) {
  %result = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret i32 %result
}

; The key is @"s", as a small object.
define void @reflect(ptr %object, ptr %key) {
  %swizzled = load ptr, ptr @ref.Swizzled
  %method = call ptr @class_getInstanceMethod(ptr %swizzled, ptr @sel.one)
  call ptr @method_setImplementation(ptr %method, ptr %object)
  %subclassed = load ptr, ptr @ref.Subclassed
  call ptr @objc_allocateClassPair(ptr %subclassed, ptr null, i64 0)
  call void @objc_msgSend(ptr %object, ptr @"sel.addObserver:forKeyPath:options:context:", ptr %object, ptr inttoptr (i64 -1873497444986126324 to ptr), i64 0, ptr null)
  %taken = load ptr, ptr @ref.Taken
  call ptr @objc_msgSend(ptr %taken, ptr @"sel.instanceMethodForSelector:", ptr @sel.run)
  ret void
}

; Reading by key changes nothing, and nor does setting a new dictionary's.
define void @ordinary(ptr %object, ptr %key) {
  call ptr @objc_msgSend(ptr %object, ptr @"sel.valueForKey:", ptr %key)
  %class = load ptr, ptr @._OBJC_REF_CLASS_NSMutableDictionary
  %dictionary = call ptr @objc_msgSend(ptr %class, ptr @sel.dictionary)
  call void @objc_msgSend(ptr %dictionary, ptr @"sel.setValue:forKey:", ptr %object, ptr %key)
  ret void
}

define internal void @Closed.fill(ptr %self, ptr %cmd, ptr %key) {
  call void @objc_msgSend(ptr %self, ptr @"sel.setValue:forKey:", ptr null, ptr %key)
  ret void
}

@._OBJC_REF_CLASS_NSMutableDictionary = external global ptr
declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @class_getInstanceMethod(ptr, ptr)
declare ptr @method_setImplementation(ptr, ptr)
declare ptr @objc_allocateClassPair(ptr, ptr, i64)
