; RUN: -passes=jump-threading

declare void @skip(i64)
declare void @step()
declare void @work()
declare i1 @more()

; `for x in iter.skip(3)`
; CHECK-LABEL: @skipping(
; CHECK-NOT: phi
; CHECK: call void @skip(i64 3)
; CHECK-NOT: icmp
; CHECK: ret void
define void @skipping() {
entry:
  br label %loop
loop:
  %left = phi i64 [ 3, %entry ], [ %still_left, %body ]
  %is_plain = icmp eq i64 %left, 0
  br i1 %is_plain, label %later, label %first
first:
  call void @skip(i64 %left)
  br label %body
later:
  call void @step()
  br label %body
body:
  %still_left = phi i64 [ 0, %first ], [ %left, %later ]
  %goes_on = call i1 @more()
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}

; The loop would be entered at both %middle and %body.
; UNCHANGED: @two_ways_on
define void @two_ways_on() {
entry:
  br label %loop
loop:
  %is_first = phi i1 [ true, %entry ], [ false, %body ]
  br i1 %is_first, label %first, label %later
first:
  %works = call i1 @more()
  br i1 %works, label %middle, label %body
later:
  call void @step()
  br label %middle
middle:
  call void @work()
  br label %body
body:
  %goes_on = call i1 @more()
  br i1 %goes_on, label %loop, label %exit
exit:
  ret void
}
