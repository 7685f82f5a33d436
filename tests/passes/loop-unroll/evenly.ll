; RUN: -passes=loop-unroll -check-each
; PRECISE-OUTPUT:

target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

; The two phis swap, and both are used after the loop.
define i64 @multiple_of_four(i64 %x, i64 %y) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a = phi i64 [ %x, %entry ], [ %b, %loop ]
  %b = phi i64 [ %y, %entry ], [ %mixed, %loop ]
  %mixed = xor i64 %a, %i
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 400
  br i1 %more, label %loop, label %exit
exit:
  %result = sub i64 %b, %mixed
  ret i64 %result
}
;> define i64 @multiple_of_four(i64 %x, i64 %y) {
;> entry:
;>   br label %loop.unrolled
;> loop.unrolled:
;>   %i = phi i64 [ 0, %entry ], [ %next6, %loop.unrolled ]
;>   %a = phi i64 [ %x, %entry ], [ %mixed3, %loop.unrolled ]
;>   %b = phi i64 [ %y, %entry ], [ %mixed5, %loop.unrolled ]
;>   %mixed = xor i64 %a, %i
;>   %next = add nuw i64 %i, 1
;>   %mixed1 = xor i64 %b, %next
;>   %next2 = add nuw i64 %next, 1
;>   %mixed3 = xor i64 %mixed, %next2
;>   %next4 = add nuw i64 %next2, 1
;>   %mixed5 = xor i64 %mixed1, %next4
;>   %next6 = add nuw i64 %next4, 1
;>   %more = icmp ult i64 %next6, 400
;>   br i1 %more, label %loop.unrolled, label %exit, !llvm.loop !N
;> exit:
;>   %result = sub i64 %mixed3, %mixed5
;>   ret i64 %result
;> }
