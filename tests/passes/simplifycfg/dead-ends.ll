; RUN: -passes=simplifycfg

declare void @work()
declare void @quiet() nounwind
declare void @stop() noreturn
declare i32 @__gxx_personality_v0(...)
declare i32 @__C_specific_handler(...)

; CHECK-LABEL: @after_noreturn(
; CHECK-NEXT: call void @stop()
; CHECK-NEXT: unreachable
define void @after_noreturn() {
  call void @stop()
  call void @work()
  ret void
}

; CHECK-LABEL: @undefined_arm(
; CHECK-NEXT: ret void
define void @undefined_arm(i1 %c, ptr %p) {
  br i1 %c, label %bad, label %good
bad:
  store i32 1, ptr %p
  store i32 1, ptr null
  br label %good
good:
  ret void
}

; UNCHANGED: @valid_null
define void @valid_null() null_pointer_is_valid {
  store i32 1, ptr null
  ret void
}

; UNCHANGED: @volatile_trap
define void @volatile_trap() {
  store volatile i32 1, ptr null
  unreachable
}

; UNCHANGED: @must_tail
define void @must_tail() {
  musttail call void @stop()
  ret void
}

; CHECK-LABEL: @needless_handlers(
; CHECK-NEXT: call void @quiet()
; CHECK-NEXT: call void @work()
; CHECK-NEXT: ret void
; CHECK-NEXT: }
define void @needless_handlers() personality ptr @__gxx_personality_v0 {
  invoke void @quiet() to label %next unwind label %catch
next:
  invoke void @work() to label %exit unwind label %cleanup
catch:
  %caught = landingpad { ptr, i32 } catch ptr null
  ret void
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  %object = extractvalue { ptr, i32 } %pad, 0
  %kind = extractvalue { ptr, i32 } %pad, 1
  %half = insertvalue { ptr, i32 } poison, ptr %object, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %kind, 1
  resume { ptr, i32 } %whole
exit:
  ret void
}

; UNCHANGED: @hardware_faults
define void @hardware_faults() personality ptr @__C_specific_handler {
  invoke void @quiet() to label %exit unwind label %cleanup
cleanup:
  %pad = cleanuppad within none []
  call void @work() [ "funclet"(token %pad) ]
  cleanupret from %pad unwind to caller
exit:
  ret void
}
