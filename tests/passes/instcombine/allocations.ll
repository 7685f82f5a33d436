; An unread block need not be allocated, unless the allocator may refuse the request.
; RUN: -passes=instcombine
target triple = "x86_64-unknown-linux-gnu"

declare ptr @malloc(i64) allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare ptr @calloc(i64, i64) allockind("alloc,zeroed") allocsize(0, 1) "alloc-family"="malloc"
declare ptr @aligned_alloc(i64 allocalign, i64) allockind("alloc,uninitialized,aligned") allocsize(1) "alloc-family"="malloc"
declare ptr @memalign(i64, i64) allockind("alloc,uninitialized") allocsize(1) "alloc-family"="malloc"
declare ptr @__rust_alloc(i64, i64 allocalign) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="__rust_alloc"
declare ptr @arena(i64, i64) allockind("alloc,uninitialized,aligned") allocsize(0) "alloc-family"="arena"
declare ptr @_Znwm(i64) nobuiltin
declare ptr @_Znam(i64) nobuiltin

; UNCHANGED: @any_size
define i1 @any_size(i64 %n) {
  %block = call ptr @malloc(i64 %n)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @huge_size
define i1 @huge_size(i64 %n) {
  %block = call ptr @malloc(i64 1152921504606846976)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @product_wraps
define i1 @product_wraps(i64 %n) {
  %block = call ptr @calloc(i64 4294967296, i64 4294967296)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @any_alignment
define i1 @any_alignment(i64 %n) {
  %block = call ptr @aligned_alloc(i64 %n, i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @odd_alignment
define i1 @odd_alignment(i64 %n) {
  %block = call ptr @aligned_alloc(i64 24, i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @size_is_no_multiple
define i1 @size_is_no_multiple(i64 %n) {
  %block = call ptr @aligned_alloc(i64 64, i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @unexplained_argument
define i1 @unexplained_argument(i64 %n) {
  %block = call ptr @memalign(i64 %n, i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @unmarked_alignment
define i1 @unmarked_alignment(i64 %n) {
  %block = call ptr @arena(i64 96, i64 %n)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @any_array_length
define i1 @any_array_length(i64 %n) {
  %block = call ptr @_Znam(i64 %n) builtin
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; UNCHANGED: @huge_object
define i1 @huge_object(i64 %n) {
  %block = call ptr @_Znwm(i64 -1) builtin
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; CHECK-LABEL: @small(
; CHECK-NEXT: ret i1 true
define i1 @small(i64 %n) {
  %block = call ptr @malloc(i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; CHECK-LABEL: @small_product(
; CHECK-NEXT: ret i1 true
define i1 @small_product(i64 %n) {
  %block = call ptr @calloc(i64 12, i64 8)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; CHECK-LABEL: @good_alignment(
; CHECK-NEXT: ret i1 true
define i1 @good_alignment(i64 %n) {
  %block = call ptr @aligned_alloc(i64 32, i64 96)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; CHECK-LABEL: @rust(
; CHECK-NEXT: ret i1 true
define i1 @rust(i64 %n) {
  %block = call ptr @__rust_alloc(i64 %n, i64 4)
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; CHECK-LABEL: @object(
; CHECK-NEXT: ret i1 true
define i1 @object(i64 %n) {
  %block = call ptr @_Znwm(i64 %n) builtin
  %given = icmp ne ptr %block, null
  ret i1 %given
}

; The refusal would show in `errno`.
; UNCHANGED: @unused
define void @unused(i64 %n) {
  %block = call ptr @malloc(i64 %n)
  ret void
}

; CHECK-LABEL: @bounded(
; CHECK-NEXT: ret void
define void @bounded(i16 %short) {
  %n = zext i16 %short to i64
  %block = call ptr @calloc(i64 %n, i64 8)
  ret void
}
