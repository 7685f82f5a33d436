; RUN: -passes=loop-bound-split,loop-vectorize
target datalayout = "e-i64:64-n8:16:32:64"
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @clamped_above(
; CHECK: load <4 x i32>
; CHECK: @llvm.umin.i64(i64 %next{{[0-9]*}}, i64 %last
define void @clamped_above(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %last = add i64 %n, -1
  %index = call i64 @llvm.umin.i64(i64 %next, i64 %last)
  %from = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @for_size(
; CHECK-NOT: unrolled
; CHECK: ret void
define void @for_size(ptr noalias %a, ptr noalias %b, i64 %n) optsize {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %last = add i64 %n, -1
  %index = call i64 @llvm.umin.i64(i64 %next, i64 %last)
  %from = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @far_from_the_end(
; CHECK-NOT: unrolled
; CHECK: ret void
define void @far_from_the_end(ptr noalias %a, ptr noalias %b, i64 %n, i64 %m) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %index = call i64 @llvm.umin.i64(i64 %next, i64 %m)
  %from = getelementptr inbounds i32, ptr %a, i64 %index
  %x = load i32, ptr %from
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %done = icmp eq i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @chunks(
; CHECK: xor <16 x i8>
define void @chunks(ptr %a, i64 %n) {
entry:
  br label %loop
loop:
  %left = phi i64 [ %n, %entry ], [ %rest, %latch ]
  %chunk = phi ptr [ %a, %entry ], [ %end, %latch ]
  %length = call i64 @llvm.umin.i64(i64 %left, i64 4)
  %end = getelementptr inbounds i8, ptr %chunk, i64 %length
  %rest = sub i64 %left, %length
  br label %inner
inner:
  %at = phi ptr [ %chunk, %loop ], [ %next, %inner ]
  %x = load i8, ptr %at
  %y = xor i8 %x, -1
  store i8 %y, ptr %at
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %is_last = icmp eq ptr %next, %end
  br i1 %is_last, label %latch, label %inner
latch:
  %done = icmp eq i64 %rest, 0
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: @inclusive(
; CHECK: store <4 x i32>
define void @inclusive(ptr %a, i64 %last) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  store i32 7, ptr %at
  %is_less = icmp ult i64 %i, %last
  %step = zext i1 %is_less to i64
  %next = add nuw i64 %i, %step
  br i1 %is_less, label %loop, label %exit
exit:
  ret void
}
