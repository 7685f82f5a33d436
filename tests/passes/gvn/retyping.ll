; RUN: -passes=gvn

; The store of what was just loaded changes the memory's type, which the last load relies on.
; CHECK-LABEL: @stored_back(
; CHECK: store i32 %bits, ptr %cell
define i32 @stored_back(ptr %cell, ptr %alias, ptr %third) {
  store i32 1, ptr %alias, !tbaa !3
  store float 2.5, ptr %third, !tbaa !4
  %bits = load i32, ptr %cell
  store i32 %bits, ptr %cell, !tbaa !3
  %result = load i32, ptr %alias, !tbaa !3
  ret i32 %result
}

!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
