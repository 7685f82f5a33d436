; No call is added of a function that the module defines, or that the caller was compiled not to know.
; RUN: -passes=instcombine
target triple = "x86_64-unknown-linux-gnu"

@text = private constant [20 x i8] c"a line of some text\00"

declare ptr @strcpy(ptr, ptr)

declare i32 @memcmp(ptr, ptr, i64)

; UNCHANGED: @same
define i1 @same(ptr %a, ptr %b, i64 %n) {
  %order = call i32 @memcmp(ptr %a, ptr %b, i64 %n)
  %same = icmp eq i32 %order, 0
  ret i1 %same
}

define i32 @bcmp(ptr %a, ptr %b, i64 %n) {
  %same = call i1 @same(ptr %a, ptr %b, i64 %n)
  %result = select i1 %same, i32 0, i32 1
  ret i32 %result
}

; UNCHANGED: @copy
define void @copy(ptr %to) "no-builtin-memcpy" {
  %end = call ptr @strcpy(ptr %to, ptr @text)
  ret void
}
