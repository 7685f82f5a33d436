; RUN: -passes=simplifycfg
; RUN: -passes=sccp,simplifycfg

declare i1 @more()
declare void @work()

; The outer loop may run for ever, whatever the inner one promised.
; CHECK-LABEL: @folded_back_edge(
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @folded_back_edge() {
entry:
  br label %outer
outer:
  %go = call i1 @more()
  br i1 %go, label %inner, label %done
inner:
  call void @work()
  br i1 false, label %inner, label %outer, !llvm.loop !0
done:
  ret void
}

; Two loops share a header. Their latches become one branch, which has the hints of neither.
; CHECK-LABEL: @joined_latches(
; CHECK: select
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @joined_latches(i1 %again) {
entry:
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %head, label %outer.latch, !llvm.loop !0
outer.latch:
  br i1 %again, label %head, label %done
done:
  ret void
}

; CHECK-LABEL: @latches_as_select(
; CHECK: select
; CHECK-NOT: !llvm.loop
; CHECK: }
define void @latches_as_select() {
entry:
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %up, %inner.latch ], [ 0, %outer.latch ]
  %go = call i1 @more(i32 %i)
  br i1 %go, label %inner.latch, label %outer.latch
inner.latch:
  %up = add i32 %i, 1
  br label %head, !llvm.loop !0
outer.latch:
  br label %head
}

; CHECK-LABEL: @latches_of_one_loop(
; CHECK: br i1 {{.*}}, label %head, label %done, !llvm.loop
define void @latches_of_one_loop(i1 %again) {
entry:
  br label %head
head:
  %go = call i1 @more()
  br i1 %go, label %head, label %second, !llvm.loop !0
second:
  br i1 %again, label %head, label %done, !llvm.loop !0
done:
  ret void
}

; CHECK-LABEL: @negated_test(
; CHECK: br i1 %stop, label %done, label %head, !llvm.loop
define void @negated_test() {
entry:
  br label %head
head:
  %stop = call i1 @more()
  %go = xor i1 %stop, true
  br i1 %go, label %head, label %done, !llvm.loop !0
done:
  ret void
}

; The outer loop's hints would be in doubt on a branch of the inner loop.
; CHECK-LABEL: @empty_outer_latch(
; CHECK: outer.latch:
; CHECK-NEXT: br label %outer, !llvm.loop
define void @empty_outer_latch() {
entry:
  br label %outer
outer:
  call void @work()
  br label %inner
inner:
  %go = call i1 @more()
  br i1 %go, label %body, label %outer.latch
body:
  call void @work()
  br label %inner
outer.latch:
  br label %outer, !llvm.loop !0
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
