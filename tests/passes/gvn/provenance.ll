; RUN: -passes=gvn
; RUN: -passes=early-cse
; RUN: -O2

; A pointer that equals null keeps its provenance, and an offset may bring it back into its object.

declare void @use(ptr, i1)

; CHECK-LABEL: @biased(
; CHECK: getelementptr i8, ptr %pointer, i64 %bias
define i32 @biased(ptr %pointer, i64 %bias) {
  %zero = icmp eq ptr %pointer, null
  br i1 %zero, label %read, label %other
read:
  %back = getelementptr i8, ptr %pointer, i64 %bias
  %value = load i32, ptr %back
  ret i32 %value
other:
  ret i32 1
}

; Only a comparison may use null instead.
; CHECK-LABEL: @handed_on(
; CHECK: icmp eq ptr {{null, %other|%other, null}}
; CHECK: store ptr %pointer, ptr %out
; CHECK: call void @use(ptr %pointer,
define void @handed_on(ptr %pointer, ptr %other, ptr %out) {
  %zero = icmp eq ptr %pointer, null
  call void @llvm.assume(i1 %zero)
  %same = icmp eq ptr %pointer, %other
  store ptr %pointer, ptr %out
  call void @use(ptr %pointer, i1 %same)
  ret void
}

; CHECK-LABEL: @by_way_of_an_integer(
; CHECK: add {{.*}}i64 {{%address, %bias|%bias, %address}}
define i32 @by_way_of_an_integer(ptr %pointer, i64 %bias) {
  %address = ptrtoint ptr %pointer to i64
  %zero = icmp eq i64 %address, 0
  br i1 %zero, label %read, label %other
read:
  %sum = add i64 %address, %bias
  %back = inttoptr i64 %sum to ptr
  %value = load i32, ptr %back
  ret i32 %value
other:
  ret i32 1
}
