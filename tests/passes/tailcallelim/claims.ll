; RUN: -passes=tailcallelim

; The cast now runs before the rest of the recursion, which may never return, or may only then allocate the object.
; CHECK-LABEL: @after_the_call(
; CHECK: %object = inttoptr i64 %address.tr to ptr{{$}}
; CHECK-NOT: @after_the_call
; CHECK: br label %tailrecurse
define i1 @after_the_call(i32 %n, i64 %address, ptr %other) {
entry:
  %is_last = icmp eq i32 %n, 0
  br i1 %is_last, label %done, label %again
again:
  %fewer = sub i32 %n, 2
  %rest = call i1 @after_the_call(i32 %fewer, i64 %address, ptr %other)
  %object = inttoptr i64 %address to ptr, !dereferenceable !0
  %is_same = icmp eq ptr %object, %other
  %any = or i1 %rest, %is_same
  ret i1 %any
done:
  ret i1 false
}

!0 = !{i64 8}
