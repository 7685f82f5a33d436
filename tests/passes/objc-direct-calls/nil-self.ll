; Apple's runtime runs a method for a send to `super` even if the receiver is nil.
; RUN: -passes=objc-direct-calls -objc-closed-world

target triple = "arm64-apple-macosx14.0.0"

%ro = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
@name.init = private constant [5 x i8] c"init\00"
@name.one = private constant [4 x i8] c"one\00"
@sel.one = internal externally_initialized global ptr @name.one, section "__DATA,__objc_selrefs"
@name.other = private constant [6 x i8] c"other\00"
@name.reached = private constant [8 x i8] c"reached\00"
@sel.reached = internal externally_initialized global ptr @name.reached, section "__DATA,__objc_selrefs"
@OBJC_CLASS_$_NSObject = external global ptr

@name.A = private constant [2 x i8] c"A\00"
@A.methods = internal global { i32, i32, [3 x [3 x ptr]] } { i32 24, i32 3, [3 x [3 x ptr]] [[3 x ptr] [ptr @name.one, ptr null, ptr @A.one], [3 x ptr] [ptr @name.reached, ptr null, ptr @A.reached], [3 x ptr] [ptr @name.other, ptr null, ptr @A.other]] }
@A.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@A.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr @A.methods, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_A = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta_ro]
@OBJC_CLASS_$_A = global [5 x ptr] [ptr @OBJC_METACLASS_$_A, ptr @OBJC_CLASS_$_NSObject, ptr null, ptr null, ptr @A.ro]
@A.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_A], section "__DATA,__objc_classlist"

@name.B = private constant [2 x i8] c"B\00"
@B.methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [[3 x ptr] [ptr @name.init, ptr null, ptr @B.init]] }
@B.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr null }
@B.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.B, ptr @B.methods, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_B = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @B.meta_ro]
@OBJC_CLASS_$_B = global [5 x ptr] [ptr @OBJC_METACLASS_$_B, ptr @OBJC_CLASS_$_A, ptr null, ptr null, ptr @B.ro]
@B.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_B], section "__DATA,__objc_classlist"
@ref.B = internal global ptr @OBJC_CLASS_$_B, section "__DATA,__objc_classrefs"

define internal i32 @A.one(ptr %self, ptr %cmd) {
  ret i32 1
}

; CHECK-LABEL: define internal i32 @A.reached(
; CHECK: call i32 @objc_msgSend(
define internal i32 @A.reached(ptr %self, ptr %cmd) {
  %one = load ptr, ptr @sel.one
  %result = call i32 @objc_msgSend(ptr %self, ptr %one)
  ret i32 %result
}

; CHECK-LABEL: define internal i32 @A.other(
; CHECK-NEXT: load ptr, ptr @sel.one
; CHECK-NEXT: call i32 @A.one(
define internal i32 @A.other(ptr %self, ptr %cmd) {
  %one = load ptr, ptr @sel.one
  %result = call i32 @objc_msgSend(ptr %self, ptr %one)
  ret i32 %result
}

; UNCHANGED: @B.init
define internal i32 @B.init(ptr %self, ptr %cmd) {
  %super = alloca [2 x ptr]
  store ptr null, ptr %super
  %class = load ptr, ptr @ref.B
  %second = getelementptr i8, ptr %super, i64 8
  store ptr %class, ptr %second
  %reached = load ptr, ptr @sel.reached
  %result = call i32 @objc_msgSendSuper2(ptr %super, ptr %reached)
  ret i32 %result
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @objc_msgSendSuper2(ptr, ptr, ...)
