; Outside code may send a setter that the module does not, even to a class that is internalized.
; RUN: -passes=objc-arc-ivars,objc-arc-ownership -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "x86_64-unknown-linux-gnu"

; CHECK: A.unsent is not set once: @A.setUnsent writes it
define internal void @A.setUnsent(ptr %self, ptr %cmd, ptr %value) {
  %unsent.1.offset = load i64, ptr @unsent
  %unsent.1 = getelementptr i8, ptr %self, i64 %unsent.1.offset
  call void @llvm.objc.storeStrong(ptr %unsent.1, ptr %value)
  ret void
}

; CHECK-LABEL: define void @read(
; CHECK: %value = load ptr, ptr %slot, align 8{{$}}
; CHECK-NEXT: @llvm.objc.retain(ptr %value)
; CHECK-NEXT: @outside(ptr %object)
; CHECK-NEXT: @outside(ptr %value)
; CHECK-NEXT: @llvm.objc.release(ptr %value)
define void @read(ptr %object) {
  call ptr @llvm.objc.retain(ptr %object)
  %offset = load i64, ptr @unsent
  %slot = getelementptr i8, ptr %object, i64 %offset
  %value = load ptr, ptr %slot
  call ptr @llvm.objc.retain(ptr %value)
  call void @outside(ptr %object)
  call void @outside(ptr %value)
  call void @llvm.objc.release(ptr %value)
  call void @llvm.objc.release(ptr %object)
  ret void
}

declare void @outside(ptr)

@name.setUnsent = private constant [11 x i8] c"setUnsent:\00"
@sel.setUnsent = weak_odr hidden global [2 x ptr] [ptr @name.setUnsent, ptr null], section "__objc_selectors"
@object = private constant [2 x i8] c"@\00"
@._OBJC_CLASS_NSObject = external global ptr
%ivar = type { ptr, ptr, ptr, i32, i32 }

@name.A = private constant [2 x i8] c"A\00"
@name.unsent = private constant [7 x i8] c"unsent\00"
@unsent = hidden global i64 0
@A.ivars = internal global { i32, i64, [1 x %ivar] } { i32 0, i64 32, [1 x %ivar] [
  %ivar { ptr @name.unsent, ptr @object, ptr @unsent, i32 8, i32 1 }] }
@A.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 0, i64 24, [1 x [3 x ptr]] [
  [3 x ptr] [ptr @A.setUnsent, ptr @sel.setUnsent, ptr null]] }
@A.properties = internal global { i32, i32, ptr, [1 x [2 x ptr]] } { i32 0, i32 40, ptr null, [1 x [2 x ptr]] [
  [2 x ptr] [ptr @name.unsent, ptr @object]] }
@A.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_A = internal global [17 x ptr] [ptr @A.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.A, ptr null, ptr null, ptr null, ptr @A.ivars, ptr @A.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr @A.properties]
@A.entry = global ptr @._OBJC_CLASS_A, section "__objc_classes"
