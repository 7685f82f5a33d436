source_filename = "instructions.c"

define void @integers(i32 %a, i32 %0, <2 x i32> %v) {
  %2 = add nuw nsw i32 %a, %0
  %3 = sub i32 %2, 1
  %4 = mul nsw i32 %3, -1
  %5 = udiv exact i32 %4, %a
  %6 = sdiv i32 %5, %a
  %7 = urem i32 %6, %a
  %8 = srem i32 %7, %a
  %9 = shl nuw i32 %8, 1
  %10 = lshr exact i32 %9, 1
  %11 = ashr i32 %10, 1
  %12 = and i32 %11, %a
  %13 = or disjoint i32 %12, %a
  %"a name" = xor <2 x i32> %v, splat (i32 -1)
  %less = icmp samesign ult <2 x i32> %v, %"a name"
  %chosen = select <2 x i1> %less, <2 x i32> %v, <2 x i32> poison
  %frozen = freeze <2 x i32> %chosen
  ret void
}

define float @floats(float %x) {
  %a = fadd fast float %x, 1.000000e+00
  %b = fsub nnan ninf float %a, %x
  %c = fmul reassoc nsz float %b, %x
  %d = fdiv arcp contract float %c, %x
  %e = frem afn float %d, %x
  %f = fneg nsz float %e
  %g = fcmp nnan une float %f, %x
  %h = select nsz i1 %g, float %f, float %x
  %i = tail call fast float @floats(float %h)
  ret float %i
}

define void @casts(i32 %i, float %f, ptr %p) {
  %1 = trunc nuw nsw i32 %i to i8
  %2 = zext nneg i32 %i to i64
  %3 = sext i32 %i to i64
  %4 = fptrunc nnan float %f to half
  %5 = fpext float %f to double
  %6 = fptoui float %f to i32
  %7 = fptosi float %f to i32
  %8 = uitofp nneg i32 %i to float
  %9 = sitofp i32 %i to float
  %10 = ptrtoint ptr %p to i64
  %11 = ptrtoaddr ptr %p to i64
  %12 = inttoptr i32 %i to ptr
  %13 = bitcast i32 %i to <2 x i16>
  %14 = addrspacecast ptr %p to ptr addrspace(1)
  ret void
}

define void @aggregates(<2 x i8> %v, { i8, [2 x i16] } %s, ptr %list) {
  %1 = extractelement <2 x i8> %v, i64 1
  %2 = insertelement <2 x i8> %v, i8 %1, i32 0
  %3 = shufflevector <2 x i8> %v, <2 x i8> %2, <3 x i32> <i32 3, i32 poison, i32 0>
  %4 = extractvalue { i8, [2 x i16] } %s, 1, 0, !note !0
  %5 = insertvalue { i8, [2 x i16] } %s, i16 %4, 1, 1
  %6 = va_arg ptr %list, i32
  ret void
}

define void @memory(ptr %p, i64 %n) {
  %one = alloca i64, align 8
  %many = alloca inalloca i8, i64 %n, align 16, !note !0
  %error = alloca swifterror ptr, align 8
  %far = alloca i8, align 1, addrspace(5)
  %field = getelementptr inbounds nuw { i8, [2 x i16] }, ptr %p, i64 %n, i32 1, i64 1
  %spread = getelementptr nusw i8, ptr %p, <2 x i64> zeroinitializer, !note !0
  %1 = load volatile i32, ptr %p, align 4, !nontemporal !1, !noundef !0
  %2 = load atomic i32, ptr %p syncscope("singlethread") acquire, align 4
  store i32 %1, ptr %p, align 1
  store atomic volatile i32 %2, ptr %p unordered, align 4
  fence syncscope("agent") acq_rel
  %3 = cmpxchg weak volatile ptr %p, i32 0, i32 1 seq_cst monotonic, align 4
  %4 = atomicrmw volatile uinc_wrap ptr %p, i32 1 release, align 8
  %5 = atomicrmw fmaximum ptr %p, float 1.000000e+00 monotonic, align 4
  ret void
}

define i32 @branches(i32 %n) {
entry:
  br label %"the loop"

"the loop":                                       ; preds = %0, %entry
  %i = phi i32 [ 0, %entry ], [ %next, %0 ], !note !0
  switch i32 %i, label %0 [
    i32 1, label %done
    i32 -2, label %never
  ]

0:                                                ; preds = %"the loop"
  %next = add i32 %i, 1
  %again = icmp slt i32 %next, %n
  br i1 %again, label %"the loop", label %done, !prof !2

never:                                            ; preds = %"the loop"
  unreachable

done:                                             ; preds = %0, %"the loop"
  ret i32 %i
}

!0 = !{}
!1 = !{i32 1}
!2 = !{!"branch_weights", i32 7, i32 1}
