; RUN: -passes=heap-to-stack -enable-heap-to-stack=false
target triple = "x86_64-unknown-linux-gnu"

declare noalias ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"

; A leak checker is to find this.
; CHECK-LABEL: @leaks(
; CHECK: call ptr @malloc(
define i8 @leaks(i64 %index) {
  %bytes = call ptr @malloc(i64 8)
  store i64 1, ptr %bytes
  %address = getelementptr i8, ptr %bytes, i64 %index
  %byte = load i8, ptr %address
  ret i8 %byte
}
