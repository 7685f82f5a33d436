; RUN: -passes=always-inline
; RUN: -passes=inline
target triple = "x86_64-pc-linux-gnu"

declare void @work()
declare void @barrier() noduplicate
declare i32 @setjmp(ptr) returns_twice

define weak void @replaceable() alwaysinline { ret void }
define void @other_processor() alwaysinline "target-cpu"="haswell" { ret void }
define void @sanitized() alwaysinline sanitize_address { ret void }
define void @flushes() alwaysinline "denormal-fp-math"="preserve-sign,preserve-sign" { ret void }
define void @declines() noinline { ret void }
define void @swift(ptr swiftasync %context) alwaysinline { ret void }
define void @synchronizes() alwaysinline {
  call void @barrier()
  ret void
}
define void @saves(ptr %buffer) alwaysinline returns_twice {
  call i32 @setjmp(ptr %buffer)
  ret void
}
define void @saves_by_builtin(ptr %buffer) alwaysinline {
  call i32 @llvm.eh.sjlj.setjmp(ptr %buffer)
  ret void
}

; CHECK-LABEL: define void @takes_all(
; CHECK-NEXT: call void @barrier()
; CHECK-NEXT: call i32 @setjmp(ptr %p)
; CHECK-NEXT: call i32 @llvm.eh.sjlj.setjmp(ptr %p)
; CHECK-NEXT: ret void
define void @takes_all(ptr %p) "target-cpu"="nehalem" {
  call void @replaceable() [ "kcfi"(i32 7) ]
  call void @other_processor()
  call void @sanitized()
  call void @flushes()
  call void @declines() alwaysinline
  call void @swift(ptr swiftasync %p)
  call void @synchronizes()
  call void @saves(ptr %p)
  call void @saves_by_builtin(ptr %p)
  ret void
}

define i8 @reads_null() alwaysinline null_pointer_is_valid {
  %byte = load i8, ptr null
  ret i8 %byte
}

; CHECK: ; Function Attrs: null_pointer_is_valid
; CHECK-NEXT: define i8 @gains_null(
; CHECK-NEXT: load i8, ptr null
define i8 @gains_null() {
  %byte = call i8 @reads_null()
  ret i8 %byte
}

define void @jumps() alwaysinline {
  call i32 @setjmp(ptr null)
  ret void
}
define void @reads_arguments(ptr %list, ...) alwaysinline {
  call void @llvm.va_start(ptr %list)
  ret void
}
define void @computes_goto(ptr %target) alwaysinline {
  indirectbr ptr %target, [label %done]
done:
  ret void
}
define void @recurses() alwaysinline {
  call void @recurses()
  ret void
}

; UNCHANGED: @cannot
define void @cannot(ptr %p) {
  call void @jumps()
  call void (ptr, ...) @reads_arguments(ptr %p)
  call void @computes_goto(ptr %p)
  call void @recurses()
  call void @flushes() noinline
  ret void
}

define void @apply(ptr %function) alwaysinline {
  call void %function(ptr %function)
  ret void
}

; CHECK-LABEL: define void @by_pointer()
; CHECK-NEXT: call void @work()
; CHECK-NEXT: ret void
define void @by_pointer() {
  call void @apply(ptr @passed)
  ret void
}
define void @passed(ptr %unused) alwaysinline {
  call void @work()
  ret void
}

; CHECK-LABEL: define void @for_ever()
; CHECK-NEXT: call void @apply(ptr @apply)
; CHECK-NEXT: ret void
define void @for_ever() {
  call void @apply(ptr @apply)
  ret void
}

define void @freestanding() alwaysinline "no-builtin-memcpy" { ret void }

; CHECK-LABEL: define void @loses_builtin()
; CHECK-SAME: [[BANNED:#[0-9]+]]
; CHECK-NEXT: ret void
; CHECK: attributes [[BANNED]] = { "no-builtin-memcpy" }
define void @loses_builtin() {
  call void @freestanding()
  ret void
}
