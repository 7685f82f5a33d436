; RUN: -passes=slp-vectorizer -check-each
; PRECISE-OUTPUT:
target triple = "x86_64-unknown-linux-gnu"

; Operands that commute are matched, and only the flags of every lane are kept.
define void @commuted(ptr %a, ptr %b, ptr noalias %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd nnan ninf double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd nnan double %b1, %a1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> define void @commuted(ptr %a, ptr %b, ptr noalias %c) {
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %b.0 = getelementptr inbounds double, ptr %b, i64 0
;>   %2 = load <2 x double>, ptr %b.0, align 8
;>   %3 = fadd nnan <2 x double> %1, %2
;>   %c.0 = getelementptr inbounds double, ptr %c, i64 0
;>   store <2 x double> %3, ptr %c.0, align 8
;>   ret void
;> }

; A sum beside a difference, with one operand reversed.
define void @alternating(ptr %a, ptr %b, ptr noalias %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r0 = fsub double %a0, %b1
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r1 = fadd double %a1, %b0
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret void
}
;> define void @alternating(ptr %a, ptr %b, ptr noalias %c) {
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %b.1 = getelementptr inbounds double, ptr %b, i64 1
;>   %2 = getelementptr i8, ptr %b.1, i64 -8
;>   %3 = load <2 x double>, ptr %2, align 8
;>   %4 = shufflevector <2 x double> %3, <2 x double> poison, <2 x i32> <i32 1, i32 0>
;>   %5 = fsub <2 x double> %1, %4
;>   %c.0 = getelementptr inbounds double, ptr %c, i64 0
;>   %6 = shufflevector <2 x double> %3, <2 x double> poison, <2 x i32> <i32 1, i32 0>
;>   %7 = fadd <2 x double> %1, %6
;>   %8 = shufflevector <2 x double> %7, <2 x double> %5, <2 x i32> <i32 2, i32 1>
;>   store <2 x double> %8, ptr %c.0, align 8
;>   ret void
;> }

; The first lane lacks the addition.
define void @count_up(ptr %c, i32 %x) {
  %c.0 = getelementptr inbounds i32, ptr %c, i64 0
  store i32 %x, ptr %c.0
  %r1 = add nsw i32 %x, 1
  %c.1 = getelementptr inbounds i32, ptr %c, i64 1
  store i32 %r1, ptr %c.1
  %r2 = add nsw i32 %x, 2
  %c.2 = getelementptr inbounds i32, ptr %c, i64 2
  store i32 %r2, ptr %c.2
  %r3 = add nsw i32 %x, 3
  %c.3 = getelementptr inbounds i32, ptr %c, i64 3
  store i32 %r3, ptr %c.3
  ret void
}
;> define void @count_up(ptr %c, i32 %x) {
;>   %c.0 = getelementptr inbounds i32, ptr %c, i64 0
;>   %1 = insertelement <4 x i32> poison, i32 %x, i64 0
;>   %2 = shufflevector <4 x i32> %1, <4 x i32> poison, <4 x i32> zeroinitializer
;>   %3 = add nsw <4 x i32> %2, <i32 0, i32 1, i32 2, i32 3>
;>   store <4 x i32> %3, ptr %c.0, align 4
;>   ret void
;> }

; Only 16 bits of each product matter.
define void @pixels(ptr %a, ptr noalias %c) {
  %a.0 = getelementptr inbounds i8, ptr %a, i64 0
  %a0 = load i8, ptr %a.0
  %w0 = zext i8 %a0 to i32
  %m0 = mul nuw nsw i32 %w0, 77
  %s0 = lshr i32 %m0, 8
  %t0 = trunc nuw i32 %s0 to i8
  %c.0 = getelementptr inbounds i8, ptr %c, i64 0
  store i8 %t0, ptr %c.0
  %a.1 = getelementptr inbounds i8, ptr %a, i64 1
  %a1 = load i8, ptr %a.1
  %w1 = zext i8 %a1 to i32
  %m1 = mul nuw nsw i32 %w1, 77
  %s1 = lshr i32 %m1, 8
  %t1 = trunc nuw i32 %s1 to i8
  %c.1 = getelementptr inbounds i8, ptr %c, i64 1
  store i8 %t1, ptr %c.1
  %a.2 = getelementptr inbounds i8, ptr %a, i64 2
  %a2 = load i8, ptr %a.2
  %w2 = zext i8 %a2 to i32
  %m2 = mul nuw nsw i32 %w2, 77
  %s2 = lshr i32 %m2, 8
  %t2 = trunc nuw i32 %s2 to i8
  %c.2 = getelementptr inbounds i8, ptr %c, i64 2
  store i8 %t2, ptr %c.2
  %a.3 = getelementptr inbounds i8, ptr %a, i64 3
  %a3 = load i8, ptr %a.3
  %w3 = zext i8 %a3 to i32
  %m3 = mul nuw nsw i32 %w3, 77
  %s3 = lshr i32 %m3, 8
  %t3 = trunc nuw i32 %s3 to i8
  %c.3 = getelementptr inbounds i8, ptr %c, i64 3
  store i8 %t3, ptr %c.3
  ret void
}
;> define void @pixels(ptr %a, ptr noalias %c) {
;>   %a.0 = getelementptr inbounds i8, ptr %a, i64 0
;>   %1 = load <4 x i8>, ptr %a.0, align 1
;>   %2 = zext <4 x i8> %1 to <4 x i16>
;>   %3 = mul <4 x i16> %2, splat (i16 77)
;>   %4 = lshr <4 x i16> %3, splat (i16 8)
;>   %5 = trunc <4 x i16> %4 to <4 x i8>
;>   %c.0 = getelementptr inbounds i8, ptr %c, i64 0
;>   store <4 x i8> %5, ptr %c.0, align 1
;>   ret void
;> }

; A lane that other code wants is extracted.
define double @external_use(ptr %a, ptr %b, ptr noalias %c) {
  %a.0 = getelementptr inbounds double, ptr %a, i64 0
  %a0 = load double, ptr %a.0
  %b.0 = getelementptr inbounds double, ptr %b, i64 0
  %b0 = load double, ptr %b.0
  %r0 = fadd double %a0, %b0
  %c.0 = getelementptr inbounds double, ptr %c, i64 0
  store double %r0, ptr %c.0
  %a.1 = getelementptr inbounds double, ptr %a, i64 1
  %a1 = load double, ptr %a.1
  %b.1 = getelementptr inbounds double, ptr %b, i64 1
  %b1 = load double, ptr %b.1
  %r1 = fadd double %a1, %b1
  %c.1 = getelementptr inbounds double, ptr %c, i64 1
  store double %r1, ptr %c.1
  ret double %r1
}
;> define double @external_use(ptr %a, ptr %b, ptr noalias %c) {
;>   %a.0 = getelementptr inbounds double, ptr %a, i64 0
;>   %1 = load <2 x double>, ptr %a.0, align 8
;>   %b.0 = getelementptr inbounds double, ptr %b, i64 0
;>   %2 = load <2 x double>, ptr %b.0, align 8
;>   %3 = fadd <2 x double> %1, %2
;>   %4 = extractelement <2 x double> %3, i64 1
;>   %c.0 = getelementptr inbounds double, ptr %c, i64 0
;>   store <2 x double> %3, ptr %c.0, align 8
;>   ret double %4
;> }

; Inserting two integers costs more than a store.
define void @unrelated(ptr %c, i64 %x, i64 %y) {
  %c.0 = getelementptr inbounds i64, ptr %c, i64 0
  store i64 %x, ptr %c.0
  %c.1 = getelementptr inbounds i64, ptr %c, i64 1
  store i64 %y, ptr %c.1
  ret void
}
;> unchanged

; The code generator makes one store of these.
define void @bytes_of_word(ptr %c, i32 %x) "target-cpu"="x86-64-v3" {
  %s0 = lshr i32 %x, 24
  %t0 = trunc i32 %s0 to i8
  %c.0 = getelementptr inbounds i8, ptr %c, i64 0
  store i8 %t0, ptr %c.0
  %s1 = lshr i32 %x, 16
  %t1 = trunc i32 %s1 to i8
  %c.1 = getelementptr inbounds i8, ptr %c, i64 1
  store i8 %t1, ptr %c.1
  %s2 = lshr i32 %x, 8
  %t2 = trunc i32 %s2 to i8
  %c.2 = getelementptr inbounds i8, ptr %c, i64 2
  store i8 %t2, ptr %c.2
  %s3 = lshr i32 %x, 0
  %t3 = trunc i32 %s3 to i8
  %c.3 = getelementptr inbounds i8, ptr %c, i64 3
  store i8 %t3, ptr %c.3
  ret void
}
;> unchanged
