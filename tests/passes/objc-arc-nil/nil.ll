; RUN: -passes=objc-arc-nil

declare ptr @objc_alloc(ptr)

; CHECK-LABEL: @tested(
; CHECK: nil:
; CHECK-NEXT: ret void
; CHECK: object:
; CHECK-NEXT: @llvm.objc.release(ptr %p)
define void @tested(ptr %p) {
  %is_nil = icmp eq ptr %p, null
  br i1 %is_nil, label %nil, label %object
nil:
  call void @llvm.objc.release(ptr %p)
  ret void
object:
  call void @llvm.objc.release(ptr %p)
  ret void
}

; CHECK-LABEL: @nil_on_every_edge(
; CHECK-NOT: @llvm.objc
; CHECK: done:
define void @nil_on_every_edge(ptr %p, i1 %skip) {
entry:
  br i1 %skip, label %join, label %test
test:
  %is_object = icmp ne ptr %p, null
  br i1 %is_object, label %done, label %join
join:
  %old = phi ptr [ null, %entry ], [ %p, %test ]
  call void @llvm.objc.release(ptr %old)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @nil_on_one_edge(
; CHECK: icmp ne ptr
; CHECK-NEXT: br i1
; CHECK: @llvm.objc.release(ptr %old)
; CHECK-NEXT: br label
define void @nil_on_one_edge(ptr %p, i1 %skip) {
entry:
  br i1 %skip, label %join, label %other
other:
  br label %join
join:
  %old = phi ptr [ null, %entry ], [ %p, %other ]
  call void @llvm.objc.release(ptr %old)
  ret void
}

; CHECK-LABEL: @rejoined(
; CHECK: join:
; CHECK: icmp ne ptr
; CHECK: @llvm.objc.release(ptr %p)
define void @rejoined(ptr %p) {
entry:
  %is_nil = icmp eq ptr %p, null
  br i1 %is_nil, label %join, label %object
object:
  br label %join
join:
  call void @llvm.objc.release(ptr %p)
  ret void
}

; UNCHANGED: @small
define void @small(ptr %p, i1 %skip) optsize {
entry:
  br i1 %skip, label %join, label %other
other:
  br label %join
join:
  %old = phi ptr [ null, %entry ], [ %p, %other ]
  call void @llvm.objc.release(ptr %old)
  ret void
}

; The test was of the previous iteration's object.
; CHECK-LABEL: @tested_in_loop(
; CHECK: @llvm.objc.release(ptr %next)
define void @tested_in_loop(ptr %cell) {
entry:
  br label %loop
loop:
  %next = load ptr, ptr %cell
  call void @llvm.objc.release(ptr %next)
  %is_nil = icmp eq ptr %next, null
  br i1 %is_nil, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @first_value(
; CHECK: icmp ne ptr
; CHECK: @llvm.objc.release(ptr %old)
define void @first_value(ptr %class, ptr %value) {
  %object = call ptr @objc_alloc(ptr %class)
  %slot = getelementptr i8, ptr %object, i64 8
  %old = load ptr, ptr %slot
  store ptr %value, ptr %slot
  call void @llvm.objc.release(ptr %old)
  ret void
}

; UNCHANGED: @later_value
define void @later_value(ptr %object, ptr %value) {
  %slot = getelementptr i8, ptr %object, i64 8
  %old = load ptr, ptr %slot
  store ptr %value, ptr %slot
  call void @llvm.objc.release(ptr %old)
  ret void
}
