; RUN: -passes=loop-vectorize -mattr=avx2 -check-each

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @fail(i64) noreturn

; A failed bounds check reports its index, which only the original loop has. The sum leaves by the latch.
; CHECK-LABEL: @checked_sum(
; CHECK: @llvm.vector.reduce.add
; CHECK: label %exit, label %vector.unfinished
; CHECK: call void @fail(i64 %i)
; CHECK: exit:
; CHECK-NEXT: phi i32 [ %sum, %inside ], [
define i32 @checked_sum(ptr %a, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %inside ]
  %total = phi i32 [ 0, %entry ], [ %sum, %inside ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %inside, label %outside
inside:
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %sum = add i32 %total, %x
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
outside:
  call void @fail(i64 %i)
  unreachable
exit:
  ret i32 %sum
}

; The last value that was loaded is no phi's, so the original loop runs the last iteration.
; CHECK-LABEL: @checked_last(
; CHECK: store <8 x i32>
; CHECK-NOT: vector.unfinished
; CHECK: ret i32 %x
define i32 @checked_last(ptr noalias %a, ptr noalias %b, i64 %length, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %inside ]
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %inside, label %outside
inside:
  %at = getelementptr inbounds i32, ptr %a, i64 %i
  %x = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr %b, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
outside:
  call void @fail(i64 %i)
  unreachable
exit:
  ret i32 %x
}

; The array has six elements, which is too few to pay for a check of overlap.
; UNCHANGED: @small_array
@six = global [6 x i32] zeroinitializer
define void @small_array(ptr %from, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %from, i64 %i
  %x = load i32, ptr %at
  %to = getelementptr inbounds i32, ptr @six, i64 %i
  store i32 %x, ptr %to
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; After the first 128 iterations, three vectors of four lanes leave fewer to the scalar loop than one of eight would.
; CHECK-LABEL: @constant_remainder(
; CHECK: store <32 x i8>
; CHECK-NOT: store <8 x i8>
; CHECK: store <4 x i8>
define void @constant_remainder(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %at
  %y = xor i8 %x, 5
  store i8 %y, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, 140
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
