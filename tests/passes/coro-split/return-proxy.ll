; RUN: -passes=sroa,simplifycfg,gvn,coro-split
; Clang 22 destroys the result of get_return_object along with the promise. Only the ramp has that object.
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @free(ptr)
declare void @get_return_object(ptr)
declare void @convert(ptr, ptr)
declare void @destroy_proxy(ptr)

; CHECK-LABEL: define void @proxied(
; CHECK: @convert(ptr %result, ptr %proxy)
; CHECK-NEXT: @destroy_proxy(ptr %proxy)
; CHECK-NOT: @destroy_proxy
; CHECK-LABEL: define void @final_reference(
; CHECK-LABEL: define internal fastcc void @proxied.destroy(
; CHECK-NOT: @destroy_proxy
; CHECK: @free(
define void @proxied(ptr %result) presplitcoroutine {
entry:
  %active = alloca i1
  %proxy = alloca ptr, !coro.outside.frame !{}
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  call void @get_return_object(ptr %proxy)
  store i1 true, ptr %active
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %leave [ i8 0, label %finish
                                     i8 1, label %cleanup ]
finish:
  br label %leave
leave:
  %is_final = phi i1 [ false, %entry ], [ true, %finish ]
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %conversion, label %converted
conversion:
  call void @convert(ptr %result, ptr %proxy)
  br label %converted
converted:
  br i1 %is_final, label %cleanup, label %end
cleanup:
  %is_active = load i1, ptr %active
  br i1 %is_active, label %action, label %done
action:
  call void @destroy_proxy(ptr %proxy)
  br label %done
done:
  call void @free(ptr %frame)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}

declare ptr @final_suspend()
declare i1 @await_ready(ptr)
declare void @await_resume(ptr)

; With a reference for a final awaiter, clang 22 never reaches %ready, where %awaiter is not even available.
; CHECK-LABEL: define internal fastcc void @final_reference.resume(
; CHECK: @await_resume(ptr %awaiter
; CHECK: @free(
; CHECK-LABEL: define internal fastcc void @final_reference.destroy(
define void @final_reference(ptr %result, ptr %memory) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %initial = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %initial, label %leave [ i8 0, label %finish
                                     i8 1, label %cleanup ]
finish:
  %awaiter = call ptr @final_suspend()
  %is_ready = call i1 @await_ready(ptr %awaiter)
  br i1 %is_ready, label %leave, label %suspend
suspend:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %leave [ i8 0, label %leave
                                   i8 1, label %cleanup ]
leave:
  %is_final = phi i1 [ false, %entry ], [ false, %finish ], [ false, %suspend ], [ false, %suspend ]
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %conversion, label %converted
conversion:
  call void @convert(ptr %result, ptr null)
  br label %converted
converted:
  br i1 %is_final, label %ready, label %end
ready:
  call void @await_resume(ptr %awaiter)
  br label %cleanup
cleanup:
  call void @free(ptr %frame)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
}
