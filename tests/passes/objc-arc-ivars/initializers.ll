; Which variables are set once, on GNUstep.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "x86_64-unknown-linux-gnu"

; CHECK: A.twice is not set once: @A.init may set it twice
; CHECK-NEXT: A.looped is not set once: @A.init may set it twice
; CHECK-NEXT: A.overridden is not set once: @B.init may set it twice
; CHECK-NEXT: A.later is not set once: @A.reset writes it
; CHECK-NEXT: A.foreign is not set once: @A.init writes it in another object, or takes its address
; CHECK-NEXT: A.escaped is not set once: @A.init writes it in another object, or takes its address
; CHECK-NEXT: B.again is not set once: @reuse may initialize an object again
; CHECK-NEXT: B.repeated is not set once: @reuse may initialize an object again
; CHECK-NEXT: B.shared is not set once: @B.initShared may go on with an object that is built already

define internal ptr @A.init(ptr %self, ptr %cmd, ptr %value) {
entry:
  %pair = alloca [2 x ptr]
  store ptr %self, ptr %pair
  %class = getelementptr i8, ptr %pair, i64 8
  store ptr @._OBJC_CLASS_NSObject, ptr %class
  %method = call ptr @objc_msg_lookup_super(ptr %pair, ptr @sel.init)
  %new = call ptr %method(ptr %self, ptr @sel.init, ptr %value)
  %once.1.offset = load i64, ptr @once
  %once.1 = getelementptr i8, ptr %new, i64 %once.1.offset
  call void @llvm.objc.storeStrong(ptr %once.1, ptr %value)
  %twice.2.offset = load i64, ptr @twice
  %twice.2 = getelementptr i8, ptr %new, i64 %twice.2.offset
  call void @llvm.objc.storeStrong(ptr %twice.2, ptr %value)
  %overridden.3.offset = load i64, ptr @overridden
  %overridden.3 = getelementptr i8, ptr %new, i64 %overridden.3.offset
  call void @llvm.objc.storeStrong(ptr %overridden.3, ptr %value)
  %unretained.4.offset = load i64, ptr @unretained
  %unretained.4 = getelementptr i8, ptr %new, i64 %unretained.4.offset
  call void @llvm.objc.storeStrong(ptr %unretained.4, ptr %value)
  %foreign.5.offset = load i64, ptr @foreign
  %foreign.5 = getelementptr i8, ptr %value, i64 %foreign.5.offset
  call void @llvm.objc.storeStrong(ptr %foreign.5, ptr %value)
  %escaped.6.offset = load i64, ptr @escaped
  %escaped.6 = getelementptr i8, ptr %new, i64 %escaped.6.offset
  call void @use(ptr %escaped.6)
  %is_nil = icmp eq ptr %value, null
  br i1 %is_nil, label %left, label %right
left:
  %either.7.offset = load i64, ptr @either
  %either.7 = getelementptr i8, ptr %new, i64 %either.7.offset
  call void @llvm.objc.storeStrong(ptr %either.7, ptr %value)
  %twice.8.offset = load i64, ptr @twice
  %twice.8 = getelementptr i8, ptr %new, i64 %twice.8.offset
  call void @llvm.objc.storeStrong(ptr %twice.8, ptr %value)
  ret ptr %new
right:
  %either.9.offset = load i64, ptr @either
  %either.9 = getelementptr i8, ptr %new, i64 %either.9.offset
  call void @llvm.objc.storeStrong(ptr %either.9, ptr %value)
  br label %loop
loop:
  %looped.10.offset = load i64, ptr @looped
  %looped.10 = getelementptr i8, ptr %new, i64 %looped.10.offset
  call void @llvm.objc.storeStrong(ptr %looped.10, ptr %value)
  br i1 %is_nil, label %loop, label %done
done:
  ret ptr %new
}

define internal ptr @A.initShared(ptr %self, ptr %cmd, ptr %value) {
  ret ptr %value
}

