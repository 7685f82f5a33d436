; RUN: -passes=instsimplify

; CHECK-LABEL: @decided_by_the_way_in(
; CHECK: ret i1 true
; CHECK: ret i1 false
define i1 @decided_by_the_way_in(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %then, label %else
then:
  %non_zero = icmp ne i32 %x, 0
  ret i1 %non_zero
else:
  %seven = icmp eq i32 %x, 7
  ret i1 %seven
}

; UNCHANGED: @both_ways_lead_here
define i1 @both_ways_lead_here(i32 %x) {
entry:
  %positive = icmp sgt i32 %x, 0
  br i1 %positive, label %next, label %next
next:
  %non_zero = icmp ne i32 %x, 0
  ret i1 %non_zero
}
