; Arm's IR does not show -fropi and -frwpi, under which no address is known at link time.
; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=thumbv7m-unknown-none-eabi
; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=armv7-linux-gnueabihf
; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=nvptx64-nvidia-cuda
; RUN: -passes=simplifycfg<switch-to-lookup> -mtriple=bpfel

@a = external global i32
@b = external global i32
@c = external global i32

; CHECK-LABEL: @address(
; CHECK-NOT: switch.table
; CHECK: switch i32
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

; CHECK-LABEL: @number(
; CHECK: @switch.table.number
define i32 @number(i32 %k) {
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
  %chosen = phi i32 [ 7, %zero ], [ 100, %one ], [ 3, %two ], [ 0, %entry ]
  ret i32 %chosen
}
