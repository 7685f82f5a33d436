; RUN: -passes=loop-vectorize
target triple = "x86_64-unknown-linux-gnu"

@scores = private constant [5 x i8] c"\03\07\03\09\03"
@variable = global [5 x i8] c"\03\07\03\09\03"

; CHECK-LABEL: @constant_table(
; CHECK: [[X:%.*]] = load <16 x i8>
; CHECK: [[ONE:%.*]] = icmp eq <16 x i8> [[X]], splat (i8 1)
; CHECK: [[FIRST:%.*]] = select <16 x i1> [[ONE]], <16 x i8> splat (i8 7), <16 x i8> splat (i8 3)
; CHECK: [[THREE:%.*]] = icmp eq <16 x i8> [[X]], splat (i8 3)
; CHECK: select <16 x i1> [[THREE]], <16 x i8> splat (i8 9), <16 x i8> [[FIRST]]
define void @constant_table(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %valid = icmp ult i8 %x, 5
  br i1 %valid, label %then, label %latch
then:
  %index = zext nneg i8 %x to i64
  %at = getelementptr inbounds i8, ptr @scores, i64 %index
  %found = load i8, ptr %at
  br label %latch
latch:
  %y = phi i8 [ %found, %then ], [ 0, %loop ]
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @variable_table(
; CHECK-NOT: <16 x
; CHECK: ret void
define void @variable_table(ptr noalias %a, ptr noalias %b, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %x = load i8, ptr %from
  %valid = icmp ult i8 %x, 5
  br i1 %valid, label %then, label %latch
then:
  %index = zext nneg i8 %x to i64
  %at = getelementptr inbounds i8, ptr @variable, i64 %index
  %found = load i8, ptr %at
  br label %latch
latch:
  %y = phi i8 [ %found, %then ], [ 0, %loop ]
  %to = getelementptr inbounds i8, ptr %b, i64 %i
  store i8 %y, ptr %to
  %next = add nuw nsw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
