; RUN: -passes=dce

declare i32 @pure(i32) memory(none) nounwind willreturn
declare i32 @may_loop(i32) memory(none) nounwind
declare i32 @may_throw(i32) memory(none) willreturn

; CHECK-LABEL: define void @chain(
; CHECK-NEXT: ret void
define void @chain(ptr %p) {
  %loaded = load i32, ptr %p
  %called = call i32 @pure(i32 %loaded)
  %quotient = sdiv i32 1, %called
  call void @llvm.assume(i1 true)
  ret void
}

; UNCHANGED: @effects
define void @effects(ptr %p, i1 %fact) {
  %volatile = load volatile i32, ptr %p
  %ordered = load atomic i32, ptr %p acquire, align 4
  %looped = call i32 @may_loop(i32 0)
  %thrown = call i32 @may_throw(i32 0)
  %bundled = call i32 @pure(i32 0) [ "unknown"(ptr %p) ]
  call void asm sideeffect "", ""() memory(none) nounwind willreturn
  call void @llvm.assume(i1 %fact)
  call void @llvm.assume(i1 true) [ "nonnull"(ptr %p) ]
  ret void
}
