; RUN: -passes=simplifycfg<hoist-common-insts>,instcombine,loop-mssa(licm)
; A returned object stays out of the pool only if nothing comes between the call and the retain of its result.

; UNCHANGED: @hoists_neither
define void @hoists_neither(i1 %c) {
entry:
  br i1 %c, label %retains, label %claims
retains:
  %x = call ptr @make()
  %kept = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret void
claims:
  %y = call ptr @make()
  %dropped = call ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr %y)
  unreachable
}

; UNCHANGED: @sinks_nothing
define i32 @sinks_nothing(i32 %n, i32 %m) personality ptr @make {
entry:
  %product = mul i32 %n, %m
  %x = invoke ptr @make() to label %done unwind label %failed
done:
  %kept = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret i32 %product
failed:
  %pad = landingpad i32 cleanup
  ret i32 0
}

; CHECK-LABEL: @leaves_loop(
; CHECK: done:
; CHECK-NOT: mul
; CHECK: call ptr @llvm.objc.retainAutoreleasedReturnValue
define i32 @leaves_loop(i32 %m) personality ptr @make {
entry:
  br label %retry
retry:
  %n = call i32 @count()
  %product = mul i32 %n, %m
  %x = invoke ptr @make() to label %done unwind label %failed
failed:
  %pad = landingpad i32 cleanup
  br label %retry
done:
  %kept = call ptr @llvm.objc.retainAutoreleasedReturnValue(ptr %x)
  ret i32 %product
}

declare ptr @make()
declare i32 @count()
declare ptr @llvm.objc.retainAutoreleasedReturnValue(ptr)
declare ptr @llvm.objc.unsafeClaimAutoreleasedReturnValue(ptr)
