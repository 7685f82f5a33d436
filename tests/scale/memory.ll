;;; two-pointers
; Constant offsets from two pointers that may overlap.
define void @f(ptr %p, ptr %q) {
;; repeat
  %a$i = getelementptr inbounds i32, ptr %p, i64 $i
  %v$i = load i32, ptr %a$i
  %x$i = add i32 %v$i, $j
  %b$i = getelementptr inbounds i32, ptr %q, i64 $i
  store i32 %x$i, ptr %b$i
;; end
  ret void
}

;;; one-pointer
; Each load reads what the store before it wrote.
define void @f(ptr %p, i32 %k) {
;; repeat
  %v$i = load i32, ptr %p
  %m$i = mul i32 %v$i, %k
  %x$i = add i32 %m$i, $j
  store i32 %x$i, ptr %p
;; end
  ret void
}

;;; stores-then-loads
; Each load is far from its store.
define i32 @f(ptr %p, i32 %s0) {
;; repeat
  %a$i = getelementptr inbounds i32, ptr %p, i64 $i
  %x$i = xor i32 %s0, $r
  store i32 %x$i, ptr %a$i
;; end
;; repeat
  %v$i = load i32, ptr %a$i
  %s$j = add i32 %s$i, %v$i
;; end
  ret i32 %s$n
}

;;; reused-array
; One array has many lifetimes.
define void @f(i32 %k) {
  %array = alloca [$n x i32]
;; repeat
  call void @llvm.lifetime.start.p0(ptr %array)
  %a$i = getelementptr inbounds i32, ptr %array, i64 $i
  store i32 %k, ptr %a$i
  %v$i = load i32, ptr %a$i
  call void @use(i32 %v$i)
  call void @llvm.lifetime.end.p0(ptr %array)
;; end
  ret void
}

;;; wide-struct
; Only `!tbaa` tells the members apart.
define void @f(ptr %p, ptr %q) {
;; repeat
  %a$i = getelementptr inbounds i32, ptr %p, i64 $i
  %b$i = getelementptr inbounds i32, ptr %q, i64 $(r%n)
  %v$i = load i32, ptr %b$i, !tbaa !{!2, !1, i64 $(r%n*4)}
  store i32 %v$i, ptr %a$i, !tbaa !{!2, !1, i64 $(i*4)}
;; end
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"wide"
;; repeat
  , !1, i64 $(i*4)
;; end
}
