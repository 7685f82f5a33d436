; What is upgraded only in bitcode.
declare ptr @objc_retain(ptr)
declare void @objc_release(ptr)
declare void @clang.arc.use(...)
declare double @sin(double)

@release = global ptr @objc_release

define void @attributes() "no-frame-pointer-elim"="false" "no-frame-pointer-elim-non-leaf" "null-pointer-is-valid"="true" "implicit-section-name"="hot" {
  %sine = call double @sin(double 1.0) strictfp
  ret void
}

define void @atomics(ptr %p) "amdgpu-unsafe-fp-atomics"="true" {
  %float = atomicrmw fadd ptr %p, float 1.0 monotonic
  %int = atomicrmw add ptr %p, i32 1 monotonic
  ret void
}

define void @counting(ptr %object) {
  %kept = tail call ptr @objc_retain(ptr %object) nounwind
  call void asm sideeffect "mov\09fp, fp\09\09# marker for objc_retainAutoreleaseReturnValue", ""()
  call void (...) @clang.arc.use(ptr %kept)
  call void @objc_release(ptr %kept)
  ret void
}

!clang.arc.retainAutoreleasedReturnValueMarker = !{!0}
!0 = !{!"mov\09fp, fp\09\09# marker"}
