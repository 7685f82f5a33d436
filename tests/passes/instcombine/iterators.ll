; RUN: -passes=instcombine

declare void @use(ptr)
declare void @count(i64)

; What is left of `for x in slice` once `next` is inlined.
; CHECK-LABEL: @slice(
; CHECK: %cursor = phi ptr [ %begin, %entry ], [ %next, %body ]
; CHECK-NOT: select
; CHECK: br i1 %is_done, label %exit, label %body
; CHECK-NOT: select
; CHECK: call void @use(ptr %cursor)
define void @slice(ptr nonnull %begin, ptr %end) {
entry:
  br label %loop
loop:
  %cursor = phi ptr [ %begin, %entry ], [ %state, %body ]
  %is_done = icmp eq ptr %cursor, %end
  %next = getelementptr inbounds i8, ptr %cursor, i64 -4
  %state = select i1 %is_done, ptr %cursor, ptr %next
  %item = select i1 %is_done, ptr null, ptr %cursor
  %is_none = icmp eq ptr %item, null
  br i1 %is_none, label %exit, label %body
body:
  call void @use(ptr %item)
  br label %loop
exit:
  call void @use(ptr %state)
  ret void
}

; Without `inbounds`, the cursor may reach null.
; UNCHANGED: @wandering
define i1 @wandering(ptr nonnull %begin, ptr %end) {
entry:
  br label %loop
loop:
  %cursor = phi ptr [ %begin, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %cursor, i64 4
  %is_done = icmp eq ptr %next, %end
  br i1 %is_done, label %exit, label %loop
exit:
  %is_null = icmp eq ptr %cursor, null
  ret i1 %is_null
}

; CHECK-LABEL: @range(
; CHECK: %i = phi i64 [ 0, %entry ], [ [[NEXT:%.*]], %loop ]
; CHECK: [[NEXT]] = add nuw i64 %i, 1
; CHECK: ret i64 %i
define i64 @range(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %state, %loop ]
  call void @count(i64 %i)
  %has_more = icmp ult i64 %i, %n
  %next = add nuw i64 %i, 1
  %state = select i1 %has_more, i64 %next, i64 %i
  br i1 %has_more, label %loop, label %exit
exit:
  ret i64 %state
}

; Both edges lead to the use.
; UNCHANGED: @rejoined
define i64 @rejoined(i1 %c, i64 %a, i64 %b) {
entry:
  %chosen = select i1 %c, i64 %a, i64 %b
  br i1 %c, label %side, label %join
side:
  call void @count(i64 0)
  br label %join
join:
  call void @count(i64 %chosen)
  br i1 %c, label %exit, label %join
exit:
  ret i64 %chosen
}

; `unwrap_unchecked`: the item is read, so there was one. What runs before the read cannot count on that.
; CHECK-LABEL: @unchecked(
; CHECK: call void @use(ptr %state)
; CHECK: load i32, ptr %cursor
; CHECK: call void @use(ptr %next)
define i32 @unchecked(ptr %cursor, ptr %next, ptr %end) {
  %is_done = icmp eq ptr %cursor, %end
  %state = select i1 %is_done, ptr %cursor, ptr %next
  %item = select i1 %is_done, ptr null, ptr %cursor
  call void @use(ptr %state)
  %value = load i32, ptr %item
  call void @use(ptr %state)
  ret i32 %value
}
