; RUN: -passes=jump-threading

declare void @use(ptr)

; An inlined call returns `Option<&T>`, and the caller matches on it in a block of its own.
; CHECK-LABEL: @reference(
; CHECK: %item = getelementptr
; CHECK-NEXT: call void @use(ptr %item)
define void @reference(ptr nonnull %base, i64 %i, i1 %c) {
entry:
  br i1 %c, label %some, label %return
some:
  %item = getelementptr inbounds i32, ptr %base, i64 %i
  br label %return
return:
  %option = phi ptr [ %item, %some ], [ null, %entry ]
  br label %match
match:
  %address = ptrtoint ptr %option to i64
  %is_none = icmp eq i64 %address, 0
  %tag = select i1 %is_none, i64 0, i64 1
  %is_some = trunc nuw i64 %tag to i1
  br i1 %is_some, label %body, label %exit
body:
  call void @use(ptr %option)
  br label %exit
exit:
  ret void
}

; The low half of an address may be zero.
; UNCHANGED: @truncated
define void @truncated(ptr nonnull %a, ptr nonnull %b, i1 %c) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %pointer = phi ptr [ %a, %other ], [ %b, %entry ]
  %address = ptrtoint ptr %pointer to i32
  %is_zero = icmp eq i32 %address, 0
  br i1 %is_zero, label %exit, label %body
body:
  call void @use(ptr %pointer)
  br label %exit
exit:
  ret void
}
