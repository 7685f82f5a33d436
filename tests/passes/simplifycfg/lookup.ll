; RUN: -passes=simplifycfg<switch-to-lookup>

target datalayout = "e-n8:16:32:64"

@local = thread_local global i8 0

; CHECK: @switch.table.array = private unnamed_addr constant [3 x i32] [i32 7, i32 2, i32 40]

; CHECK-LABEL: @array(
; CHECK: [[INDEX:%\w+]] = sub i32 %x, -1
; CHECK: icmp ult i32 [[INDEX]], 3
; CHECK: load i32
define i32 @array(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 -1, label %a  i32 0, label %b  i32 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ 7, %a ], [ 2, %b ], [ 40, %c ], [ zeroinitializer, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @linear(
; CHECK: mul i32 {{.*}}, 5
; CHECK-NEXT: add i32 {{.*}}, 10
define i32 @linear(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 -1, label %a  i32 0, label %b  i32 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ 10, %a ], [ 15, %b ], [ 20, %c ], [ zeroinitializer, %entry ]
  ret i32 %r
}

; CHECK-LABEL: @bitmap(
; CHECK: lshr i64 131847,
define i8 @bitmap(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 -1, label %a  i32 0, label %b  i32 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i8 [ 7, %a ], [ 3, %b ], [ 2, %c ], [ zeroinitializer, %entry ]
  ret i8 %r
}

; UNCHANGED: @no_tables
define i32 @no_tables(i32 %x) "no-jump-tables"="true" {
entry:
  switch i32 %x, label %join [ i32 -1, label %a  i32 0, label %b  i32 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi i32 [ 7, %a ], [ 2, %b ], [ 40, %c ], [ zeroinitializer, %entry ]
  ret i32 %r
}

; UNCHANGED: @thread_local
define ptr @thread_local(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 -1, label %a  i32 0, label %b  i32 1, label %c ]
a:
  br label %join
b:
  br label %join
c:
  br label %join
join:
  %r = phi ptr [ @local, %a ], [ @array, %b ], [ @linear, %c ], [ zeroinitializer, %entry ]
  ret ptr %r
}
