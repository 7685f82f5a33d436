; RUN: -passes=inferattrs
target triple = "x86_64-pc-linux-gnu"

; CHECK: memory(argmem: read)
; CHECK-NEXT: declare i64 @strlen(ptr readonly captures(none))
declare i64 @strlen(ptr)
; CHECK: allockind("alloc,uninitialized") allocsize(0)
; CHECK-NEXT: declare noalias ptr @malloc(i64)
declare ptr @malloc(i64)

; The wrong prototype, a declaration that opts out, and a caller that does.
; CHECK: declare i64 @strcmp(ptr, ptr){{$}}
declare i64 @strcmp(ptr, ptr)
; CHECK: declare void @free(ptr) #
declare void @free(ptr) nobuiltin
; CHECK: declare i32 @puts(ptr){{$}}
declare i32 @puts(ptr)

define void @freestanding() "no-builtin-puts" { ret void }
