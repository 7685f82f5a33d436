; RUN: -passes=simplifycfg

declare void @use(i32)
declare i1 @more()

; CHECK-LABEL: @constant_branches(
; CHECK-NEXT: entry:
; CHECK-NEXT: call void @use(i32 1)
; CHECK-NEXT: ret i32 7
; CHECK-NEXT: }
define i32 @constant_branches() {
entry:
  br i1 true, label %taken, label %spin
spin:
  %i = phi i32 [ 0, %entry ], [ %next, %spin ]
  %next = add i32 %i, 1
  %again = call i1 @more()
  br i1 %again, label %spin, label %join
taken:
  call void @use(i32 1)
  br label %join
join:
  %r = phi i32 [ 7, %taken ], [ %next, %spin ]
  switch i32 %r, label %other [ i32 7, label %exit ]
other:
  ret i32 0
exit:
  ret i32 %r
}

; CHECK-LABEL: @self_reference(
; CHECK-NOT: add
define void @self_reference() {
  ret void
dead:
  %x = add i32 %x, 1
  br label %dead
}

; CHECK-LABEL: @phi_of_constants(
; CHECK: br i1 %a, label %right, label %no
; CHECK-NOT: phi
; CHECK: br i1 %b, label %yes, label %no
define void @phi_of_constants(i1 %a) {
entry:
  br i1 %a, label %right, label %join
right:
  %b = call i1 @more()
  br label %join
join:
  %both = phi i1 [ false, %entry ], [ %b, %right ]
  br i1 %both, label %yes, label %no
yes:
  call void @use(i32 1)
  ret void
no:
  ret void
}

; CHECK-LABEL: @implied(
; CHECK-NOT: icmp ult i32 %x, 20
; CHECK-NOT: @use(i32 2)
define void @implied(i32 %x) {
  %small = icmp ult i32 %x, 10
  br i1 %small, label %inner, label %exit
inner:
  call void @use(i32 1)
  %medium = icmp ult i32 %x, 20
  br i1 %medium, label %exit, label %never
never:
  call void @use(i32 2)
  ret void
exit:
  ret void
}

; UNCHANGED: @only_latch
define void @only_latch(i1 %a) {
entry:
  br label %loop
loop:
  call void @use(i32 0)
  br i1 %a, label %side, label %latch
side:
  %go = call i1 @more()
  br i1 %go, label %latch, label %exit
latch:
  br label %loop
exit:
  ret void
}

; CHECK-LABEL: @loop_hints(
; CHECK: br i1 %go, label %loop, label %exit, !llvm.loop
define void @loop_hints() {
entry:
  br label %loop
loop:
  %go = call i1 @more()
  br i1 %go, label %latch, label %exit
latch:
  br label %loop, !llvm.loop !0
exit:
  ret void
}

; UNCHANGED: @address_taken
define void @address_taken(ptr %slot, ptr %to) {
  store ptr blockaddress(@address_taken, %empty), ptr %slot
  indirectbr ptr %to, [label %empty, label %exit]
empty:
  br label %exit
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
