!100 = !{!"root"}
!101 = !{!"int", !100, i64 0}
!102 = !{!"float", !100, i64 0}
!103 = !{!"pair", !101, i64 0, !102, i64 4}

;; valid
define void @f(ptr %p) { %x = load i8, ptr %p, !range !{i8 -9, i8 -5, i8 1, i8 4}, !tbaa !{!103, !102, i64 4}  ret void }
;; error: cannot overlap
define void @f(ptr %p) { %x = load i8, ptr %p, !range !{i8 1, i8 4, i8 3, i8 9}  ret void }
;; error: written as one
define void @f(ptr %p) { %x = load i8, ptr %p, !range !{i8 1, i8 2, i8 4, i8 5, i8 9, i8 1}  ret void }
;; error: integers of type i16
define void @f(ptr %p) { %x = load i8, ptr %p, !range !0  %y = load i16, ptr %p, !range !0  ret void }
!0 = !{i8 1, i8 2}
;; error: !range is only for
define void @f() { %x = add i8 1, 1, !range !{i8 1, i8 4}  ret void }
;; error: must be at its offset
define void @f(ptr %p) { %x = load i8, ptr %p, !tbaa !{!103, !101, i64 4}  ret void }
;; error: inside a scalar
define void @f(ptr %p) { %x = load i8, ptr %p, !tbaa !{!103, !101, i64 2}  ret void }
;; error: cannot contain itself
define void @f(ptr %p) { %x = load i8, ptr %p, !tbaa !{!0, !101, i64 0}  ret void }
!0 = !{!"loop", !0, i64 0}
;; error: one branch weight for each outcome
define void @f(i1 %c) { br i1 %c, label %a, label %a, !prof !{!"branch_weights", i32 1}  a: ret void }
;; valid
define void @f(i1 %c) { br i1 %c, label %a, label %a, !prof !{!"branch_weights", !"expected", i32 1, i32 9}  a: ret void }
;; error: a load of a pointer
define void @f(ptr %p) { %x = load i8, ptr %p, !nonnull !{}  ret void }
;; error: a power of two
define void @f(ptr %p) { %x = load ptr, ptr %p, !align !{i64 3}  ret void }
;; error: an alias scope must hold
define void @f(ptr %p) { %x = load i8, ptr %p, !noalias !{!100}  ret void }
;; error: one positive float
define void @f() { %x = fdiv float 1.0, 3.0, !fpmath !{float -1.0}  ret void }
;; error: distinct empty node
define void @f(ptr %p) { %x = load i8, ptr %p, !llvm.access.group !100  ret void }
;; error: !nonnull is only for a load of a pointer
define void @same_list_other_type(ptr %p) {
  %a = load ptr, ptr %p, !nonnull !{}
  %b = load i32, ptr %p, !nonnull !{}
  ret void
}
;; error: !nonnull is only for a load of a pointer
define void @same_list_on_a_store(ptr %p) {
  %a = load ptr, ptr %p, !nonnull !{}
  store ptr %a, ptr %p, !nonnull !{}
  ret void
}
