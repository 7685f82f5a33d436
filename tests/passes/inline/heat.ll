; RUN: -passes=inline<threshold=60>

declare void @work(i32)
declare void @escape(ptr)

; Its only call is cold. Inlined there, it would keep @pop from being inlined.
; CHECK-LABEL: define internal void @refill(
define internal void @refill() {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  ret void
}

define internal void @pop(i1 %is_empty) {
  br i1 %is_empty, label %slow, label %done, !prof !0
slow:
  call void @refill()
  br label %done
done:
  ret void
}

; CHECK-LABEL: @pops(
; CHECK-NOT: @pop(
; CHECK: call void @refill()
; CHECK-NOT: @pop(
; CHECK: call void @refill()
define void @pops(i1 %a, i1 %b) {
  call void @pop(i1 %a)
  call void @pop(i1 %b)
  ret void
}

; Its only call is in a function that is copied into each of its callers.
; CHECK-LABEL: define internal void @rehash(
define internal void @rehash() {
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  call void @work(i32 4)
  ret void
}

define internal void @reserve() alwaysinline {
  call void @rehash()
  ret void
}

define void @reserves() {
  call void @reserve()
  call void @reserve()
  ret void
}

define void @drop(ptr %object) {
  %owns = load i1, ptr %object
  br i1 %owns, label %release, label %done
release:
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  br label %done
done:
  ret void
}

; CHECK-LABEL: @frees_slot(
; CHECK-NOT: @drop(
; CHECK-LABEL: @pinned_anyway(
; CHECK: call void @drop(
define void @frees_slot(i1 %fails, i1 %owns) {
  %object = alloca i1
  store i1 %owns, ptr %object
  br i1 %fails, label %cleanup, label %done, !prof !0
cleanup:
  call void @drop(ptr %object)
  br label %done
done:
  ret void
}

define void @pinned_anyway(i1 %fails, i1 %owns) {
  %object = alloca i1
  store i1 %owns, ptr %object
  call void @escape(ptr %object)
  br i1 %fails, label %cleanup, label %done, !prof !0
cleanup:
  call void @drop(ptr %object)
  br label %done
done:
  ret void
}

define void @drop_boxed(ptr %object) {
  %table = load ptr, ptr %object
  %owns = load i1, ptr %table
  br i1 %owns, label %release, label %done
release:
  call void @work(i32 0)
  call void @work(i32 1)
  call void @work(i32 2)
  call void @work(i32 3)
  call void @work(i32 4)
  br label %done
done:
  ret void
}

@table = constant i1 false

; CHECK-LABEL: @known_table(
; CHECK-NOT: @drop_boxed(
; CHECK-LABEL: @unknown_table(
; CHECK: call void @drop_boxed(
define void @known_table(i1 %fails, ptr %table) {
  %object = alloca ptr
  store ptr @table, ptr %object
  br i1 %fails, label %cleanup, label %done, !prof !0
cleanup:
  call void @drop_boxed(ptr %object)
  br label %done
done:
  ret void
}

define void @unknown_table(i1 %fails, ptr %table) {
  %object = alloca ptr
  store ptr %table, ptr %object
  br i1 %fails, label %cleanup, label %done, !prof !0
cleanup:
  call void @drop_boxed(ptr %object)
  br label %done
done:
  ret void
}

define i32 @leaf(i32 %v0) {
  %v1 = xor i32 %v0, %v0
  %v2 = mul i32 %v1, %v0
  %v3 = xor i32 %v2, %v0
  %v4 = mul i32 %v3, %v0
  %v5 = xor i32 %v4, %v0
  %v6 = mul i32 %v5, %v0
  %v7 = xor i32 %v6, %v0
  %v8 = mul i32 %v7, %v0
  %v9 = xor i32 %v8, %v0
  %v10 = mul i32 %v9, %v0
  %v11 = xor i32 %v10, %v0
  %v12 = mul i32 %v11, %v0
  %v13 = xor i32 %v12, %v0
  %v14 = mul i32 %v13, %v0
  %v15 = xor i32 %v14, %v0
  %v16 = mul i32 %v15, %v0
  %v17 = xor i32 %v16, %v0
  %v18 = mul i32 %v17, %v0
  %v19 = xor i32 %v18, %v0
  %v20 = mul i32 %v19, %v0
  %v21 = xor i32 %v20, %v0
  %v22 = mul i32 %v21, %v0
  %v23 = xor i32 %v22, %v0
  %v24 = mul i32 %v23, %v0
  %v25 = xor i32 %v24, %v0
  %v26 = mul i32 %v25, %v0
  %v27 = xor i32 %v26, %v0
  %v28 = mul i32 %v27, %v0
  %v29 = xor i32 %v28, %v0
  %v30 = mul i32 %v29, %v0
  ret i32 %v30
}

; CHECK-LABEL: @in_loop(
; CHECK: %first = call i32 @leaf(
; CHECK-NOT: @leaf(
; CHECK: ret i32
define i32 @in_loop(i32 %seed) {
entry:
  %first = call i32 @leaf(i32 %seed)
  br label %loop
loop:
  %state = phi i32 [ %first, %entry ], [ %next, %loop ]
  %next = call i32 @leaf(i32 %state)
  %is_done = icmp eq i32 %next, 0
  br i1 %is_done, label %done, label %loop
done:
  ret i32 %next
}

define <4 x i32> @vector_leaf(<4 x i32> %v0) {
  %v1 = xor <4 x i32> %v0, %v0
  %v2 = mul <4 x i32> %v1, %v0
  %v3 = xor <4 x i32> %v2, %v0
  %v4 = mul <4 x i32> %v3, %v0
  %v5 = xor <4 x i32> %v4, %v0
  %v6 = mul <4 x i32> %v5, %v0
  %v7 = xor <4 x i32> %v6, %v0
  %v8 = mul <4 x i32> %v7, %v0
  %v9 = xor <4 x i32> %v8, %v0
  %v10 = mul <4 x i32> %v9, %v0
  %v11 = xor <4 x i32> %v10, %v0
  %v12 = mul <4 x i32> %v11, %v0
  %v13 = xor <4 x i32> %v12, %v0
  %v14 = mul <4 x i32> %v13, %v0
  %v15 = xor <4 x i32> %v14, %v0
  %v16 = mul <4 x i32> %v15, %v0
  %v17 = xor <4 x i32> %v16, %v0
  %v18 = mul <4 x i32> %v17, %v0
  %v19 = xor <4 x i32> %v18, %v0
  %v20 = mul <4 x i32> %v19, %v0
  %v21 = xor <4 x i32> %v20, %v0
  %v22 = mul <4 x i32> %v21, %v0
  %v23 = xor <4 x i32> %v22, %v0
  %v24 = mul <4 x i32> %v23, %v0
  %v25 = xor <4 x i32> %v24, %v0
  %v26 = mul <4 x i32> %v25, %v0
  %v27 = xor <4 x i32> %v26, %v0
  %v28 = mul <4 x i32> %v27, %v0
  %v29 = xor <4 x i32> %v28, %v0
  %v30 = mul <4 x i32> %v29, %v0
  ret <4 x i32> %v30
}

; CHECK-LABEL: @vectors(
; CHECK-NOT: call
; CHECK: ret <4 x i32>
define <4 x i32> @vectors(<4 x i32> %seed) {
  %result = call <4 x i32> @vector_leaf(<4 x i32> %seed)
  ret <4 x i32> %result
}

!0 = !{!"branch_weights", i32 1, i32 2000}
