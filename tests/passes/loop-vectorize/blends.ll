; RUN: -passes=loop-vectorize -mcpu=x86-64-v3
target triple = "x86_64-unknown-linux-gnu"

; CHECK-LABEL: @subtracted(
; CHECK: udiv <{{[0-9]+}} x i16>
define void @subtracted(ptr noalias %a, ptr noalias %b, i8 %under, i64 %n) {
entry:
  %y = zext i8 %under to i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr inbounds i8, ptr %a, i64 %i
  %b.at = getelementptr inbounds i8, ptr %b, i64 %i
  %alpha = load i8, ptr %a.at
  %over = load i8, ptr %b.at
  %weight = zext i8 %alpha to i32
  %x = zext i8 %over to i32
  %rest = sub i32 255, %weight
  %one = mul i32 %x, %weight
  %other = mul i32 %rest, %y
  %sum = add i32 %one, %other
  %mean = udiv i32 %sum, 255
  %byte = trunc i32 %mean to i8
  store i8 %byte, ptr %b.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @inverted(
; CHECK: udiv <{{[0-9]+}} x i16>
define void @inverted(ptr noalias %a, ptr noalias %b, i8 %under, i64 %n) {
entry:
  %y = zext i8 %under to i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr inbounds i8, ptr %a, i64 %i
  %b.at = getelementptr inbounds i8, ptr %b, i64 %i
  %alpha = load i8, ptr %a.at
  %over = load i8, ptr %b.at
  %weight = zext i8 %alpha to i32
  %x = zext i8 %over to i32
  %rest = xor i32 %weight, 255
  %one = mul i32 %x, %weight
  %other = mul i32 %rest, %y
  %sum = add i32 %one, %other
  %mean = udiv i32 %sum, 255
  %byte = trunc i32 %mean to i8
  store i8 %byte, ptr %b.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @scrambled(
; CHECK: udiv <{{[0-9]+}} x i32>
define void @scrambled(ptr noalias %a, ptr noalias %b, i8 %under, i64 %n) {
entry:
  %y = zext i8 %under to i32
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %a.at = getelementptr inbounds i8, ptr %a, i64 %i
  %b.at = getelementptr inbounds i8, ptr %b, i64 %i
  %alpha = load i8, ptr %a.at
  %over = load i8, ptr %b.at
  %weight = zext i8 %alpha to i32
  %x = zext i8 %over to i32
  %rest = xor i32 %weight, 127
  %one = mul i32 %x, %weight
  %other = mul i32 %rest, %y
  %sum = add i32 %one, %other
  %mean = udiv i32 %sum, 255
  %byte = trunc i32 %mean to i8
  store i8 %byte, ptr %b.at
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
