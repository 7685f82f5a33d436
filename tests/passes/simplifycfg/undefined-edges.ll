; RUN: -passes=simplifycfg
; PRECISE-OUTPUT:

declare void @may_exit()

define i8 @read_through_null(i1 %at.end, ptr %p, ptr %cursor) {
entry:
  br i1 %at.end, label %join, label %step
step:
  store ptr %p, ptr %cursor
  br label %join
join:
  %item = phi ptr [ null, %entry ], [ %p, %step ]
  %byte = load i8, ptr %item
  ret i8 %byte
}
;> define i8 @read_through_null(i1 %at.end, ptr %p, ptr %cursor) {
;> entry:
;>   store ptr %p, ptr %cursor, align 8
;>   %byte = load i8, ptr %p, align 1
;>   ret i8 %byte
;> }

define i8 @may_not_be_reached(i1 %at.end, ptr %p, ptr %cursor) {
entry:
  br i1 %at.end, label %join, label %step
step:
  store ptr %p, ptr %cursor
  br label %join
join:
  %item = phi ptr [ null, %entry ], [ %p, %step ]
  call void @may_exit()
  %byte = load i8, ptr %item
  ret i8 %byte
}
;> unchanged

define void @assumed(i1 %fails) {
entry:
  br i1 %fails, label %join, label %work
work:
  call void @may_exit()
  br label %join
join:
  %tag = phi i64 [ 0, %entry ], [ 16, %work ]
  %is.some = icmp ne i64 %tag, 0
  call void @llvm.assume(i1 %is.some)
  ret void
}
;> define void @assumed(i1 %fails) {
;> entry:
;>   call void @may_exit()
;>   %is.some = icmp ne i64 16, 0
;>   call void @llvm.assume(i1 %is.some)
;>   ret void
;> }
