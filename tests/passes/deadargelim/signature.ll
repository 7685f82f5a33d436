; RUN: -passes=deadargelim

declare void @use(i32)

; CHECK-LABEL: define internal void @narrowed(i32 noundef %used)
; CHECK-NEXT: call void @use(i32 %used)
; CHECK-NEXT: ret void
define internal noundef i32 @narrowed(ptr nonnull %unused, i32 noundef returned %used) {
  call void @use(i32 %used)
  ret i32 %used
}

; CHECK: define void @exported(i32 %unused)
define void @exported(i32 %unused) { ret void }
; CHECK: define internal void @variadic(i32 %unused, ...)
define internal void @variadic(i32 %unused, ...) { ret void }

; CHECK-LABEL: define void @caller(
; CHECK-NEXT: call void @narrowed(i32 signext 7)
define void @caller(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  %ignored = call i32 @narrowed(ptr %next, i32 signext 7)
  call void (i32, ...) @variadic(i32 1)
  ret void
}
