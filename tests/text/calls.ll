source_filename = "calls.c"

@type_info = external constant ptr

declare i32 @personality(...)

declare i32 @print(ptr, ...)

declare void @work()

; Function Attrs: nocallback nofree nosync nounwind willreturn memory(read)
declare i64 @llvm.read_register.i64(metadata) #0

define i32 @calls(ptr %f, ptr addrspace(1) %far, ...) {
  %1 = call i32 (ptr, ...) @print(ptr noundef nonnull %f, double 1.000000e+00) #1
  %2 = notail call coldcc zeroext i8 %f(i32 signext %1) [ "deopt"(i32 1, ptr %f), "note"() ]
  call addrspace(1) void %far()
  %3 = call i64 @llvm.read_register.i64(metadata !0)
  %4 = call { i32, i32 } asm sideeffect alignstack inteldialect "mov $0, $2", "=&r,=r|m,=*m,0,~{memory}"(ptr elementtype(i32) %f, i32 1)
  %5 = musttail call i32 (ptr, ptr addrspace(1), ...) @calls(ptr %f, ptr addrspace(1) %far, ...)
  ret i32 %5
}

define i32 @asm_goto() {
  %out = callbr i32 asm "jmp ${1:l}", "=r,!i"()
          to label %through [label %jumped]

through:                                          ; preds = %0
  ret i32 %out

jumped:                                           ; preds = %0
  ret i32 0
}

define void @landing() personality ptr @personality {
  invoke void asm unwind "call work", ""()
          to label %done unwind label %pad

pad:                                              ; preds = %0
  %caught = landingpad { ptr, i32 }
          cleanup
          catch ptr @type_info
          filter [1 x ptr] [ptr @type_info]
  resume { ptr, i32 } %caught

done:                                             ; preds = %0
  ret void
}

define void @funclets() personality ptr @personality {
  invoke void @work()
          to label %done unwind label %dispatch

dispatch:                                         ; preds = %0
  %switch = catchswitch within none [label %handler] unwind label %cleanup

handler:                                          ; preds = %dispatch
  %catch = catchpad within %switch [ptr @type_info, i32 64]
  call void @work() [ "funclet"(token %catch) ]
  catchret from %catch to label %done

cleanup:                                          ; preds = %dispatch
  %pad = cleanuppad within none []
  cleanupret from %pad unwind label %last

last:                                             ; preds = %cleanup
  %final = cleanuppad within none []
  cleanupret from %final unwind to caller

done:                                             ; preds = %handler, %0
  ret void
}

attributes #0 = { nocallback nofree nosync nounwind willreturn memory(read) }
attributes #1 = { nounwind }

!0 = !{!"rsp"}
