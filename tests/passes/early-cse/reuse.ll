; RUN: -passes=early-cse
; RUN: -passes=early-cse<memssa>
; RUN: -passes=gvn

declare void @use(...)
declare i32 @reads(ptr) memory(read) nounwind willreturn
declare i32 @together() memory(none) convergent nounwind willreturn

; The survivor keeps only the promises that both made.
; CHECK-LABEL: @commuted(
; CHECK-NEXT: %a = add nuw i32 %x, %y
; CHECK-NEXT: %less = icmp slt i32 %x, %y
; CHECK-NEXT: %v = load i32, ptr %p, align 4{{$}}
; CHECK-NEXT: @use(i32 %a, i32 %a, i1 %less, i1 %less, i32 %v, i32 %v)
define void @commuted(i32 %x, i32 %y, ptr %p) {
  %a = add nuw nsw i32 %x, %y
  %b = add nuw i32 %y, %x
  %less = icmp slt i32 %x, %y
  %greater = icmp sgt i32 %y, %x
  %v = load i32, ptr %p, !range !{i32 0, i32 2}
  %w = load i32, ptr %p
  call void (...) @use(i32 %a, i32 %b, i1 %less, i1 %greater, i32 %v, i32 %w)
  ret void
}

; CHECK-LABEL: @conditions(
; CHECK: @use(i32 5, i1 true)
; CHECK: @use(i32 %x, i1 false)
; CHECK: @use(i32 %x, i1 %is)
define void @conditions(i32 %x) {
  %is = icmp eq i32 %x, 5
  br i1 %is, label %yes, label %no
yes:
  %again = icmp eq i32 %x, 5
  call void (...) @use(i32 %x, i1 %again)
  br label %join
no:
  call void (...) @use(i32 %x, i1 %is)
  br label %join
join:
  call void (...) @use(i32 %x, i1 %is)
  ret void
}

; CHECK-LABEL: @calls(
; CHECK: @use(i32 %a, i32 %a, i32 %c, i32 %d, i32 %e)
define void @calls(ptr %p) {
  %a = call i32 @reads(ptr %p)
  %b = call i32 @reads(ptr %p)
  store i32 0, ptr %p
  %c = call i32 @reads(ptr %p)
  %d = call i32 @together()
  %e = call i32 @together()
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d, i32 %e)
  ret void
}

; CHECK-LABEL: @stores_what_is_there(
; CHECK-NEXT: ret void
define void @stores_what_is_there(ptr %p) {
  %v = load i32, ptr %p
  store i32 %v, ptr %p
  ret void
}

; UNCHANGED: @barriers
define void @barriers(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  store i32 0, ptr %q
  %b = load i32, ptr %p
  fence acquire
  %c = load i32, ptr %p
  %d = load volatile i32, ptr %p
  store i32 %a, ptr %p
  call void (...) @use(i32 %a, i32 %b, i32 %c, i32 %d)
  ret void
}
