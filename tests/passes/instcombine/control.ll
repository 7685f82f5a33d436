; RUN: -passes=instcombine

target datalayout = "e-n8:16:32:64"

declare void @use(i32)

; CHECK-LABEL: @weights_follow_the_edges(
; CHECK-NEXT: icmp eq i32 %x, 0
; CHECK-NEXT: label %no, label %yes, !prof
define i32 @weights_follow_the_edges(i32 %x) {
  %c = icmp ne i32 %x, 0
  br i1 %c, label %yes, label %no, !prof !0
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: @narrow_switch(
; CHECK-NEXT: switch i8 %x
; CHECK-NEXT: i8 -56, label %yes
define i32 @narrow_switch(i8 %x) {
  %wide = zext i8 %x to i32
  switch i32 %wide, label %no [ i32 200, label %yes ]
yes:
  ret i32 1
no:
  ret i32 2
}

; UNCHANGED: @impossible_case_keeps_its_edge
define i32 @impossible_case_keeps_its_edge(i8 %x) {
  %wide = zext i8 %x to i32
  switch i32 %wide, label %no [ i32 300, label %yes ]
yes:
  ret i32 1
no:
  ret i32 2
}

; CHECK-LABEL: @into_phi(
; CHECK: %r = phi i32 [ 11, %entry ], [ 12, %side ]
; CHECK-NEXT: ret i32 %r
define i32 @into_phi(i1 %c) {
entry:
  br i1 %c, label %side, label %join
side:
  br label %join
join:
  %x = phi i32 [ 1, %entry ], [ 2, %side ]
  %r = add i32 %x, 10
  ret i32 %r
}

; CHECK-LABEL: @out_of_phi(
; CHECK: phi i32 [ %a, %left ], [ %b, %right ]
; CHECK-NEXT: %r = mul i32
define i32 @out_of_phi(i1 %c, i32 %a, i32 %b) {
  br i1 %c, label %left, label %right
left:
  %x = mul nsw i32 %a, 7
  br label %join
right:
  %y = mul i32 %b, 7
  br label %join
join:
  %r = phi i32 [ %x, %left ], [ %y, %right ]
  ret i32 %r
}

; UNCHANGED: @divisor_is_not_speculated
define i32 @divisor_is_not_speculated(i1 %c, i32 %x) {
  %divisor = select i1 %c, i32 %x, i32 5
  %r = udiv i32 100, %divisor
  ret i32 %r
}

; CHECK-LABEL: @sunk(
; CHECK-NEXT: %kept = load
; CHECK: yes:
; CHECK-NEXT: %moved = mul
define i32 @sunk(i1 %c, ptr %p) {
  %kept = load i32, ptr %p
  %moved = mul i32 %kept, 7
  store i32 0, ptr %p
  br i1 %c, label %yes, label %no
yes:
  ret i32 %moved
no:
  ret i32 0
}

; UNCHANGED: @not_sunk_into_a_loop
define void @not_sunk_into_a_loop(i32 %x) {
  %y = mul i32 %x, 7
  br label %loop
loop:
  call void @use(i32 %y)
  br label %loop
}

; CHECK-LABEL: @unreachable_cycle(
; CHECK: ret i32 %x
define i32 @unreachable_cycle(i32 %x) {
entry:
  br label %join
never:
  %self = add i32 %self, 1
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ %self, %never ]
  ret i32 %r
}

; CHECK: !{!"branch_weights", i32 1, i32 9}
!0 = !{!"branch_weights", i32 9, i32 1}
