; RUN: -passes=gvn,instcombine,tailcallelim

; The caller may write through its own pointer while the coroutine is suspended.
; CHECK-LABEL: @exclusive_argument(
; CHECK: @llvm.coro.suspend(
; CHECK-NEXT: load i32, ptr %p
define i32 @exclusive_argument(ptr noalias %p) presplitcoroutine {
  store i32 1, ptr %p
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  %now = load i32, ptr %p
  ret i32 %now
}

@counter = thread_local global i32 0

; The address is that of the first thread's variable.
; CHECK-LABEL: @first_thread(
; CHECK-NEXT: @llvm.threadlocal.address
define void @first_thread() presplitcoroutine {
  %address = call ptr @llvm.threadlocal.address.p0(ptr @counter)
  %way = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %way, label %end [i8 0, label %resumed]
resumed:
  store i32 1, ptr %address
  br label %end
end:
  ret void
}

; Each call has a frame of its own.
; UNCHANGED: @recursive
define void @recursive(i1 %again) presplitcoroutine {
  br i1 %again, label %recur, label %end
recur:
  call void @recursive(i1 false)
  ret void
end:
  ret void
}
