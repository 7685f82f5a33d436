target datalayout = "e-m:e-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

%inner = type <{ i8, [2 x <2 x float>] }>
%outer = type { %inner, ptr, { i128, x86_fp80 } }

@text = private unnamed_addr constant [3 x i8] c"hi\00", section "strings"
@data = internal thread_local global %outer { %inner zeroinitializer, ptr getelementptr (%inner, ptr @text, i64 1), { i128, x86_fp80 } { i128 123456789012345678901234, x86_fp80 0xK3FFF8000000000000000 } }, !custom !0
@far = external addrspace(1) global i8
@alias = internal alias i8, ptr @text

declare i32 @personality(target("spirv.Event"), ...)
declare extern_weak void @sink(ptr byval(%inner), <4 x i32>) "key"="value"
declare i64 @llvm.read_register.i64(metadata)

define fastcc i64 @f(ptr byref(%outer) %out) gc "shadow-stack" personality ptr @personality {
  %slot = alloca %inner
  %field = getelementptr inbounds %outer, ptr @data, i64 0, i32 2
  %pair = cmpxchg ptr @alias, i8 0, i8 1 syncscope("agent") seq_cst monotonic
  %old = extractvalue { i8, i1 } %pair, 0
  %loaded = load atomic i8, ptr addrspace(1) @far syncscope("one") acquire, align 1, !custom !1
  fence syncscope("singlethread") acquire
  store ptr dso_local_equivalent @f, ptr %out
  store ptr no_cfi @f, ptr %out
  call void asm sideeffect "nop", "r"(i8 %old)
  %stack = call i64 @llvm.read_register.i64(metadata !2)
  invoke void @sink(ptr byval(%inner) %slot, <4 x i32> splat (i32 100000000)) [ "deopt"(i8 %old, half 1.0) ]
      to label %done unwind label %pad
done:
  ret i64 ptrtoint (ptr @text to i64)
pad:
  %caught = landingpad { ptr, i32 } catch ptr @text filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %caught
}

!0 = !{!1, ptr @text, null}
!1 = !{!0, !"a cycle", !DIExpression(DW_OP_deref)}
!2 = !{!"rsp"}
