; Sends to `self` and `super`, on GNUstep.
; RUN: -passes=objc-direct-calls -objc-closed-world

target triple = "x86_64-unknown-linux-gnu"

@name.added = private constant [6 x i8] c"added\00"
@sel.added = global { ptr, ptr } { ptr @name.added, ptr null }, section "__objc_selectors"
@name.load = private constant [5 x i8] c"load\00"
@sel.load = global { ptr, ptr } { ptr @name.load, ptr null }, section "__objc_selectors"
@name.make = private constant [5 x i8] c"make\00"
@sel.make = global { ptr, ptr } { ptr @name.make, ptr null }, section "__objc_selectors"
@name.mismatch = private constant [9 x i8] c"mismatch\00"
@sel.mismatch = global { ptr, ptr } { ptr @name.mismatch, ptr null }, section "__objc_selectors"
@name.missing = private constant [8 x i8] c"missing\00"
@sel.missing = global { ptr, ptr } { ptr @name.missing, ptr null }, section "__objc_selectors"
@name.one = private constant [4 x i8] c"one\00"
@sel.one = global { ptr, ptr } { ptr @name.one, ptr null }, section "__objc_selectors"
@name.orphan = private constant [7 x i8] c"orphan\00"
@sel.orphan = global { ptr, ptr } { ptr @name.orphan, ptr null }, section "__objc_selectors"
@name.run = private constant [4 x i8] c"run\00"
@sel.run = global { ptr, ptr } { ptr @name.run, ptr null }, section "__objc_selectors"
@name.twice = private constant [6 x i8] c"twice\00"
@sel.twice = global { ptr, ptr } { ptr @name.twice, ptr null }, section "__objc_selectors"
@name.two = private constant [4 x i8] c"two\00"
@sel.two = global { ptr, ptr } { ptr @name.two, ptr null }, section "__objc_selectors"
@name.up = private constant [3 x i8] c"up\00"
@sel.up = global { ptr, ptr } { ptr @name.up, ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.A = private constant [2 x i8] c"A\00"
@A.methods = internal global { ptr, i32, i64, [6 x [3 x ptr]] } { ptr null, i32 6, i64 24, [6 x [3 x ptr]] [[3 x ptr] [ptr @A.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @A.two, ptr @sel.two, ptr null], [3 x ptr] [ptr @A.twice, ptr @sel.twice, ptr null], [3 x ptr] [ptr @A.added, ptr @sel.added, ptr null], [3 x ptr] [ptr @A.run, ptr @sel.run, ptr null], [3 x ptr] [ptr @A.mismatch, ptr @sel.mismatch, ptr null]] }
@A.class_methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @A.load, ptr @sel.load, ptr null], [3 x ptr] [ptr @A.make, ptr @sel.make, ptr null]] }
@A.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr @A.class_methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_A = global [17 x ptr] [ptr @A.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr @A.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@A.entry = global ptr @._OBJC_CLASS_A, section "__objc_classes"
@ref.A = global ptr @._OBJC_CLASS_A, section "__objc_class_refs"

@name.B = private constant [2 x i8] c"B\00"
@B.methods = internal global { ptr, i32, i64, [3 x [3 x ptr]] } { ptr null, i32 3, i64 24, [3 x [3 x ptr]] [[3 x ptr] [ptr @B.two, ptr @sel.two, ptr null], [3 x ptr] [ptr @B.up, ptr @sel.up, ptr null], [3 x ptr] [ptr @B.orphan, ptr @sel.orphan, ptr null]] }
@B.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_B = global [17 x ptr] [ptr @B.meta, ptr @._OBJC_CLASS_A, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr @B.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@B.entry = global ptr @._OBJC_CLASS_B, section "__objc_classes"

@name.Extra = private constant [6 x i8] c"Extra\00"
@Extra.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 1, i64 24, [1 x [3 x ptr]] [[3 x ptr] [ptr @Extra.twice, ptr @sel.twice, ptr null]] }
@Extra = internal global [7 x ptr] [ptr @name.Extra, ptr @name.A, ptr @Extra.methods, ptr null, ptr null, ptr null, ptr null], section "__objc_cats"

define internal i32 @A.one(ptr %self, ptr %cmd) {
  ret i32 1
}

define internal i32 @A.two(ptr %self, ptr %cmd) {
  ret i32 2
}

define internal i32 @B.two(ptr %self, ptr %cmd) {
  ret i32 3
}

define internal i32 @A.twice(ptr %self, ptr %cmd) {
  ret i32 4
}

define internal i32 @Extra.twice(ptr %self, ptr %cmd) {
  ret i32 5
}

define internal i32 @A.added(ptr %self, ptr %cmd) {
  ret i32 6
}

define internal i32 @A.make(ptr %self, ptr %cmd) {
  ret i32 7
}

; No subclass overrides `one`. `two` depends on the class. A category overrides `twice`, and nothing defines `missing`.
; CHECK-LABEL: define internal void @A.run(
; CHECK-NEXT: call i32 @A.one(ptr %self, ptr @sel.one)
; CHECK: icmp eq ptr [[ISA:%\w+]], @._OBJC_CLASS_A
; CHECK: icmp eq ptr [[ISA]], @._OBJC_CLASS_B
; CHECK: call i32 @A.two(
; CHECK: call i32 @B.two(
; CHECK: call i32 @objc_msgSend(ptr %self, ptr @sel.two)
; CHECK-NOT: icmp
; CHECK: call i32 @objc_msgSend(ptr %self, ptr @sel.twice)
; CHECK-NEXT: call i32 @objc_msgSend(ptr %self, ptr @sel.missing)
define internal void @A.run(ptr %self, ptr %cmd) {
  %one = call i32 @objc_msgSend(ptr %self, ptr @sel.one)
  %two = call i32 @objc_msgSend(ptr %self, ptr @sel.two)
  %twice = call i32 @objc_msgSend(ptr %self, ptr @sel.twice)
  %missing = call i32 @objc_msgSend(ptr %self, ptr @sel.missing)
  ret void
}

; UNCHANGED: @A.mismatch
define internal void @A.mismatch(ptr %self, ptr %cmd) {
  %wide = call i64 @objc_msgSend(ptr %self, ptr @sel.one)
  %extended = call zeroext i32 @objc_msgSend(ptr %self, ptr @sel.one)
  ret void
}

; The runtime calls `+load` before `+initialize`.
; UNCHANGED: @A.load
define internal void @A.load(ptr %self, ptr %cmd) {
  %made = call i32 @objc_msgSend(ptr %self, ptr @sel.make)
  ret void
}

; CHECK-LABEL: define internal i32 @B.up(
; CHECK-NOT: objc_msg_lookup_super
; CHECK: call i32 @A.two(ptr %self, ptr @sel.two)
define internal i32 @B.up(ptr %self, ptr %cmd) {
  %super = alloca [2 x ptr]
  %class = load ptr, ptr @ref.A
  store ptr %self, ptr %super
  %second = getelementptr i8, ptr %super, i64 8
  store ptr %class, ptr %second
  %method = call ptr @objc_msg_lookup_super(ptr %super, ptr @sel.two)
  %result = call i32 %method(ptr %self, ptr @sel.two)
  ret i32 %result
}

; `self` has been assigned, and may be nil.
; UNCHANGED: @B.orphan
define internal i32 @B.orphan(ptr %self, ptr %cmd, ptr %new) {
  %super = alloca [2 x ptr]
  %class = load ptr, ptr @ref.A
  store ptr %new, ptr %super
  %second = getelementptr i8, ptr %super, i64 8
  store ptr %class, ptr %second
  %method = call ptr @objc_msg_lookup_super(ptr %super, ptr @sel.added)
  %result = call i32 %method(ptr %new, ptr @sel.added)
  ret i32 %result
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @objc_msg_lookup_super(ptr, ptr)
