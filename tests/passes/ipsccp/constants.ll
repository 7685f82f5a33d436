; RUN: -passes=ipsccp

@slot = global ptr @address_taken

; CHECK-LABEL: define internal i32 @always_four(
; CHECK-NEXT: ret i32 8
define internal i32 @always_four(i32 %n) {
  %twice = add i32 %n, %n
  ret i32 %twice
}

; UNCHANGED: @address_taken
define internal i32 @address_taken(i32 %n) {
  ret i32 %n
}

define weak i32 @replaceable() {
  ret i32 1
}

; CHECK-LABEL: define i32 @caller(
; CHECK: %sum = add i32 8, %b
; CHECK-NEXT: add i32 %sum, %c
define i32 @caller() {
  %a = call i32 @always_four(i32 4)
  %b = call i32 @address_taken(i32 4)
  %c = call i32 @replaceable()
  %sum = add i32 %a, %b
  %total = add i32 %sum, %c
  ret i32 %total
}
