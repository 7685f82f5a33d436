;;; internal
; Each has one caller, so all can be inlined.
;; repeat
define internal i32 @f$i(i32 %v, ptr %p) {
  %x = mul i32 %v, $(r*2+1)
  %y = call i32 @f$j(i32 %x, ptr %p)
  %z = xor i32 %y, %v
  ret i32 %z
}
;; end
define i32 @f$n(i32 %v, ptr %p) {
  %result = add i32 %v, 1
  ret i32 %result
}
define i32 @start(i32 %v, ptr %p) {
  %result = call i32 @f0(i32 %v, ptr %p)
  ret i32 %result
}

;;; forwarding
; All are external, and each only calls the next.
;; repeat
define i32 @f$i(i32 %v, ptr %p) {
  %y = call i32 @f$j(i32 %v, ptr %p)
  ret i32 %y
}
;; end
define i32 @f$n(i32 %v, ptr %p) {
  %result = add i32 %v, 1
  ret i32 %result
}
define i32 @start(i32 %v, ptr %p) {
  %result = call i32 @f0(i32 %v, ptr %p)
  ret i32 %result
}

;;; effects
; Each also calls out and stores.
;; repeat
define internal i32 @f$i(i32 %v, ptr %p) {
  call void @use(i32 $i)
  store i32 %v, ptr %p
  %y = call i32 @f$j(i32 %v, ptr %p)
  ret i32 %y
}
;; end
define i32 @f$n(i32 %v, ptr %p) {
  %result = add i32 %v, 1
  ret i32 %result
}
define i32 @start(i32 %v, ptr %p) {
  %result = call i32 @f0(i32 %v, ptr %p)
  ret i32 %result
}

;;; forced
; Each is `alwaysinline` and calls out, so the top ends with all their code.
;; repeat
define internal i32 @f$i(i32 %v) alwaysinline {
  call void @use(i32 %v)
  %x = mul i32 %v, $(r*2+1)
  %y = call i32 @f$j(i32 %x)
  %z = xor i32 %y, $i
  ret i32 %z
}
;; end
declare i32 @f$n(i32)
define i32 @start(i32 %v) {
  %result = call i32 @f0(i32 %v)
  ret i32 %result
}