define internal ptr @A.reset(ptr %self, ptr %cmd, ptr %value) {
  %later.11.offset = load i64, ptr @later
  %later.11 = getelementptr i8, ptr %self, i64 %later.11.offset
  call void @llvm.objc.storeStrong(ptr %later.11, ptr %value)
  ret ptr null
}

; CHECK: define internal void @A.dealloc({{.*}} [[DESTRUCTOR:#\d+]]
define internal void @A.dealloc(ptr %self, ptr %cmd) {
  %once.12.offset = load i64, ptr @once
  %once.12 = getelementptr i8, ptr %self, i64 %once.12.offset
  call void @llvm.objc.storeStrong(ptr %once.12, ptr null)
  ret void
}

define internal ptr @B.init(ptr %self, ptr %cmd, ptr %value) {
  %pair = alloca [2 x ptr]
  store ptr %self, ptr %pair
  %class = getelementptr i8, ptr %pair, i64 8
  store ptr @._OBJC_CLASS_A, ptr %class
  %method = call ptr @objc_msg_lookup_super(ptr %pair, ptr @sel.init)
  %new = call ptr %method(ptr %self, ptr @sel.init, ptr %value)
  %overridden.13.offset = load i64, ptr @overridden
  %overridden.13 = getelementptr i8, ptr %new, i64 %overridden.13.offset
  call void @llvm.objc.storeStrong(ptr %overridden.13, ptr %value)
  %own.14.offset = load i64, ptr @own
  %own.14 = getelementptr i8, ptr %new, i64 %own.14.offset
  call void @llvm.objc.storeStrong(ptr %own.14, ptr %value)
  ret ptr %new
}

define internal ptr @B.initAgain(ptr %self, ptr %cmd, ptr %value) {
  %again.15.offset = load i64, ptr @again
  %again.15 = getelementptr i8, ptr %self, i64 %again.15.offset
  call void @llvm.objc.storeStrong(ptr %again.15, ptr %value)
  ret ptr %self
}

define internal ptr @B.initInLoop(ptr %self, ptr %cmd, ptr %value) {
  %repeated.16.offset = load i64, ptr @repeated
  %repeated.16 = getelementptr i8, ptr %self, i64 %repeated.16.offset
  call void @llvm.objc.storeStrong(ptr %repeated.16, ptr %value)
  ret ptr %self
}

define internal ptr @B.initShared(ptr %self, ptr %cmd, ptr %value) {
  %pair = alloca [2 x ptr]
  store ptr %self, ptr %pair
  %class = getelementptr i8, ptr %pair, i64 8
  store ptr @._OBJC_CLASS_A, ptr %class
  %method = call ptr @objc_msg_lookup_super(ptr %pair, ptr @sel.initShared)
  %new = call ptr %method(ptr %self, ptr @sel.initShared, ptr %value)
  %shared.17.offset = load i64, ptr @shared
  %shared.17 = getelementptr i8, ptr %new, i64 %shared.17.offset
  call void @llvm.objc.storeStrong(ptr %shared.17, ptr %value)
  ret ptr %new
}

; Its `alloc` may return the same object each time.
define internal ptr @Singleton.alloc(ptr %self, ptr %cmd, ptr %value) {
  ret ptr %value
}

; An atomic getter needs no lock.
; CHECK-LABEL: define internal ptr @B.own(
; CHECK: [[OWN:%\w+]] = load ptr, {{.*}} !objc.set_once
; CHECK-NEXT: @llvm.objc.retain(ptr [[OWN]])
; CHECK-NEXT: @llvm.objc.autoreleaseReturnValue(ptr [[OWN]])
; CHECK-NEXT: ret ptr [[OWN]]
define internal ptr @B.own(ptr %self, ptr %cmd) {
  %offset = load i64, ptr @own
  %result = call ptr @objc_getProperty(ptr %self, ptr %cmd, i64 %offset, i1 true)
  ret ptr %result
}

define void @reuse(ptr %old, i1 %more) {
entry:
  %fresh = call ptr @objc_alloc(ptr @._OBJC_CLASS_B)
  call ptr @objc_msgSend(ptr %fresh, ptr @sel.init)
  call ptr @objc_msgSend(ptr %old, ptr @sel.initAgain)
  %other = call ptr @objc_alloc(ptr @._OBJC_CLASS_B)
  br label %loop
loop:
  call ptr @objc_msgSend(ptr %other, ptr @sel.initInLoop)
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: define void @read(
; CHECK: %once = load {{.*}} !objc.set_once
; CHECK: %either = load {{.*}} !objc.set_once
; CHECK: %own = load {{.*}} !objc.set_once
; CHECK-NOT: !objc.set_once
; CHECK: ret void
define void @read(ptr %object) {
  %once.18.offset = load i64, ptr @once
  %once.18 = getelementptr i8, ptr %object, i64 %once.18.offset
  %once = load ptr, ptr %once.18
  %either.19.offset = load i64, ptr @either
  %either.19 = getelementptr i8, ptr %object, i64 %either.19.offset
  %either = load ptr, ptr %either.19
  %own.20.offset = load i64, ptr @own
  %own.20 = getelementptr i8, ptr %object, i64 %own.20.offset
  %own = load ptr, ptr %own.20
  %twice.21.offset = load i64, ptr @twice
  %twice.21 = getelementptr i8, ptr %object, i64 %twice.21.offset
  %twice = load ptr, ptr %twice.21
  %looped.22.offset = load i64, ptr @looped
  %looped.22 = getelementptr i8, ptr %object, i64 %looped.22.offset
  %looped = load ptr, ptr %looped.22
  %overridden.23.offset = load i64, ptr @overridden
  %overridden.23 = getelementptr i8, ptr %object, i64 %overridden.23.offset
  %overridden = load ptr, ptr %overridden.23
  %later.24.offset = load i64, ptr @later
  %later.24 = getelementptr i8, ptr %object, i64 %later.24.offset
  %later = load ptr, ptr %later.24
  %foreign.25.offset = load i64, ptr @foreign
  %foreign.25 = getelementptr i8, ptr %object, i64 %foreign.25.offset
  %foreign = load ptr, ptr %foreign.25
  %escaped.26.offset = load i64, ptr @escaped
  %escaped.26 = getelementptr i8, ptr %object, i64 %escaped.26.offset
  %escaped = load ptr, ptr %escaped.26
  %unretained.27.offset = load i64, ptr @unretained
  %unretained.27 = getelementptr i8, ptr %object, i64 %unretained.27.offset
  %unretained = load ptr, ptr %unretained.27
  %again.28.offset = load i64, ptr @again
  %again.28 = getelementptr i8, ptr %object, i64 %again.28.offset
  %again = load ptr, ptr %again.28
  %repeated.29.offset = load i64, ptr @repeated
  %repeated.29 = getelementptr i8, ptr %object, i64 %repeated.29.offset
  %repeated = load ptr, ptr %repeated.29
  %shared.30.offset = load i64, ptr @shared
  %shared.30 = getelementptr i8, ptr %object, i64 %shared.30.offset
  %shared = load ptr, ptr %shared.30
  %single.31.offset = load i64, ptr @single
  %single.31 = getelementptr i8, ptr %object, i64 %single.31.offset
  %single = load ptr, ptr %single.31
  %inherits.32.offset = load i64, ptr @inherits
  %inherits.32 = getelementptr i8, ptr %object, i64 %inherits.32.offset
  %inherits = load ptr, ptr %inherits.32
  ret void
}

; CHECK: attributes [[DESTRUCTOR]] = { noinline "objc_clears_ivars" }

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @objc_msg_lookup_super(ptr, ptr)
declare ptr @objc_alloc(ptr)
declare void @use(ptr)
declare ptr @objc_getProperty(ptr, ptr, i64, i1)

@name.init = private constant [5 x i8] c"init\00"
@sel.init = weak_odr hidden global [2 x ptr] [ptr @name.init, ptr null], section "__objc_selectors"
@name.initShared = private constant [11 x i8] c"initShared\00"
@sel.initShared = weak_odr hidden global [2 x ptr] [ptr @name.initShared, ptr null], section "__objc_selectors"
@name.reset = private constant [6 x i8] c"reset\00"
@sel.reset = weak_odr hidden global [2 x ptr] [ptr @name.reset, ptr null], section "__objc_selectors"
@name.dealloc = private constant [8 x i8] c"dealloc\00"
@sel.dealloc = weak_odr hidden global [2 x ptr] [ptr @name.dealloc, ptr null], section "__objc_selectors"
@name.initAgain = private constant [10 x i8] c"initAgain\00"
@sel.initAgain = weak_odr hidden global [2 x ptr] [ptr @name.initAgain, ptr null], section "__objc_selectors"
@name.initInLoop = private constant [11 x i8] c"initInLoop\00"
@sel.initInLoop = weak_odr hidden global [2 x ptr] [ptr @name.initInLoop, ptr null], section "__objc_selectors"
@name.own = private constant [4 x i8] c"own\00"
@sel.own = weak_odr hidden global [2 x ptr] [ptr @name.own, ptr null], section "__objc_selectors"
@name.alloc = private constant [6 x i8] c"alloc\00"
@sel.alloc = weak_odr hidden global [2 x ptr] [ptr @name.alloc, ptr null], section "__objc_selectors"
@object = private constant [2 x i8] c"@\00"
@._OBJC_CLASS_NSObject = external global ptr
@._OBJC_CLASS_NSView = external global ptr
%ivar = type { ptr, ptr, ptr, i32, i32 }

@name.A = private constant [2 x i8] c"A\00"
@name.once = private constant [5 x i8] c"once\00"
@once = hidden global i64 0
@name.either = private constant [7 x i8] c"either\00"
@either = hidden global i64 0
@name.twice = private constant [6 x i8] c"twice\00"
@twice = hidden global i64 0
@name.looped = private constant [7 x i8] c"looped\00"
@looped = hidden global i64 0
@name.overridden = private constant [11 x i8] c"overridden\00"
@overridden = hidden global i64 0
@name.later = private constant [6 x i8] c"later\00"
@later = hidden global i64 0
@name.foreign = private constant [8 x i8] c"foreign\00"
@foreign = hidden global i64 0
@name.escaped = private constant [8 x i8] c"escaped\00"
@escaped = hidden global i64 0
@name.unretained = private constant [11 x i8] c"unretained\00"
@unretained = hidden global i64 0
@A.ivars = internal global { i32, i64, [9 x %ivar] } { i32 0, i64 32, [9 x %ivar] [
  %ivar { ptr @name.once, ptr @object, ptr @once, i32 8, i32 1 },
  %ivar { ptr @name.either, ptr @object, ptr @either, i32 8, i32 1 },
  %ivar { ptr @name.twice, ptr @object, ptr @twice, i32 8, i32 1 },
  %ivar { ptr @name.looped, ptr @object, ptr @looped, i32 8, i32 1 },
  %ivar { ptr @name.overridden, ptr @object, ptr @overridden, i32 8, i32 1 },
  %ivar { ptr @name.later, ptr @object, ptr @later, i32 8, i32 1 },
  %ivar { ptr @name.foreign, ptr @object, ptr @foreign, i32 8, i32 1 },
  %ivar { ptr @name.escaped, ptr @object, ptr @escaped, i32 8, i32 1 },
  %ivar { ptr @name.unretained, ptr @object, ptr @unretained, i32 8, i32 3 }] }
@A.methods = internal global { ptr, i32, i64, [4 x [3 x ptr]] } { ptr null, i32 0, i64 24, [4 x [3 x ptr]] [
  [3 x ptr] [ptr @A.init, ptr @sel.init, ptr null],
  [3 x ptr] [ptr @A.initShared, ptr @sel.initShared, ptr null],
  [3 x ptr] [ptr @A.reset, ptr @sel.reset, ptr null],
  [3 x ptr] [ptr @A.dealloc, ptr @sel.dealloc, ptr null]] }
@A.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_A = internal global [17 x ptr] [ptr @A.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.A, ptr null, ptr null, ptr null, ptr @A.ivars, ptr @A.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@A.entry = global ptr @._OBJC_CLASS_A, section "__objc_classes"

@name.B = private constant [2 x i8] c"B\00"
@own = hidden global i64 0
@name.again = private constant [6 x i8] c"again\00"
@again = hidden global i64 0
@name.repeated = private constant [9 x i8] c"repeated\00"
@repeated = hidden global i64 0
@name.shared = private constant [7 x i8] c"shared\00"
@shared = hidden global i64 0
@B.ivars = internal global { i32, i64, [4 x %ivar] } { i32 0, i64 32, [4 x %ivar] [
  %ivar { ptr @name.own, ptr @object, ptr @own, i32 8, i32 1 },
  %ivar { ptr @name.again, ptr @object, ptr @again, i32 8, i32 1 },
  %ivar { ptr @name.repeated, ptr @object, ptr @repeated, i32 8, i32 1 },
  %ivar { ptr @name.shared, ptr @object, ptr @shared, i32 8, i32 1 }] }
@B.methods = internal global { ptr, i32, i64, [5 x [3 x ptr]] } { ptr null, i32 0, i64 24, [5 x [3 x ptr]] [
  [3 x ptr] [ptr @B.init, ptr @sel.init, ptr null],
  [3 x ptr] [ptr @B.initAgain, ptr @sel.initAgain, ptr null],
  [3 x ptr] [ptr @B.initInLoop, ptr @sel.initInLoop, ptr null],
  [3 x ptr] [ptr @B.initShared, ptr @sel.initShared, ptr null],
  [3 x ptr] [ptr @B.own, ptr @sel.own, ptr null]] }
@B.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_B = internal global [17 x ptr] [ptr @B.meta, ptr @._OBJC_CLASS_A, ptr @name.B, ptr null, ptr null, ptr null, ptr @B.ivars, ptr @B.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@B.entry = global ptr @._OBJC_CLASS_B, section "__objc_classes"

@name.Singleton = private constant [10 x i8] c"Singleton\00"
@name.single = private constant [7 x i8] c"single\00"
@single = hidden global i64 0
@Singleton.ivars = internal global { i32, i64, [1 x %ivar] } { i32 0, i64 32, [1 x %ivar] [
  %ivar { ptr @name.single, ptr @object, ptr @single, i32 8, i32 1 }] }
@Singleton.class_methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 0, i64 24, [1 x [3 x ptr]] [
  [3 x ptr] [ptr @Singleton.alloc, ptr @sel.alloc, ptr null]] }
@Singleton.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Singleton, ptr null, ptr null, ptr null, ptr null, ptr @Singleton.class_methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Singleton = internal global [17 x ptr] [ptr @Singleton.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Singleton, ptr null, ptr null, ptr null, ptr @Singleton.ivars, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Singleton.entry = global ptr @._OBJC_CLASS_Singleton, section "__objc_classes"

@name.View = private constant [5 x i8] c"View\00"
@name.inherits = private constant [9 x i8] c"inherits\00"
@inherits = hidden global i64 0
@View.ivars = internal global { i32, i64, [1 x %ivar] } { i32 0, i64 32, [1 x %ivar] [
  %ivar { ptr @name.inherits, ptr @object, ptr @inherits, i32 8, i32 1 }] }
@View.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.View, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_View = internal global [17 x ptr] [ptr @View.meta, ptr @._OBJC_CLASS_NSView, ptr @name.View, ptr null, ptr null, ptr null, ptr @View.ivars, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@View.entry = global ptr @._OBJC_CLASS_View, section "__objc_classes"
