; RUN: -passes=coro-split
; An exception finishes a coroutine. Destroying it then runs neither the initial nor the final awaiter's destructor.
target triple = "x86_64-unknown-linux-gnu"

declare ptr @allocate(i64)
declare void @free(ptr)
declare void @body()
declare void @destroy_awaiter() nounwind
declare void @destroy_parameter(i32) nounwind
declare void @destroy_argument() nounwind
declare i32 @personality(...)

; The exception sets a state of its own.
; CHECK-LABEL: define internal fastcc void @only_throws.resume(
; CHECK: landingpad
; CHECK: store ptr null, ptr %0
; CHECK: store i32 1,
; CHECK-NOT: @free
; CHECK: resume
; CHECK-LABEL: define internal fastcc void @only_throws.destroy(
; CHECK: i32 0, label
; CHECK-NEXT: i32 1, label
; CHECK: @destroy_awaiter()
; CHECK-NEXT: @destroy_parameter(i32 1)
; CHECK: ret void
; CHECK-NOT: @destroy_a
; CHECK: @destroy_parameter(i32 2)
; CHECK: @free(ptr %0)
; CHECK-NOT: @destroy_a
; CHECK: ret void
define void @only_throws() presplitcoroutine personality ptr @personality {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %outcome = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %outcome, label %end [ i8 0, label %resumed
                                   i8 1, label %destroyed ]
resumed:
  invoke void @body() to label %resumed unwind label %thrown
destroyed:
  call void @destroy_awaiter()
  call void @destroy_parameter(i32 1)
  %first = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %first)
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  call void @destroy_argument()
  ret void
thrown:
  %exception = landingpad { ptr, i32 } cleanup
  call void @llvm.coro.end(ptr null, i1 true, token none)
  %in_ramp = call i1 @llvm.coro.is_in_ramp()
  br i1 %in_ramp, label %cleanup, label %leave
cleanup:
  call void @destroy_parameter(i32 2)
  %second = call ptr @llvm.coro.free(token %id, ptr %frame)
  %is_allocated = icmp ne ptr %second, null
  br i1 %is_allocated, label %deallocate, label %freed
deallocate:
  call void @free(ptr %second)
  br label %freed
freed:
  call void @destroy_argument()
  br label %leave
leave:
  resume { ptr, i32 } %exception
}

declare i32 @__CxxFrameHandler3(...)

; The cleanups leave their funclets, since no exception is in flight when the frame is destroyed.
; CHECK-LABEL: define internal fastcc void @funclets.destroy(
; CHECK-NOT: pad
; CHECK: @destroy_awaiter()
; CHECK-NOT: @destroy_a
; CHECK: call void @destroy_parameter(i32 2){{$}}
; CHECK-NOT: pad
; CHECK: call void @free(ptr %0){{$}}
; CHECK-NOT: @destroy_a
; CHECK: ret void
define void @funclets() presplitcoroutine personality ptr @__CxxFrameHandler3 {
entry:
  %id = call token @llvm.coro.id(i32 16, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %memory = call ptr @allocate(i64 %size)
  %frame = call ptr @llvm.coro.begin(token %id, ptr %memory)
  %initial = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %initial, label %end [ i8 0, label %resumed ]
resumed:
  invoke void @body() to label %finished unwind label %thrown
finished:
  %final = call i8 @llvm.coro.suspend(token none, i1 true)
  switch i8 %final, label %end [ i8 1, label %destroyed ]
destroyed:
  call void @destroy_awaiter()
  br label %end
end:
  call void @llvm.coro.end(ptr null, i1 false, token none)
  ret void
thrown:
  %first = cleanuppad within none []
  call void @llvm.coro.end(ptr null, i1 true, token none) [ "funclet"(token %first) ]
  cleanupret from %first unwind label %parameter
parameter:
  %second = cleanuppad within none []
  invoke void @destroy_parameter(i32 2) [ "funclet"(token %second) ] to label %next unwind label %deallocate
next:
  cleanupret from %second unwind label %deallocate
deallocate:
  %third = cleanuppad within none []
  %owned = call ptr @llvm.coro.free(token %id, ptr %frame)
  call void @free(ptr %owned) [ "funclet"(token %third) ]
  call void @destroy_argument() [ "funclet"(token %third) ]
  cleanupret from %third unwind to caller
}
