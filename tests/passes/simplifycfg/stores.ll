; RUN: -passes=simplifycfg
; PRECISE-OUTPUT:

declare void @unlock()
declare void @read(ptr captures(none))

define void @second_store(i1 %c, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br i1 %c, label %join, label %arm
arm:
  %negated = sub i32 0, %x
  store i32 %negated, ptr %p
  br label %join
join:
  ret void
}
;> define void @second_store(i1 %c, ptr %p, i32 %x) {
;> entry:
;>   %negated = sub i32 0, %x
;>   %0 = select i1 %c, i32 %x, i32 %negated
;>   store i32 %0, ptr %p, align 4
;>   ret void
;> }

; Another thread may own the place by then.
define void @after_a_call(i1 %c, ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  call void @unlock()
  br i1 %c, label %arm, label %join
arm:
  store i32 0, ptr %p
  br label %join
join:
  ret void
}
;> unchanged

define void @private_maximum(i64 %i, i32 %x) {
entry:
  %slots = alloca [8 x i32]
  call void @read(ptr %slots)
  %p = getelementptr inbounds i32, ptr %slots, i64 %i
  %old = load i32, ptr %p
  %c = icmp slt i32 %old, %x
  br i1 %c, label %arm, label %join
arm:
  store i32 %x, ptr %p
  br label %join
join:
  call void @read(ptr %slots)
  ret void
}
;> define void @private_maximum(i64 %i, i32 %x) {
;> entry:
;>   %slots = alloca [8 x i32], align 4
;>   call void @read(ptr %slots)
;>   %p = getelementptr inbounds i32, ptr %slots, i64 %i
;>   %old = load i32, ptr %p, align 4
;>   %c = icmp slt i32 %old, %x
;>   %0 = select i1 %c, i32 %x, i32 %old
;>   store i32 %0, ptr %p, align 4
;>   call void @read(ptr %slots)
;>   ret void
;> }

; It may be read-only, or read by another thread.
define void @shared_maximum(ptr %p, i32 %x) {
entry:
  %old = load i32, ptr %p
  %c = icmp slt i32 %old, %x
  br i1 %c, label %arm, label %join
arm:
  store i32 %x, ptr %p
  br label %join
join:
  ret void
}
;> unchanged
