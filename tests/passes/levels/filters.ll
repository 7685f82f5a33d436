; RUN: -O2

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

declare void @panic(i64) noreturn

; `for j in i - 1..i + 3 { sum += a[j] }`, with its bounds check. The loop over `i` is the one to vectorize, and each
; tap is a load of its own.
; CHECK-LABEL: @checked_window(
; CHECK: vector.body:
; CHECK-NOT: shufflevector
; CHECK: store <4 x i32>
define void @checked_window(ptr noalias %out, ptr noalias %a, i64 range(i64 0, 1000000) %len, i64 range(i64 2, 1000000) %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 1, %entry ], [ %next_i, %done ]
  %from = add i64 %i, -1
  %to = add i64 %i, 3
  br label %test
test:
  %j = phi i64 [ %from, %outer ], [ %next_j, %tap ]
  %sum = phi i32 [ 0, %outer ], [ %next_sum, %tap ]
  %has_more = icmp ult i64 %j, %to
  br i1 %has_more, label %check, label %done
check:
  %is_inside = icmp ult i64 %j, %len
  br i1 %is_inside, label %tap, label %fail
tap:
  %source = getelementptr inbounds i32, ptr %a, i64 %j
  %value = load i32, ptr %source
  %next_sum = add i32 %sum, %value
  %next_j = add nuw i64 %j, 1
  br label %test
done:
  %target = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %sum, ptr %target
  %next_i = add nuw i64 %i, 1
  %goes_on = icmp ult i64 %next_i, %n
  br i1 %goes_on, label %outer, label %exit
fail:
  call void @panic(i64 %j)
  unreachable
exit:
  ret void
}

; Eight taps would fill two vectors, but then each output would need a sum across its lanes.
; CHECK-LABEL: @window(
; CHECK-NOT: llvm.vector.reduce
; CHECK: store <4 x i32>
define void @window(ptr noalias %out, ptr noalias %a, i64 %n) {
entry:
  br label %outer
outer:
  %i = phi i64 [ 0, %entry ], [ %next_i, %done ]
  br label %tap
tap:
  %k = phi i64 [ 0, %outer ], [ %next_k, %tap ]
  %sum = phi i32 [ 0, %outer ], [ %next_sum, %tap ]
  %j = add i64 %i, %k
  %source = getelementptr inbounds i32, ptr %a, i64 %j
  %value = load i32, ptr %source
  %next_sum = add i32 %sum, %value
  %next_k = add nuw i64 %k, 1
  %has_more = icmp ult i64 %next_k, 8
  br i1 %has_more, label %tap, label %done
done:
  %target = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %next_sum, ptr %target
  %next_i = add nuw i64 %i, 1
  %goes_on = icmp ult i64 %next_i, %n
  br i1 %goes_on, label %outer, label %exit
exit:
  ret void
}

; Two cursors with an end each. That they do not step over their ends is tested at run time.
; CHECK-LABEL: @two_ranges(
; CHECK: store <4 x i32>
define void @two_ranges(ptr noalias %a, ptr %a_end, ptr noalias %b, ptr %b_end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %a, %entry ], [ %next_p, %loop ]
  %q = phi ptr [ %b, %entry ], [ %next_q, %loop ]
  %value = load i32, ptr %q
  %tripled = mul i32 %value, 3
  store i32 %tripled, ptr %p
  %next_p = getelementptr inbounds i8, ptr %p, i64 4
  %next_q = getelementptr inbounds i8, ptr %q, i64 4
  %ends_a = icmp eq ptr %next_p, %a_end
  %ends_b = icmp eq ptr %next_q, %b_end
  %ends = select i1 %ends_a, i1 true, i1 %ends_b
  br i1 %ends, label %exit, label %loop
exit:
  ret void
}
