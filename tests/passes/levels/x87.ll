; RUN: -O2
; RUN: -passes=sroa,licm,gvn

; x87 quiets a signalling NaN as it loads it, so only the program's own floats may be moved as floats.

target triple = "i386-unknown-linux-gnu"

declare void @between()
declare void @fill(ptr captures(none))
declare void @use(float)

; CHECK-LABEL: @declared_as_float(
; CHECK-NEXT: load i32, ptr %from
define void @declared_as_float(ptr %to, ptr %from) {
  %union = alloca { float }
  call void @llvm.memcpy.p0.p0.i32(ptr %union, ptr %from, i32 4, i1 false)
  call void @between()
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %union, i32 4, i1 false)
  ret void
}

; CHECK-LABEL: @with_sse2(
; CHECK-NEXT: load float, ptr %from
define void @with_sse2(ptr %to, ptr %from) "target-features"="+sse,+sse2" {
  %union = alloca { float }
  call void @llvm.memcpy.p0.p0.i32(ptr %union, ptr %from, i32 4, i1 false)
  call void @between()
  call void @llvm.memcpy.p0.p0.i32(ptr %to, ptr %union, i32 4, i1 false)
  ret void
}

; CHECK-LABEL: @sometimes_a_float(
; CHECK: phi i32
define i32 @sometimes_a_float(i1 %is_float, float %number, i32 %bits) {
  %union = alloca float
  br i1 %is_float, label %float, label %integer
float:
  store float %number, ptr %union
  call void @between()
  br label %done
integer:
  store i32 %bits, ptr %union
  call void @use(float 0.0)
  br label %done
done:
  %as_float = load float, ptr %union
  call void @use(float %as_float)
  %as_bits = load i32, ptr %union
  ret i32 %as_bits
}

; CHECK-LABEL: @loaded_both_ways(
; CHECK: load i32, ptr %p
define i32 @loaded_both_ways(ptr %p) {
  %number = load float, ptr %p
  %bits = load i32, ptr %p
  call void @use(float %number)
  ret i32 %bits
}

; The union may hold an integer, if the loop never stores to it.
; CHECK-LABEL: @perhaps_stored_in_loop(
; CHECK: store float %number, ptr %union
; CHECK: exit:
; CHECK-NOT: store
define void @perhaps_stored_in_loop(ptr %numbers, i32 %n) {
entry:
  %union = alloca float
  call void @fill(ptr %union)
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %address = getelementptr float, ptr %numbers, i32 %i
  %number = load float, ptr %address
  %is_positive = fcmp ogt float %number, 0.0
  br i1 %is_positive, label %keep, label %latch
keep:
  store float %number, ptr %union
  br label %latch
latch:
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  call void @fill(ptr %union)
  ret void
}
