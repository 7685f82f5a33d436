; Sends to other receivers, on GNUstep.
; RUN: -passes=objc-direct-calls -objc-closed-world

target triple = "x86_64-unknown-linux-gnu"

@name.get = private constant [4 x i8] c"get\00"
@sel.get = global { ptr, ptr } { ptr @name.get, ptr null }, section "__objc_selectors"
@name.one = private constant [4 x i8] c"one\00"
@sel.one = global { ptr, ptr } { ptr @name.one, ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.A = private constant [2 x i8] c"A\00"
@A.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @A.one, ptr @sel.one, ptr null], [3 x ptr] [ptr @A.get, ptr @sel.get, ptr null]] }
@A.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_A = global [17 x ptr] [ptr @A.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr @A.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@A.entry = global ptr @._OBJC_CLASS_A, section "__objc_classes"

define internal i32 @A.one(ptr %self, ptr %cmd) {
  ret i32 1
}

define internal ptr @A.get(ptr %self, ptr %cmd) {
  ret ptr %self
}

; Nil and small objects read a stand-in. The second guard uses the class that the first has read.
; CHECK-LABEL: define i32 @twice(
; CHECK: icmp ne i64 [[BITS:%\w+]], 0
; CHECK: and i64 [[BITS]], 7
; CHECK: select i1 {{.*}}, ptr %object, ptr @objc.no_object
; CHECK-NEXT: [[ISA:%\w+]] = load atomic ptr, {{.*}} unordered
; CHECK-NEXT: icmp eq ptr [[ISA]], @._OBJC_CLASS_A
; CHECK: call i32 @A.one(ptr %object, ptr @sel.one)
; CHECK: call i32 @objc_msgSend(ptr %object, ptr @sel.one)
; CHECK: [[FIRST:%\w+]] = phi i32
; CHECK-NEXT: icmp eq ptr [[ISA]], @._OBJC_CLASS_A
; CHECK: add i32 [[FIRST]],
define i32 @twice(ptr %object) {
  %first = call i32 @objc_msgSend(ptr %object, ptr @sel.one)
  %second = call i32 @objc_msgSend(ptr %object, ptr @sel.one)
  %sum = add i32 %first, %second
  ret i32 %sum
}

; Each arm takes its own result from the runtime, and unwinds to the handler.
; CHECK-LABEL: define ptr @unwinds(
; CHECK: [[DIRECT:%\w+]] = invoke ptr @A.get(
; CHECK: call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr [[DIRECT]])
; CHECK: [[SENT:%\w+]] = invoke ptr @objc_msgSend(
; CHECK: call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr [[SENT]])
; CHECK: phi ptr [ [[SENT]], {{.*}} ], [ [[DIRECT]],
; CHECK: phi ptr [ %object, {{.*}} ], [ %object,
define ptr @unwinds(ptr %object) personality ptr @personality {
entry:
  %result = invoke ptr @objc_msgSend(ptr %object, ptr @sel.get) to label %done unwind label %handler
done:
  %retained = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %result)
  ret ptr %retained
handler:
  %fallback = phi ptr [ %object, %entry ]
  %pad = landingpad { ptr, i32 } catch ptr null
  ret ptr %fallback
}

; Only the fallback looks the method up.
; CHECK-LABEL: define i32 @legacy(
; CHECK: call i32 @A.one(ptr %object, ptr @sel.one)
; CHECK: call ptr @objc_msg_lookup_sender(
; CHECK: call i32 %method(ptr %receiver, ptr @sel.one)
define i32 @legacy(ptr %object) {
  %place = alloca ptr
  store ptr %object, ptr %place
  %slot = call ptr @objc_msg_lookup_sender(ptr %place, ptr @sel.one, ptr null)
  %field = getelementptr i8, ptr %slot, i64 32
  %method = load ptr, ptr %field
  %receiver = load volatile ptr, ptr %place
  %result = call i32 %method(ptr %receiver, ptr @sel.one)
  ret i32 %result
}

; UNCHANGED: @throws
define void @throws(ptr %object) {
  %result = call i32 @objc_msgSend(ptr %object, ptr @sel.one)
  call void @objc_exception_throw(ptr %object)
  unreachable
}

; UNCHANGED: @smallest
define i32 @smallest(ptr %object) minsize {
  %result = call i32 @objc_msgSend(ptr %object, ptr @sel.one)
  ret i32 %result
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @objc_msg_lookup_sender(ptr, ptr, ptr)
declare i32 @personality(...)
declare void @objc_exception_throw(ptr)
