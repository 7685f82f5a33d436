; RUN: -passes=wholeprogramdevirt -whole-program-visibility

@_ZTV1A = internal constant [1 x ptr] [ptr @method], !type !0
; It may be of a subclass of A.
@_ZTV1B = internal constant [1 x ptr] [ptr @other]
declare void @method()
declare void @other()

; UNCHANGED: @call
define void @call(ptr %vtable) {
  %is = call i1 @llvm.type.test(ptr %vtable, metadata !"_ZTS1A")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

!0 = !{i64 0, !"_ZTS1A"}
