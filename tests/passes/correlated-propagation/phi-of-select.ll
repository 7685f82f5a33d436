; RUN: -passes=correlated-propagation
; PRECISE-OUTPUT:

; The select is one of its arms along one edge only.
define i32 @f(i1 noundef %c, i32 noundef %a, i32 noundef %b) {
  %s = select i1 %c, i32 %a, i32 %b
  br i1 %c, label %chosen, label %other
chosen:
  br label %join
other:
  %is_five = icmp eq i32 %s, 5
  br i1 %is_five, label %join, label %exit
join:
  %r = phi i32 [ %s, %chosen ], [ 5, %other ]
  ret i32 %r
exit:
  ret i32 0
}
;> define i32 @f(i1 noundef %c, i32 noundef %a, i32 noundef %b) {
;>   %s = select i1 %c, i32 %a, i32 %b
;>   br i1 %c, label %chosen, label %other
;> chosen:
;>   br label %join
;> other:
;>   %is_five = icmp eq i32 %b, 5
;>   br i1 %is_five, label %join, label %exit
;> join:
;>   ret i32 %s
;> exit:
;>   ret i32 0
;> }
