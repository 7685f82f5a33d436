; RUN: -passes=clone-functions

; The clone takes the original's name, linkage, comdat and uses, and its table takes the original table's.
; CHECK: @slot = global ptr @jump
; CHECK: @table = internal constant [1 x ptr] [ptr blockaddress(@jump, %again)]
; CHECK-NOT: @table.
; CHECK: define linkonce_odr hidden void @jump() comdat {
; CHECK: load ptr, ptr @table,
; CHECK: call void @jump()
; CHECK-NOT: define

$jump = comdat any

@slot = global ptr @jump
@table = internal constant [1 x ptr] [ptr blockaddress(@jump, %again)]

define linkonce_odr hidden void @jump() comdat {
  %target = load ptr, ptr @table
  indirectbr ptr %target, [label %again]
again:
  call void @jump()
  ret void
}
