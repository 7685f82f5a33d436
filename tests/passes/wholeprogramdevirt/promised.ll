; The promise does not cover a class that other modules are seen to use.
; RUN: -passes=wholeprogramdevirt -whole-program-visibility

@closed = internal constant [1 x ptr] [ptr @method], !type !0
@exported = constant [1 x ptr] [ptr @method], !type !1
@aliased = internal constant [1 x ptr] [ptr @method], !type !2
@alias = alias [1 x ptr], ptr @aliased

; A native object derives from Middle, which is a Base, and has no vtable here.
@_ZTI4Base = internal constant ptr null
@_ZTI6Middle = constant ptr @_ZTI4Base
@base = internal constant [1 x ptr] [ptr @method], !type !3

; A library defines Native, and its base Root, whose type information this module never names.
@_ZTI6Native = external constant ptr
@from_native = internal constant [1 x ptr] [ptr @method], !type !4, !type !5
declare void @method()

; CHECK-LABEL: define void @all_seen(
; CHECK: call void @method()
; CHECK-LABEL: define void @exported_vtable(
define void @all_seen(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"Closed")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

; UNCHANGED: @exported_vtable
define void @exported_vtable(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"Exported")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

; UNCHANGED: @exported_alias
define void @exported_alias(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"Aliased")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

; UNCHANGED: @native_subclass
define void @native_subclass(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"_ZTS4Base")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

; UNCHANGED: @native_base
define void @native_base(ptr %vtable) {
  %is = call i1 @llvm.public.type.test(ptr %vtable, metadata !"_ZTS4Root")
  call void @llvm.assume(i1 %is)
  %f = load ptr, ptr %vtable
  call void %f()
  ret void
}

!0 = !{i64 0, !"Closed"}
!1 = !{i64 0, !"Exported"}
!2 = !{i64 0, !"Aliased"}
!3 = !{i64 0, !"_ZTS4Base"}
!4 = !{i64 0, !"_ZTS6Native"}
!5 = !{i64 0, !"_ZTS4Root"}
