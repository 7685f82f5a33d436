; RUN: -passes=mergereturn

; CHECK-LABEL: @exits(
; CHECK: musttail call
; CHECK-NEXT: ret i32 %t
; CHECK: @llvm.experimental.deoptimize
; CHECK-NEXT: ret i32 %d
; CHECK: br label %UnifiedUnreachableBlock
; CHECK: br label %UnifiedUnreachableBlock
; CHECK: %UnifiedRetVal = phi i32 [ 1, %one ], [ %x, %same ]
; CHECK-NEXT: ret i32 %UnifiedRetVal
define i32 @exits(i32 %x) {
  switch i32 %x, label %one [ i32 0, label %same i32 1, label %tail i32 2, label %deopt i32 3, label %a i32 4, label %b ]
one:
  ret i32 1
same:
  ret i32 %x
tail:
  %t = musttail call i32 @exits(i32 0)
  ret i32 %t
deopt:
  %d = call i32 (...) @llvm.experimental.deoptimize.i32() [ "deopt"() ]
  ret i32 %d
a:
  unreachable
b:
  unreachable
}

; UNCHANGED: @one_can_move
define void @one_can_move(i1 %c) {
  br i1 %c, label %tail, label %plain
tail:
  musttail call void @one_can_move(i1 false)
  ret void
plain:
  ret void
}
