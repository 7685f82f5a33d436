; RUN: -passes=loop-unroll-full

@known = constant [24 x i8] c"\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10\11\12\13\14\15\16\17\18"
@unknown = global [24 x i8] c"\01\02\03\04\05\06\07\08\09\0A\0B\0C\0D\0E\0F\10\11\12\13\14\15\16\17\18"

; CHECK-LABEL: @constant_table(
; CHECK-NOT: phi
; CHECK: ret i32
define i32 @constant_table(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i8, ptr @known, i64 %i
  %entry.byte = load i8, ptr %at
  %amount = zext i8 %entry.byte to i32
  %other = sub i32 32, %amount
  %bit = shl i32 1, %other
  %mask = add i32 %bit, -1
  %turned = lshr i32 %x, %amount
  %low = and i32 %turned, %mask
  %total = xor i32 %sum, %low
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 24
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}

; CHECK-LABEL: @variable_table(
; CHECK: br i1 %done
define i32 @variable_table(i32 %x) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %sum = phi i32 [ 0, %entry ], [ %total, %loop ]
  %at = getelementptr inbounds i8, ptr @unknown, i64 %i
  %entry.byte = load i8, ptr %at
  %amount = zext i8 %entry.byte to i32
  %other = sub i32 32, %amount
  %bit = shl i32 1, %other
  %mask = add i32 %bit, -1
  %turned = lshr i32 %x, %amount
  %low = and i32 %turned, %mask
  %total = xor i32 %sum, %low
  %next = add i64 %i, 1
  %done = icmp eq i64 %next, 24
  br i1 %done, label %exit, label %loop
exit:
  ret i32 %total
}
