; RUN: -passes=simplifycfg,loop-simplify

declare i1 @test()
declare void @work()
declare void @destroy()

; As clang writes a `continue` that has a variable to destroy.
; CHECK-LABEL: @continue_through_cleanup(
; CHECK: header.backedge:
; CHECK-NEXT: br label %header, !llvm.loop !0
define void @continue_through_cleanup() {
entry:
  br label %header
header:
  %skips = call i1 @test()
  br i1 %skips, label %continue, label %rest
continue:
  call void @work()
  br label %cleanup, !llvm.loop !0
rest:
  %stops = call i1 @test()
  br i1 %stops, label %cleanup, label %last
last:
  call void @work()
  br label %cleanup
cleanup:
  %onward = phi i32 [ 2, %continue ], [ 1, %rest ], [ 0, %last ]
  call void @destroy()
  switch i32 %onward, label %done [ i32 0, label %latch
                                    i32 2, label %header ]
latch:
  br label %header, !llvm.loop !0
done:
  ret void
}

; This back edge belongs to another loop with the same header, which has promised nothing.
; CHECK-LABEL: @goto_through_cleanup(
; CHECK-NOT: !llvm.loop
; CHECK: ret void
define void @goto_through_cleanup() {
entry:
  br label %header
header:
  %skips = call i1 @test()
  br i1 %skips, label %continue, label %rest
continue:
  call void @work()
  br label %cleanup
rest:
  %stops = call i1 @test()
  br i1 %stops, label %cleanup, label %last
last:
  call void @work()
  br label %cleanup
cleanup:
  %onward = phi i32 [ 2, %continue ], [ 1, %rest ], [ 0, %last ]
  call void @destroy()
  switch i32 %onward, label %done [ i32 0, label %latch
                                    i32 2, label %header ]
latch:
  br label %header, !llvm.loop !1
done:
  ret void
}

!0 = distinct !{!0, !2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
