; RUN: -passes=jump-threading

declare void @use(i32)
declare i32 @get()
declare void @barrier() convergent

; The copy's sum meets the original's in a new phi.
; CHECK-LABEL: @constant_input(
; CHECK: br i1 %c, label %[[COPY:join.thread]], label %unknown
; CHECK: [[COPY]]:
; CHECK-NEXT: br label %zero
; CHECK: zero:
; CHECK-NEXT: phi i32 {{.*}}[ 5, %[[COPY]] ]
define void @constant_input(i1 %c) {
entry:
  br i1 %c, label %join, label %unknown
unknown:
  %v = call i32 @get()
  br label %join
join:
  %x = phi i32 [ 0, %entry ], [ %v, %unknown ]
  %sum = add i32 %x, 5
  %is_zero = icmp eq i32 %x, 0
  br i1 %is_zero, label %zero, label %exit
zero:
  call void @use(i32 %sum)
  ret void
exit:
  ret void
}

; CHECK-LABEL: @repeated_test(
; CHECK: br i1
; CHECK-NOT: br i1
define void @repeated_test(i32 %x) {
entry:
  %first = icmp ult i32 %x, 10
  br i1 %first, label %small, label %second
small:
  call void @use(i32 1)
  br label %second
second:
  %again = icmp ugt i32 %x, 9
  br i1 %again, label %large, label %exit
large:
  call void @use(i32 2)
  br label %exit
exit:
  ret void
}

; Both joins are threaded in one round, so the copy of the first must take the right way through the second.
; CHECK-LABEL: @adjacent(
; CHECK: br i1 %d, label %[[COPY:first.thread]], label %other
; CHECK: [[COPY]]:
; CHECK-NEXT: br label %[[YES:[a-z.]+]]
; CHECK: [[YES]]:
; CHECK-NEXT: ret i32 1
define i32 @adjacent(i1 %c, i1 %d, i1 %e) {
entry:
  br i1 %c, label %split, label %second
split:
  br i1 %d, label %first, label %other
other:
  call void @use(i32 0)
  br label %first
first:
  %go = phi i1 [ true, %split ], [ %e, %other ]
  br i1 %go, label %second, label %third
third:
  call void @use(i32 3)
  br label %second
second:
  %way = phi i1 [ false, %entry ], [ true, %first ], [ false, %third ]
  br i1 %way, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

; UNCHANGED: @convergent
define void @convergent(i1 %c, i1 %d) convergent {
entry:
  br i1 %c, label %join, label %side
side:
  br label %join
join:
  %x = phi i1 [ true, %entry ], [ %d, %side ]
  call void @barrier()
  br i1 %x, label %yes, label %no
yes:
  ret void
no:
  ret void
}

; UNCHANGED: @loop_header
define void @loop_header() {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %v, %body ]
  %done = icmp eq i32 %x, 0
  br i1 %done, label %exit, label %body
body:
  %v = call i32 @get()
  br label %loop
exit:
  ret void
}
