; RUN: -passes=memcpyopt
; PRECISE-OUTPUT:

declare i32 @personality(...)
declare void @grow()
declare void @drop(ptr)
declare void @look(ptr captures(address))
declare void @fill(ptr captures(none))

define void @push(ptr %to, ptr noalias readonly %value, i1 %full) personality ptr @personality {
entry:
  %temporary = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %value, i64 32, i1 false)
  br i1 %full, label %grow, label %write
grow:
  invoke void @grow() to label %write unwind label %cleanup
write:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 32, i1 false)
  ret void
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  call void @drop(ptr %temporary)
  resume { ptr, i32 } %pad
}
;> define void @push(ptr %to, ptr noalias readonly %value, i1 %full) personality ptr @personality {
;> entry:
;>   %temporary = alloca [32 x i8], align 1
;>   br i1 %full, label %grow, label %write
;> grow:
;>   invoke void @grow()
;>           to label %write unwind label %cleanup
;> write:
;>   call void @llvm.memcpy.p0.p0.i64(ptr align 1 %to, ptr align 1 %value, i64 32, i1 false)
;>   ret void
;> cleanup:
;>   %pad = landingpad { ptr, i32 }
;>           cleanup
;>   call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %value, i64 32, i1 false)
;>   call void @drop(ptr %temporary)
;>   resume { ptr, i32 } %pad
;> }

; `grow` may change the original.
define void @push_shared(ptr %to, ptr %value, i1 %full) personality ptr @personality {
entry:
  %temporary = alloca [32 x i8]
  call void @llvm.memcpy.p0.p0.i64(ptr %temporary, ptr %value, i64 32, i1 false)
  br i1 %full, label %grow, label %write
grow:
  invoke void @grow() to label %write unwind label %cleanup
write:
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %temporary, i64 32, i1 false)
  ret void
cleanup:
  %pad = landingpad { ptr, i32 } cleanup
  call void @drop(ptr %temporary)
  resume { ptr, i32 } %pad
}
;> unchanged

define void @one_address_is_seen() {
  %first = alloca [32 x i8]
  %second = alloca [32 x i8]
  call void @fill(ptr %first)
  call void @fill(ptr %first)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 32, i1 false)
  call void @look(ptr %second)
  ret void
}
;> define void @one_address_is_seen() {
;>   %first = alloca [32 x i8], align 1
;>   call void @fill(ptr %first)
;>   call void @fill(ptr %first)
;>   call void @look(ptr %first)
;>   ret void
;> }

define void @both_addresses_are_seen() {
  %first = alloca [32 x i8]
  %second = alloca [32 x i8]
  call void @look(ptr %first)
  call void @look(ptr %first)
  call void @llvm.memcpy.p0.p0.i64(ptr %second, ptr %first, i64 32, i1 false)
  call void @look(ptr %second)
  ret void
}
;> unchanged
