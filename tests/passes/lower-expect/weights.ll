; RUN: -passes=lower-expect

; CHECK-LABEL: @unlikely(
; CHECK-NOT: call
; CHECK: br i1 %test, label %rare, label %usual, !prof [[RARE:!\d+]]
; CHECK: ], !prof [[CASE:!\d+]]
; CHECK: [[RARE]] = !{!"branch_weights", !"expected", i32 1, i32 2000}
; CHECK: [[CASE]] = !{!"branch_weights", !"expected", i32 536870913, i32 536870913, i32 1073741824}
define void @unlikely(i64 %x, i32 %y) {
  %hint = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %test = icmp ne i64 %hint, 0
  br i1 %test, label %rare, label %usual
rare:
  %guess = call i32 @llvm.expect.with.probability.i32(i32 %y, i32 7, double 0.5)
  switch i32 %guess, label %usual [ i32 3, label %usual  i32 7, label %rare ]
usual:
  ret void
}
