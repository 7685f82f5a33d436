; A call that becomes its callee's only one, once another caller has died, is inlined to save space.
; RUN: -Os
; RUN: -Oz

declare void @work(i32)

; CHECK-NOT: @large
; CHECK-LABEL: @kept(
; CHECK: call void @work(i32 0)
; CHECK-NOT: @large
define internal void @large() optsize {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  call void @work(i32 4)
  call void @work(i32 5)
  call void @work(i32 6)
  call void @work(i32 7)
  ret void
}

define internal void @maybe(i1 %wanted) optsize {
  br i1 %wanted, label %call, label %done
call:
  call void @large()
  br label %done
done:
  ret void
}

define internal i1 @same(i1 %value) optsize {
  ret i1 %value
}

define void @kept(i1 %other) optsize {
  call void @large()
  %no = call i1 @same(i1 false)
  call void @maybe(i1 %no)
  %unused = call i1 @same(i1 %other)
  ret void
}
