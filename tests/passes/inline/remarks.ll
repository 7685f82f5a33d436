; RUN: -passes=inline -pass-remarks=inline -pass-remarks-missed=inline -inline-threshold=0

; CHECK: remark: <unknown>:0:0: 'costly' not inlined into 'caller': it is declined, or too costly
; CHECK: remark: <unknown>:0:0: 'replaceable' not inlined into 'caller': the linker may replace the callee
; CHECK: remark: <unknown>:0:0: 'empty' inlined into 'caller'
declare void @work()

define void @empty() { ret void }
define weak void @replaceable() { ret void }
define void @costly() {
  call void @work()
  call void @work()
  ret void
}

define void @caller() {
  call void @empty()
  call void @replaceable()
  call void @costly()
  ret void
}
