; An inlined method's result lasts as long as the pool, even if the caller ignores it.
; RUN: -O2 -objc-closed-world
; RUN: -passes=lto<O2> -objc-closed-world
; CHECK-LABEL: define internal void @Owner.go(
; CHECK-NEXT: call ptr @make()
; CHECK-NEXT: call ptr @llvm.objc.autorelease(
; CHECK-NEXT: call void @work()

target triple = "x86_64-unknown-linux-gnu"

@name.go = private constant [3 x i8] c"go\00"
@sel.go = global { ptr, ptr } { ptr @name.go, ptr null }, section "__objc_selectors"
@name.job = private constant [4 x i8] c"job\00"
@sel.job = global { ptr, ptr } { ptr @name.job, ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.Owner = private constant [6 x i8] c"Owner\00"
@Owner.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Owner.job, ptr @sel.job, ptr null], [3 x ptr] [ptr @Owner.go, ptr @sel.go, ptr null]] }
@Owner.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Owner, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Owner = global [17 x ptr] [ptr @Owner.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Owner, ptr null, ptr null, ptr null, ptr null, ptr @Owner.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Owner.entry = global ptr @._OBJC_CLASS_Owner, section "__objc_classes"

define internal ptr @Owner.job(ptr %self, ptr %cmd) {
  %job = call ptr @make()
  call ptr @llvm.objc.autoreleaseReturnValue(ptr %job)
  ret ptr %job
}

define internal void @Owner.go(ptr %self, ptr %cmd) {
  call ptr @objc_msgSend(ptr %self, ptr @sel.job)
  call void @work()
  ret void
}

declare ptr @make()
declare void @work()
declare ptr @objc_msgSend(ptr, ptr, ...)
