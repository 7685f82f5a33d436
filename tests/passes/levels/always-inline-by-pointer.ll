; RUN: -O1
; RUN: -O2
; The body of a C99 `inline` function is not emitted, so a call that stayed would not link.

@operations = internal constant { ptr } { ptr @twice }

define available_externally i32 @twice(i32 %x) alwaysinline {
  %doubled = shl i32 %x, 1
  ret i32 %doubled
}

define available_externally i32 @apply(ptr %table, i32 %x) alwaysinline {
  %function = load ptr, ptr %table
  %result = call i32 %function(i32 %x)
  ret i32 %result
}

; CHECK-LABEL: define {{.*}}@through_constant(
; CHECK-NEXT: shl i32 %x, 1
; CHECK-NEXT: ret i32
define i32 @through_constant(i32 %x) {
  %result = call i32 @apply(ptr @operations, i32 %x)
  ret i32 %result
}

; CHECK-LABEL: define {{.*}}@through_slot(
; CHECK-NEXT: shl i32 %x, 1
; CHECK-NEXT: ret i32
define i32 @through_slot(i32 %x) {
  %table = alloca ptr
  store ptr @twice, ptr %table
  %result = call i32 @apply(ptr %table, i32 %x)
  ret i32 %result
}
