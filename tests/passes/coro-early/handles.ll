; RUN: -passes=coro-early
; RUN: -O0

; CHECK: @coro.noop.frame = {{.*}}[ptr @coro.noop.entry, ptr @coro.noop.entry]
; CHECK-LABEL: @drive(
; CHECK-NEXT: [[RESUME:%[0-9]+]] = load ptr, ptr %handle
; CHECK-NEXT: call fastcc void [[RESUME]](ptr %handle)
; CHECK-NEXT: getelementptr inbounds i8, ptr %handle, i64 32
; CHECK-NEXT: getelementptr inbounds i8, ptr %other, i64 -16
; CHECK: icmp eq ptr {{.*}}, null
; CHECK-NEXT: getelementptr inbounds i8, ptr @coro.noop.frame, i64 8
; CHECK: call fastcc void {{.*}}(ptr @coro.noop.frame)
define i1 @drive(ptr %handle, ptr %other) noinline optnone {
  call void @llvm.coro.resume(ptr %handle)
  %promise = call ptr @llvm.coro.promise(ptr %handle, i32 32, i1 false)
  %frame = call ptr @llvm.coro.promise(ptr %other, i32 4, i1 true)
  %done = call i1 @llvm.coro.done(ptr %frame)
  %noop = call ptr @llvm.coro.noop()
  call void @llvm.coro.destroy(ptr %noop)
  ret i1 %done
}
