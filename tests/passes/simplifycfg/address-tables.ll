; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=armv7-linux-gnueabihf
; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=x86_64-linux-gnu

$group = comdat any

@a = external global i32
@b = external global i32
@c = external global i32
@own = thread_local global i32 0
@imported = external dllimport global i32
@grouped = internal global i32 0, comdat($group)

; CHECK-LABEL: @address(
; CHECK: @switch.table.address
define ptr @address(i32 %k) {
entry:
  switch i32 %k, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %chosen = phi ptr [ @a, %zero ], [ @b, %one ], [ @c, %two ], [ null, %entry ]
  ret ptr %chosen
}

; CHECK-LABEL: @thread_local(
; CHECK: switch i32
define ptr @thread_local(i32 %k) {
entry:
  switch i32 %k, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %chosen = phi ptr [ @a, %zero ], [ @b, %one ], [ @own, %two ], [ null, %entry ]
  ret ptr %chosen
}

; CHECK-LABEL: @dllimport(
; CHECK: switch i32
define ptr @dllimport(i32 %k) {
entry:
  switch i32 %k, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %chosen = phi ptr [ @a, %zero ], [ @b, %one ], [ @imported, %two ], [ null, %entry ]
  ret ptr %chosen
}

; CHECK-LABEL: @discardable(
; CHECK: switch i32
define ptr @discardable(i32 %k) {
entry:
  switch i32 %k, label %join [ i32 0, label %zero
                               i32 1, label %one
                               i32 2, label %two ]
zero:
  br label %join
one:
  br label %join
two:
  br label %join
join:
  %chosen = phi ptr [ @a, %zero ], [ @b, %one ], [ @grouped, %two ], [ null, %entry ]
  ret ptr %chosen
}

!llvm.module.flags = !{!0}
!0 = !{i32 8, !"PIC Level", i32 2}
