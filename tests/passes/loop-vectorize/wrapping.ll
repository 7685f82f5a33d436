; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

; The elements are adjacent only until the index wraps around.
; CHECK-LABEL: @narrow_index(
; CHECK: [[ROOM:%[0-9]+]] = sub i64 255,
; CHECK: icmp ult i64 [[ROOM]],
; CHECK: load <4 x i32>
define void @narrow_index(ptr noalias %a, ptr noalias %b, i8 %first, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = phi i8 [ %first, %entry ], [ %later, %loop ]
  %wide = zext i8 %index to i64
  %later = add i8 %index, 1
  %x.at = getelementptr inbounds i32, ptr %a, i64 %wide
  %x = load i32, ptr %x.at
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The loop never ends if the bound is the greatest integer.
; CHECK-LABEL: @inclusive(
; CHECK: sub i64 4294967295,
; CHECK: store <4 x i32>
define void @inclusive(ptr %a, i32 %last) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %wide = zext i32 %i to i64
  %at = getelementptr i32, ptr %a, i64 %wide
  store i32 %i, ptr %at
  %next = add i32 %i, 1
  %more = icmp ule i32 %next, %last
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @meeting(
; CHECK: store <4 x i32>
define void @meeting(ptr %a, i64 %last) {
entry:
  br label %loop
loop:
  %low = phi i64 [ 0, %entry ], [ %up, %loop ]
  %high = phi i64 [ %last, %entry ], [ %down, %loop ]
  %from = getelementptr i32, ptr %a, i64 %high
  %x = load i32, ptr %from
  %to = getelementptr i32, ptr %a, i64 %low
  store i32 %x, ptr %to
  %up = add i64 %low, 1
  %down = add i64 %high, -1
  %more = icmp slt i64 %up, %down
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
