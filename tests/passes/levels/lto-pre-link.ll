; RUN: -passes=lto-pre-link<O1>
; RUN: -passes=lto-pre-link<O2>
; RUN: -passes=lto-pre-link<Oz>

; CHECK: define available_externally i32 @for_inlining(
define available_externally i32 @for_inlining(i32 %x) {
  ret i32 %x
}

; CHECK-NOT: @this_files_own
define linkonce_odr i32 @this_files_own(i32 %x) alwaysinline {
  %y = add i32 %x, 3
  ret i32 %y
}

; CHECK-LABEL: define i32 @caller(
; CHECK-NOT: alloca
; CHECK: add i32 %x, 3
; CHECK: call i32 @for_inlining(
; CHECK: call i1 @llvm.is.constant.i32(
; CHECK: call i32 @llvm.objectsize.i32.p0(
; CHECK: call i1 @llvm.type.test(
; CHECK: call void @llvm.assume(
define i32 @caller(i32 %x, ptr %p) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %loaded = load i32, ptr %slot
  %a = call i32 @this_files_own(i32 %loaded)
  %b = call i32 @for_inlining(i32 %a)
  %is_known = call i1 @llvm.is.constant.i32(i32 %b)
  %size = call i32 @llvm.objectsize.i32.p0(ptr %p, i1 false, i1 true, i1 false)
  %is = call i1 @llvm.type.test(ptr %p, metadata !"A")
  call void @llvm.assume(i1 %is)
  %result = select i1 %is_known, i32 %b, i32 %size
  ret i32 %result
}
