; RUN: -passes=instcombine -mtriple=aarch64-linux-android21
; RUN: -passes=instcombine -mtriple=x86_64-linux-none
; RUN: -passes=instcombine -mtriple=x86_64-linux-llvm
; RUN: -passes=instcombine -mtriple=x86_64-netbsd
; RUN: -passes=instcombine -mtriple=arm64-apple-macosx14
; RUN: -passes=instcombine -mtriple=x86_64-pc-windows-msvc
; RUN: -passes=instcombine -mtriple=nvptx64-nvidia-cuda

declare i32 @memcmp(ptr, ptr, i64)

; UNCHANGED: @same
define i1 @same(ptr %a, ptr %b, i64 %n) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}
