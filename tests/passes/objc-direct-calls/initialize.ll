; A direct call never overtakes `+initialize`. The metadata is Apple's.
; RUN: -passes=objc-direct-calls -objc-closed-world

target triple = "arm64-apple-macosx14.0.0"

%ro = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
@name.initialize = private constant [11 x i8] c"initialize\00"
@name.make = private constant [5 x i8] c"make\00"
@sel.make = internal externally_initialized global ptr @name.make, section "__DATA,__objc_selrefs"
@name.one = private constant [4 x i8] c"one\00"
@sel.one = internal externally_initialized global ptr @name.one, section "__DATA,__objc_selrefs"
@OBJC_CLASS_$_NSObject = external global ptr

@name.A = private constant [2 x i8] c"A\00"
@A.methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [[3 x ptr] [ptr @name.one, ptr null, ptr @A.one]] }
@A.class_methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [[3 x ptr] [ptr @name.initialize, ptr null, ptr @A.initialize]] }
@A.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr @A.class_methods, ptr null, ptr null, ptr null, ptr null }
@A.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.A, ptr @A.methods, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_A = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta_ro]
@OBJC_CLASS_$_A = global [5 x ptr] [ptr @OBJC_METACLASS_$_A, ptr @OBJC_CLASS_$_NSObject, ptr null, ptr null, ptr @A.ro]
@A.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_A], section "__DATA,__objc_classlist"

@name.B = private constant [2 x i8] c"B\00"
@B.class_methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [[3 x ptr] [ptr @name.make, ptr null, ptr @B.make]] }
@B.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.B, ptr @B.class_methods, ptr null, ptr null, ptr null, ptr null }
@B.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_B = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @B.meta_ro]
@OBJC_CLASS_$_B = global [5 x ptr] [ptr @OBJC_METACLASS_$_B, ptr @OBJC_CLASS_$_A, ptr null, ptr null, ptr @B.ro]
@B.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_B], section "__DATA,__objc_classlist"
@ref.B = internal global ptr @OBJC_CLASS_$_B, section "__DATA,__objc_classrefs"

@name.Plain = private constant [6 x i8] c"Plain\00"
@Plain.class_methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [[3 x ptr] [ptr @name.make, ptr null, ptr @Plain.make]] }
@Plain.meta_ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.Plain, ptr @Plain.class_methods, ptr null, ptr null, ptr null, ptr null }
@Plain.ro = internal global %ro { i32 0, i32 8, i32 8, ptr null, ptr @name.Plain, ptr null, ptr null, ptr null, ptr null, ptr null }
@OBJC_METACLASS_$_Plain = global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @Plain.meta_ro]
@OBJC_CLASS_$_Plain = global [5 x ptr] [ptr @OBJC_METACLASS_$_Plain, ptr @OBJC_CLASS_$_NSObject, ptr null, ptr null, ptr @Plain.ro]
@Plain.entry = global [1 x ptr] [ptr @OBJC_CLASS_$_Plain], section "__DATA,__objc_classlist"
@ref.Plain = internal global ptr @OBJC_CLASS_$_Plain, section "__DATA,__objc_classrefs"

define internal i32 @A.one(ptr %self, ptr %cmd) {
  ret i32 1
}

define internal i32 @B.make(ptr %self, ptr %cmd) {
  ret i32 2
}

define internal i32 @Plain.make(ptr %self, ptr %cmd) {
  ret i32 3
}

; It runs for each class that inherits it. B is ready only if A has finished.
; CHECK-LABEL: define internal void @A.initialize(
; CHECK-NEXT: call void @set_up()
; CHECK: icmp eq ptr %self, @"OBJC_CLASS_$_A"
; CHECK: store atomic ptr @"OBJC_CLASS_$_A", ptr @objc.initialized.A release
; CHECK: load atomic ptr, ptr @objc.initialized.A acquire
; CHECK: store atomic ptr @"OBJC_CLASS_$_B", ptr @objc.initialized.B release
define internal void @A.initialize(ptr %self, ptr %cmd) {
  call void @set_up()
  ret void
}

; The sign is a tag too, and `isa` holds more than the class.
; CHECK-LABEL: define i32 @instance(
; CHECK: icmp sgt i64 {{.*}}, 0
; CHECK: and i64 {{.*}}, 140737488355320
; CHECK: [[FLAG:%\w+]] = load atomic ptr, ptr @objc.initialized.B acquire
; CHECK-NEXT: icmp eq ptr {{.*}}, [[FLAG]]
; CHECK: call i32 @A.one(ptr %object, ptr %one)
define i32 @instance(ptr %object) {
  %one = load ptr, ptr @sel.one
  %result = call i32 @objc_msgSend(ptr %object, ptr %one)
  ret i32 %result
}

; A send can return while this thread is still initializing B, so only that to Plain sets a flag.
; CHECK-LABEL: define void @classes(
; CHECK: load atomic ptr, ptr @objc.initialized.B acquire
; CHECK: call i32 @B.make(ptr %b, ptr %make)
; CHECK: call i32 @objc_msgSend(ptr %b, ptr %make)
; CHECK-NEXT: br label
; CHECK: load atomic ptr, ptr @objc.initialized.Plain acquire
; CHECK: call i32 @Plain.make(ptr %plain, ptr %make)
; CHECK: call i32 @objc_msgSend(ptr %plain, ptr %make)
; CHECK-NEXT: store atomic ptr @"OBJC_CLASS_$_Plain", ptr @objc.initialized.Plain release
define void @classes() {
  %make = load ptr, ptr @sel.make
  %b = load ptr, ptr @ref.B
  %first = call i32 @objc_msgSend(ptr %b, ptr %make)
  %plain = load ptr, ptr @ref.Plain
  %second = call i32 @objc_msgSend(ptr %plain, ptr %make)
  ret void
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare void @set_up()
