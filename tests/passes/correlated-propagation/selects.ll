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

define i32 @chosen_by_its_value(i1 %c, i8 %flag, i32 %x) {
entry:
  %done = select i1 %c, i8 %flag, i8 1
  %next = select i1 %c, i32 %x, i32 0
  %is.done = trunc nuw i8 %done to i1
  br i1 %is.done, label %exit, label %more
more:
  ret i32 %next
exit:
  ret i32 7
}
;> define i32 @chosen_by_its_value(i1 %c, i8 %flag, i32 %x) {
;> entry:
;>   %done = select i1 %c, i8 %flag, i8 1
;>   %is.done = trunc nuw i8 %done to i1
;>   br i1 %is.done, label %exit, label %more
;> more:
;>   ret i32 %x
;> exit:
;>   ret i32 7
;> }

define i32 @phi_of_what_was_tested(i32 noundef %x) {
entry:
  %is.seven = icmp eq i32 %x, 7
  br i1 %is.seven, label %join, label %other
other:
  call void @use(i32 %x)
  br label %join
join:
  %result = phi i32 [ 7, %entry ], [ %x, %other ]
  ret i32 %result
}
;> define i32 @phi_of_what_was_tested(i32 noundef %x) {
;> entry:
;>   %is.seven = icmp eq i32 %x, 7
;>   br i1 %is.seven, label %join, label %other
;> other:
;>   call void @use(i32 %x)
;>   br label %join
;> join:
;>   ret i32 %x
;> }

define i1 @dereferenced(ptr %p) {
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i32 0, ptr %field
  %is.null = icmp eq ptr %p, null
  ret i1 %is.null
}
;> define i1 @dereferenced(ptr %p) {
;>   %field = getelementptr inbounds i8, ptr %p, i64 8
;>   store i32 0, ptr %field, align 4
;>   ret i1 false
;> }

define i1 @dereferenced_later(ptr %p) {
  %is.null = icmp eq ptr %p, null
  call void @use(i32 0)
  store i32 0, ptr %p
  ret i1 %is.null
}
;> unchanged
