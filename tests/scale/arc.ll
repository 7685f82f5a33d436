;;; results
; All are retained, then used, then released.
define void @f() {
;; repeat
  %p$i = call ptr @make(i32 $i)
  %q$i = call ptr @llvm.objc.retain(ptr %p$i)
;; end
;; repeat
  call void @escape(ptr %q$i)
;; end
;; repeat backwards
  call void @llvm.objc.release(ptr %q$i), !clang.imprecise_release !{}
;; end
  ret void
}

;;; arguments
; All are arguments, and nothing happens while they are held.
define void @f(i1 %c
;; repeat
  , ptr %p$i
;; end
) {
;; repeat
  %q$i = call ptr @llvm.objc.retain(ptr %p$i)
;; end
;; repeat backwards
  call void @llvm.objc.release(ptr %p$i), !clang.imprecise_release !{}
;; end
  ret void
}

;;; slots
; As clang writes strong variables.
define void @f() {
;; repeat
  %s$i = alloca ptr
;; end
;; repeat
  call void @llvm.lifetime.start.p0(ptr %s$i)
  %p$i = call ptr @make(i32 $i)
  %q$i = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %p$i)
  store ptr %q$i, ptr %s$i
;; end
;; repeat
  %u$i = load ptr, ptr %s$i
  call void @escape(ptr %u$i)
;; end
;; repeat backwards
  %v$i = load ptr, ptr %s$i
  call void @llvm.objc.release(ptr %v$i), !clang.imprecise_release !{}
  call void @llvm.lifetime.end.p0(ptr %s$i)
;; end
  ret void
}

;;; diamonds
; All are held across a chain of branches.
define void @f() {
;; repeat
  %p$i = call ptr @make(i32 $i)
  %q$i = call ptr @llvm.objc.retain(ptr %p$i)
;; end
;; repeat
  %c$i = call i1 @test(i32 $i)
  br i1 %c$i, label %a$i, label %b$i
a$i:
  call void @escape(ptr %p$i)
  br label %b$i
b$i:
;; end
;; repeat
  call void @llvm.objc.release(ptr %p$i), !clang.imprecise_release !{}
;; end
  ret void
}
