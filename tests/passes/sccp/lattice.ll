; RUN: -passes=sccp
; PRECISE-OUTPUT:

declare i32 @unknown()
declare void @use(i32)
@table = constant [2 x i32] [i32 5, i32 7]
@variable = global i32 5

; Equal constants meet in a constant.
define i32 @same_on_both_edges(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = add i32 1, 3
  br label %join
right:
  %b = mul i32 2, 2
  br label %join
join:
  %r = phi i32 [ %a, %left ], [ %b, %right ]
  ret i32 %r
}
;> define i32 @same_on_both_edges(i1 %c) {
;> entry:
;>   br i1 %c, label %left, label %right
;> left:
;>   br label %join
;> right:
;>   br label %join
;> join:
;>   ret i32 4
;> }

define i32 @different_on_each_edge(i1 %c) {
entry:
  br i1 %c, label %left, label %join
left:
  br label %join
join:
  %r = phi i32 [ 1, %left ], [ 2, %entry ]
  ret i32 %r
}
;> unchanged

; Only the edge that the switch takes feeds the phi.
define i32 @constant_switch(i32 %x) {
entry:
  %k = sub i32 5, 3
  switch i32 %k, label %other [ i32 1, label %join
                                i32 2, label %two ]
two:
  br label %join
other:
  br label %join
join:
  %r = phi i32 [ %x, %entry ], [ 20, %two ], [ %x, %other ]
  ret i32 %r
}
;> define i32 @constant_switch(i32 %x) {
;> entry:
;>   br label %two
;> two:
;>   br label %join
;> join:
;>   ret i32 20
;> }

; Two phis that only hand one constant back and forth.
define i32 @swapped_in_a_loop(i1 %more) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 3, %entry ], [ %b, %loop ]
  %b = phi i32 [ 3, %entry ], [ %a, %loop ]
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %a
}
;> define i32 @swapped_in_a_loop(i1 %more) {
;> entry:
;>   br label %loop
;> loop:
;>   br i1 %more, label %loop, label %exit
;> exit:
;>   ret i32 3
;> }

define i32 @loads() {
  %second = getelementptr i32, ptr @table, i64 1
  %known = load i32, ptr %second
  %may_change = load i32, ptr @variable
  %must_happen = load volatile i32, ptr %second
  %sum = add i32 %known, %may_change
  %all = add i32 %sum, %must_happen
  ret i32 %all
}
;> define i32 @loads() {
;>   %may_change = load i32, ptr @variable, align 4
;>   %must_happen = load volatile i32, ptr getelementptr inbounds nuw (i8, ptr @table, i64 4), align 4
;>   %sum = add i32 7, %may_change
;>   %all = add i32 %sum, %must_happen
;>   ret i32 %all
;> }

define i32 @select_on_a_constant(i32 %x) {
  %c = icmp ult i32 1, 2
  %r = select i1 %c, i32 9, i32 %x
  ret i32 %r
}
;> define i32 @select_on_a_constant(i32 %x) {
;>   ret i32 9
;> }

define i8 @overflow() {
  %wraps = add i8 127, 1
  %poison = add nsw i8 127, 1
  %r = select i1 true, i8 %wraps, i8 %poison
  ret i8 %r
}
;> define i8 @overflow() {
;>   ret i8 -128
;> }

define i32 @call_is_overdefined() {
  %x = call i32 @unknown()
  %three = add i32 1, 2
  call void @use(i32 %three)
  %r = add i32 %x, %three
  ret i32 %r
}
;> define i32 @call_is_overdefined() {
;>   %x = call i32 @unknown()
;>   call void @use(i32 3)
;>   %r = add i32 %x, 3
;>   ret i32 %r
;> }
