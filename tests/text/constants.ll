source_filename = "constants.c"

%0 = type { i8, %inner }
%"no body" = type opaque
%inner = type <{ i16, [2 x ptr] }>
%empty = type {}

@g = external global [4 x i32]
@hidden = external global %"no body"
@ints = global { i1, i1, i7, i64, i128, i256 } { i1 true, i1 false, i7 -64, i64 -9223372036854775808, i128 170141183460469231731687303715884105727, i256 -340282366920938463463374607431768211456 }
@floats = global { half, bfloat, float, float, double, double, x86_fp80, fp128, ppc_fp128 } { half 0xH3C00, bfloat 0xR3F80, float 1.500000e+00, float 0x7FF4000000000000, double -0.000000e+00, double 0x3FB999999999999B, x86_fp80 0xK3FFF8000000000000001, fp128 0xL00000000000000013FFF000000000000, ppc_fp128 0xM3FF00000000000000000000000000001 }
@text = constant [6 x i8] c"a\22\\\0A\FF\00"
@nested = global %0 { i8 1, %inner <{ i16 2, [2 x ptr] [ptr null, ptr @g] }> }
@nothing = global { %empty, [0 x i8], i8, i8 } { %empty zeroinitializer, [0 x i8] zeroinitializer, i8 undef, i8 poison }
@lanes = global <3 x i32> <i32 1, i32 poison, i32 3>
@same_lanes = global <4 x float> splat (float 2.000000e+00)
@opaque_value = external global target("spirv.Image", void, i8, 1, 0)
@field = global ptr getelementptr inbounds nuw inrange(-4, 8) ([4 x i32], ptr @g, i64 0, i64 1)
@fields = global <2 x ptr> getelementptr nusw (i32, ptr @g, <2 x i64> <i64 1, i64 2>)
@distance = global i32 trunc (i64 sub nsw (i64 ptrtoint (ptr @g to i64), i64 ptrtoaddr (ptr @text to i64)) to i32)
@mixed = global ptr inttoptr (i64 xor (i64 add nuw (i64 ptrtoint (ptr @g to i64), i64 1), i64 2) to ptr)
@cast = global ptr addrspace(1) addrspacecast (ptr @g to ptr addrspace(1))
@lane = global i32 extractelement (<2 x i32> bitcast (i64 ptrtoint (ptr @g to i64) to <2 x i32>), i32 1)
@inserted = global <2 x i32> insertelement (<2 x i32> zeroinitializer, i32 1, i64 ptrtoint (ptr @g to i64))
@signed = global [3 x ptr] [ptr ptrauth (ptr @g, i32 0), ptr ptrauth (ptr @g, i32 1, i64 2, ptr @text), ptr ptrauth (ptr @g, i32 1, i64 0, ptr null, ptr @text)]
@wrapped = global [2 x ptr] [ptr dso_local_equivalent @jump, ptr no_cfi @jump]
@targets = global [2 x ptr] [ptr blockaddress(@jump, %named), ptr blockaddress(@jump, %1)]

define ptr @earlier() {
  ret ptr blockaddress(@jump, %named)
}

define <vscale x 2 x i64> @jump(ptr %to) {
  indirectbr ptr %to, [label %named, label %1]

named:                                            ; preds = %0
  ret <vscale x 2 x i64> splat (i64 7)

1:                                                ; preds = %0
  store ptr blockaddress(@jump, %1), ptr %to, align 8
  ret <vscale x 2 x i64> zeroinitializer
}
