; RUN: -passes=instcombine -mtriple=x86_64-linux-gnu
; RUN: -passes=instcombine -mtriple=aarch64-linux-musl
; RUN: -passes=instcombine -mtriple=x86_64-freebsd

declare i32 @memcmp(ptr, ptr, i64)

; CHECK: call i32 @bcmp(
define i1 @same(ptr %a, ptr %b, i64 %n) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}
