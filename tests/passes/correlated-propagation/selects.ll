; RUN: -passes=correlated-propagation
; PRECISE-OUTPUT:

declare void @use(i32)

define i32 @decided_further_on(i1 %c, i32 %x, i32 %y) {
entry:
  %chosen = select i1 %c, i32 %x, i32 %y
  call void @use(i32 %chosen)
  br label %test
test:
  br i1 %c, label %yes, label %join
yes:
  call void @use(i32 %chosen)
  br label %join
join:
  %result = phi i32 [ 0, %yes ], [ %chosen, %test ]
  ret i32 %result
}
;> define i32 @decided_further_on(i1 %c, i32 %x, i32 %y) {
;> entry:
;>   %chosen = select i1 %c, i32 %x, i32 %y
;>   call void @use(i32 %chosen)
;>   br label %test
;> test:
;>   br i1 %c, label %yes, label %join
;> yes:
;>   call void @use(i32 %x)
;>   br label %join
;> join:
;>   %result = phi i32 [ 0, %yes ], [ %y, %test ]
;>   ret i32 %result
;> }
