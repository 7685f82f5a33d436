; RUN: -passes=adce
; PRECISE-OUTPUT:

declare i32 @pure(i32) nounwind willreturn memory(none)
declare i32 @may_not_return(i32) nounwind memory(none)
declare i32 @may_throw(i32) willreturn memory(none)
declare void @llvm.assume(i1)

define void @dead_chain(i32 %x, ptr %p) {
  %a = add i32 %x, 1
  %b = load i32, ptr %p
  %c = sdiv i32 %a, %b
  ret void
}
;> define void @dead_chain(i32 %x, ptr %p) {
;>   ret void
;> }

define void @calls(i32 %x) {
  %a = call i32 @pure(i32 %x)
  %b = call i32 @may_not_return(i32 %x)
  %c = call i32 @may_throw(i32 %x)
  ret void
}
;> define void @calls(i32 %x) {
;>   %b = call i32 @may_not_return(i32 %x)
;>   %c = call i32 @may_throw(i32 %x)
;>   ret void
;> }

define void @ordered_accesses(ptr %p) {
  %plain = load i32, ptr %p
  %volatile = load volatile i32, ptr %p
  %acquire = load atomic i32, ptr %p acquire, align 4
  %old = atomicrmw add ptr %p, i32 1 monotonic
  fence seq_cst
  ret void
}
;> define void @ordered_accesses(ptr %p) {
;>   %volatile = load volatile i32, ptr %p, align 4
;>   %acquire = load atomic i32, ptr %p acquire, align 4
;>   %old = atomicrmw add ptr %p, i32 1 monotonic, align 4
;>   fence seq_cst
;>   ret void
;> }

; The sum feeds only itself. The counter feeds a branch.
define void @dead_recurrence(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %sum.next, %loop ]
  %sum.next = add i32 %sum, %i
  %i.next = add i32 %i, 1
  %more = icmp ult i32 %i.next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
;> define void @dead_recurrence(i32 %n) {
;> entry:
;>   br label %loop
;> loop:
;>   %i = phi i32 [ 0, %entry ], [ %i.next, %loop ]
;>   %i.next = add i32 %i, 1
;>   %more = icmp ult i32 %i.next, %n
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret void
;> }

define void @live_through_a_store(i32 %x, ptr %p) {
  %kept = shl i32 %x, 1
  %dropped = shl i32 %kept, 1
  store i32 %kept, ptr %p
  ret void
}
;> define void @live_through_a_store(i32 %x, ptr %p) {
;>   %kept = shl i32 %x, 1
;>   store i32 %kept, ptr %p, align 4
;>   ret void
;> }

define i32 @assumption(i32 %x) {
  %positive = icmp sgt i32 %x, 0
  call void @llvm.assume(i1 %positive)
  ret i32 %x
}
;> unchanged
