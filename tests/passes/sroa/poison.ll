; RUN: -passes=sroa

; In memory, poison stays in its own bytes. So it must in a value that stands for them.

; CHECK-LABEL: define i32 @stored_beside(
; CHECK: freeze i8 %maybe_poison
define i32 @stored_beside(i64 %wide, i8 %maybe_poison) {
  %slot = alloca i64
  %whole = bitcast i64 %wide to double
  store double %whole, ptr %slot
  store i8 %maybe_poison, ptr %slot
  %high = getelementptr i8, ptr %slot, i64 4
  %read = load i32, ptr %high
  ret i32 %read
}

; CHECK-LABEL: define <2 x i32> @lanes_stay_apart(
; CHECK: phi <2 x i32>
define <2 x i32> @lanes_stay_apart(i64 %wide, <2 x i32> %lanes, i1 %c) {
  %slot = alloca i64
  store i64 %wide, ptr %slot
  br i1 %c, label %overwrite, label %done
overwrite:
  store <2 x i32> %lanes, ptr %slot
  br label %done
done:
  %read = load <2 x i32>, ptr %slot
  ret <2 x i32> %read
}

declare void @keep_address(ptr)

; %inner may be poison if %first holds, so nothing may be loaded from it.
; CHECK-LABEL: define i32 @unchosen(
; CHECK-NOT: load i32, ptr %inner
; CHECK: select i1 %first, i32 1,
define i32 @unchosen(i1 %first, i1 %second) {
  %a = alloca i32
  %b = alloca i32
  %c = alloca i32
  store i32 1, ptr %a
  store i32 2, ptr %b
  store i32 3, ptr %c
  %inner = select i1 %second, ptr %b, ptr %c
  %outer = select i1 %first, ptr %a, ptr %inner
  %value = load i32, ptr %outer
  call void @keep_address(ptr %inner)
  ret i32 %value
}
