; RUN: -passes=inline<threshold=80>

declare void @work(ptr)

define i32 @sometimes_calls(i32 %v0, ptr %state) {
  %v1 = mul i32 %v0, %v0
  %v2 = mul i32 %v1, %v0
  %v3 = mul i32 %v2, %v0
  %v4 = mul i32 %v3, %v0
  %v5 = mul i32 %v4, %v0
  %v6 = mul i32 %v5, %v0
  %v7 = mul i32 %v6, %v0
  %v8 = mul i32 %v7, %v0
  %v9 = mul i32 %v8, %v0
  %v10 = mul i32 %v9, %v0
  %v11 = mul i32 %v10, %v0
  %v12 = mul i32 %v11, %v0
  %v13 = mul i32 %v12, %v0
  %v14 = mul i32 %v13, %v0
  %v15 = mul i32 %v14, %v0
  %v16 = mul i32 %v15, %v0
  %v17 = mul i32 %v16, %v0
  %v18 = mul i32 %v17, %v0
  %is_full = icmp eq i32 %v18, 0
  br i1 %is_full, label %grow, label %done
grow:
  call void @work(ptr %state)
  br label %done
done:
  ret i32 %v18
}

define i32 @always_calls(i32 %v0, ptr %state) {
  %v1 = mul i32 %v0, %v0
  %v2 = mul i32 %v1, %v0
  %v3 = mul i32 %v2, %v0
  %v4 = mul i32 %v3, %v0
  %v5 = mul i32 %v4, %v0
  %v6 = mul i32 %v5, %v0
  %v7 = mul i32 %v6, %v0
  %v8 = mul i32 %v7, %v0
  %v9 = mul i32 %v8, %v0
  %v10 = mul i32 %v9, %v0
  %v11 = mul i32 %v10, %v0
  %v12 = mul i32 %v11, %v0
  %v13 = mul i32 %v12, %v0
  %v14 = mul i32 %v13, %v0
  %v15 = mul i32 %v14, %v0
  %v16 = mul i32 %v15, %v0
  %v17 = mul i32 %v16, %v0
  %v18 = mul i32 %v17, %v0
  %is_full = icmp eq i32 %v18, 0
  call void @work(ptr %state)
  br i1 %is_full, label %grow, label %done
grow:
  br label %done
done:
  ret i32 %v18
}

; In a loop, a callee may cost more if it is given a slot and can return without a call.
; CHECK-LABEL: @caller(
; CHECK: %once = call i32 @sometimes_calls
; CHECK-NOT: @sometimes_calls
; CHECK: call i32 @always_calls
; CHECK: %c = call i32 @sometimes_calls
define void @caller(i32 %x, ptr %elsewhere) {
entry:
  %slot = alloca i64
  %once = call i32 @sometimes_calls(i32 %x, ptr %slot)
  br label %loop
loop:
  %a = call i32 @sometimes_calls(i32 %once, ptr %slot)
  %b = call i32 @always_calls(i32 %a, ptr %slot)
  %c = call i32 @sometimes_calls(i32 %b, ptr %elsewhere)
  %more = icmp ne i32 %c, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
