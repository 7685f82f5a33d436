; RUN: -passes=mem2reg
; RUN: -passes=sroa

declare void @use(ptr)

; CHECK-LABEL: @diamond(
; CHECK-NOT: alloca
; CHECK: %x.0 = phi i32 [ 1, %left ], [ 2, %right ]
; CHECK-NEXT: ret i32 %x.0
define i32 @diamond(i1 %c) {
  %x = alloca i32
  br i1 %c, label %left, label %right
left:
  store i32 1, ptr %x
  br label %join
right:
  store i32 2, ptr %x
  br label %join
join:
  %v = load i32, ptr %x
  ret i32 %v
}

; A variable that the loop only reads needs no phi, and one that nothing reads gets none.
; CHECK-LABEL: @loop(
; CHECK: head:
; CHECK-NEXT: %i.0 = phi i32 [ 0, %entry ], [ %next, %head ]
; CHECK-NEXT: %next = add i32 %i.0, %step
define i32 @loop(i32 %step) {
entry:
  %i = alloca i32
  %s = alloca i32
  %unread = alloca i32
  store i32 0, ptr %i
  store i32 %step, ptr %s
  br label %head
head:
  %old = load i32, ptr %i
  %by = load i32, ptr %s
  store i32 %by, ptr %s
  %next = add i32 %old, %by
  store i32 %next, ptr %i
  store i32 %next, ptr %unread
  %more = icmp ult i32 %next, 100
  br i1 %more, label %head, label %exit
exit:
  ret i32 %next
}

; CHECK-LABEL: @address_in_a_slot(
; CHECK-NEXT: ret i32 7
define i32 @address_in_a_slot() {
  %x = alloca i32
  %p = alloca ptr
  store ptr %x, ptr %p
  %q = load ptr, ptr %p
  store i32 7, ptr %q
  %v = load i32, ptr %x
  ret i32 %v
}

; CHECK-LABEL: @unreachable_access(
; CHECK: ret i32 1
; CHECK: ret i32 poison
define i32 @unreachable_access() {
  %x = alloca i32
  store i32 1, ptr %x
  %v = load i32, ptr %x
  ret i32 %v
dead:
  %w = load i32, ptr %x
  store i32 %w, ptr %x
  ret i32 %w
}

; UNCHANGED: @stays_in_memory
define i32 @stays_in_memory() {
  %escapes = alloca i32
  %volatile = alloca i32
  call void @use(ptr %escapes)
  store volatile i32 1, ptr %volatile
  %v = load i32, ptr %volatile
  ret i32 %v
}
