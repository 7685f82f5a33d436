; `[self.job run:self]`, where `run:` may clear `job`. With the getter inlined, the receiver still outlives its method.
; RUN: -O2 -objc-closed-world
; RUN: -passes=lto<O2> -objc-closed-world
; CHECK-LABEL: define internal void @Owner.go(
; CHECK-NOT: @sel.job
; CHECK: call ptr @llvm.objc.retain(
; CHECK-NEXT: call void @objc_msgSend(
; CHECK-NEXT: call void @llvm.objc.release(

target triple = "x86_64-unknown-linux-gnu"

@name.go = private constant [3 x i8] c"go\00"
@sel.go = global { ptr, ptr } { ptr @name.go, ptr null }, section "__objc_selectors"
@name.job = private constant [4 x i8] c"job\00"
@sel.job = global { ptr, ptr } { ptr @name.job, ptr null }, section "__objc_selectors"
@"name.run:" = private constant [5 x i8] c"run:\00"
@"sel.run:" = global { ptr, ptr } { ptr @"name.run:", ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.Owner = private constant [6 x i8] c"Owner\00"
@Owner.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Owner.job, ptr @sel.job, ptr null], [3 x ptr] [ptr @Owner.go, ptr @sel.go, ptr null]] }
@Owner.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Owner, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Owner = global [17 x ptr] [ptr @Owner.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Owner, ptr null, ptr null, ptr null, ptr null, ptr @Owner.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Owner.entry = global ptr @._OBJC_CLASS_Owner, section "__objc_classes"

define internal ptr @Owner.job(ptr %self, ptr %cmd) {
  %field = getelementptr i8, ptr %self, i64 8
  %job = load ptr, ptr %field
  ret ptr %job
}

define internal void @Owner.go(ptr %self, ptr %cmd) {
  %job = call ptr @objc_msgSend(ptr %self, ptr @sel.job) [ "clang.arc.attachedcall"(ptr @llvm.objc.retainAutoreleasedReturnValue) ]
  call void (...) @llvm.objc.clang.arc.noop.use(ptr %job)
  call void @objc_msgSend(ptr %job, ptr @"sel.run:", ptr %self)
  call void @llvm.objc.release(ptr %job), !clang.imprecise_release !{}
  ret void
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
