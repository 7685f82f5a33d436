; RUN: -passes=indvars

target datalayout = "n8:16:32:64"

declare void @use(i64)

; The first sum is zero even if %step is poison, so it is no multiple of %step.
; CHECK-LABEL: @second_counter(
; CHECK-NOT: mul
; CHECK: %wide = sext i32 %sum to i64
; CHECK-NEXT: call void @use(i64 %wide)
define void @second_counter(i32 %step, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %j = phi i32 [ 0, %entry ], [ %j.next, %loop ]
  %sum = add nsw i32 %i, %j
  %wide = sext i32 %sum to i64
  call void @use(i64 %wide)
  %i.next = add nsw i32 %i, 1
  %j.next = add nsw i32 %j, %step
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A product is poison from the start.
; CHECK-LABEL: @product(
; CHECK: mul i64 %i.wide,
define void @product(i32 %step, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %product = mul nsw i32 %i, %step
  %wide = sext i32 %product to i64
  call void @use(i64 %wide)
  %i.next = add nsw i32 %i, 1
  %more = icmp slt i32 %i.next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
