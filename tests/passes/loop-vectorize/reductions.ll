; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; A partial sum may overflow where the running one does not.
; CHECK-LABEL: @sum(
; CHECK: add <4 x i32>
; CHECK: @llvm.vector.reduce.add.v4i32
define i32 @sum(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = add nsw i32 %old, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; CHECK-LABEL: @greatest(
; CHECK: @llvm.vector.reduce.smax.v4i32
define i32 @greatest(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = call i32 @llvm.smax.i32(i32 %old, i32 %x)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; UNCHANGED: @ordered
define float @ordered(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %new = fadd float %old, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; CHECK-LABEL: @reassociated(
; CHECK: phi <4 x float> [ splat (float -0.000000e+00)
; CHECK: call reassoc float @llvm.vector.reduce.fadd
define float @reassociated(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %new = fadd reassoc float %old, %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; Which zero is greatest depends on the order, so the original loop finds that.
; CHECK-LABEL: @sign_of_zero(
; CHECK: @llvm.vector.reduce.fmax
; CHECK: fcmp oeq float
; CHECK-NEXT: freeze i1
; CHECK-NEXT: br i1
define float @sign_of_zero(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi float [ -1.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %new = call float @llvm.maxnum.f32(float %old, float %x)
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; UNCHANGED: @may_be_nan
define float @may_be_nan(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi float [ 0.0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds float, ptr %a, i64 %i
  %x = load float, ptr %x.at
  %is = fcmp ogt float %old, %x
  %new = select i1 %is, float %old, float %x
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret float %new
}

; CHECK-LABEL: @any(
; CHECK: [[ANY:%[0-9]+]] = call i1 @llvm.vector.reduce.or
; CHECK-NEXT: select i1 [[ANY]], i32 7, i32 0
define i32 @any(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp slt i32 %x, 0
  %new = select i1 %is, i32 7, i32 %old
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; UNCHANGED: @mixed
define i32 @mixed(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %more.x = add i32 %old, %x
  %new = mul i32 %more.x, 3
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; UNCHANGED: @running
define i32 @running(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %new = add i32 %old, %x
  store i32 %new, ptr %x.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}

; CHECK-LABEL: @conditional(
; CHECK: select <4 x i1> {{.*}}, <4 x i32> zeroinitializer
; CHECK-NEXT: add <4 x i32>
define i32 @conditional(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %old = phi i32 [ 0, %entry ], [ %new, %loop ]
  %x.at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %x.at
  %is = icmp sgt i32 %x, 9
  %sum = add i32 %old, %x
  %new = select i1 %is, i32 %sum, i32 %old
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %new
}
