; RUN: -passes=globaldce
; PRECISE-OUTPUT:

$pair = comdat any
@unused = internal global i32 0
;> erased
@through_initializer = internal global i32 0
@root = global ptr @through_initializer
@marked = internal global i32 0
@llvm.used = appending global [1 x ptr] [ptr @marked], section "llvm.metadata"
; The linker keeps or drops a comdat whole.
@companion = linkonce_odr global i32 0, comdat($pair)
declare void @never_called()
;> erased

define linkonce_odr void @pair() comdat {
  ret void
}
;> unchanged

define internal void @only_calls_itself() {
  call void @only_calls_itself()
  ret void
}
;> erased

define void @entry() {
  call void @pair()
  ret void
}
;> unchanged
