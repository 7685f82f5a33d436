; With -mregparm, `putchar` takes its argument in a register, which a variadic function does not.
; RUN: -passes=instcombine
target triple = "i386-unknown-linux-gnu"

@format = private constant [3 x i8] c"%c\00"

declare i32 @printf(ptr, ...)

; UNCHANGED: @print
define void @print(i32 %letter) {
  %count = call i32 (ptr, ...) @printf(ptr @format, i32 %letter)
  ret void
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"NumRegisterParameters", i32 3}
