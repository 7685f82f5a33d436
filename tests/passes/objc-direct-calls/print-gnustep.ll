; The metadata that clang writes for -fobjc-runtime=gnustep-2.2.
; RUN: -passes=print<objc-classes> -objc-closed-world
; CHECK: class NSObject (defined outside)
; CHECK-NEXT: class A : NSObject
; CHECK-NEXT: closed
; CHECK-NEXT: ivar w @ weak, offset in @"__objc_ivar_offset_A.w.\01"
; CHECK-NEXT: ivar n i, offset in @__objc_ivar_offset_A.n.i
; CHECK-NEXT: ivar s @ strong, offset in @"__objc_ivar_offset_A.s.\01"
; CHECK-NEXT: ivar u @ unretained, offset in @"__objc_ivar_offset_A.u.\01"
; CHECK-NEXT: property p Ti,R
; CHECK-NEXT: -p @_i_A__p
; CHECK-NEXT: -.cxx_destruct @_i_A__.cxx_destruct
; CHECK-NEXT: +make @_c_A__make
; CHECK-NEXT: class B : A
; CHECK-NEXT: closed
; CHECK-NEXT: -more (Extra) @_i_B_Extra_more
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-pc-linux-gnu"

$.objcv2_load_function = comdat any

$.objc_sel_name_make = comdat any

$".objc_sel_types_v16\010:8" = comdat any

$".objc_selector_make_v16\010:8" = comdat any

$.objc_sel_name_p = comdat any

$".objc_sel_types_i16\010:8" = comdat any

$".objc_selector_p_i16\010:8" = comdat any

$.objc_sel_name_.cxx_destruct = comdat any

$".objc_selector_.cxx_destruct_v16\010:8" = comdat any

$.objc_sel_name_more = comdat any

$".objc_selector_more_v16\010:8" = comdat any

$.objc_init = comdat any

$.objc_ctor = comdat any

$.objc_null_selector = comdat any

$.objc_null_protocol = comdat any

$.objc_null_protocol_ref = comdat any

$.objc_null_class_alias = comdat any

$.objc_null_constant_string = comdat any

@"__objc_ivar_offset_A.s.\01" = dso_local global i32 16
@"__objc_ivar_offset_A.w.\01" = dso_local global i32 0
@0 = private unnamed_addr constant [2 x i8] c"A\00", align 1
@.objc_sel_name_make = linkonce_odr hidden constant [5 x i8] c"make\00", comdat
@".objc_sel_types_v16\010:8" = linkonce_odr hidden constant [8 x i8] c"v16@0:8\00", comdat
@".objc_selector_make_v16\010:8" = linkonce_odr hidden global { ptr, ptr } { ptr @.objc_sel_name_make, ptr @".objc_sel_types_v16\010:8" }, section "__objc_selectors", comdat, align 8
@1 = private unnamed_addr constant [8 x i8] c"v16@0:8\00", align 1
@.objc_method_list = internal global { ptr, i32, i64, [1 x { ptr, ptr, ptr }] } { ptr null, i32 1, i64 24, [1 x { ptr, ptr, ptr }] [{ ptr, ptr, ptr } { ptr @_c_A__make, ptr @".objc_selector_make_v16\010:8", ptr @1 }] }, align 8
@._OBJC_METACLASS_A = internal global { ptr, ptr, ptr, i64, i64, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64, ptr } { ptr null, ptr null, ptr @0, i64 0, i64 1, i64 0, ptr null, ptr @.objc_method_list, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, i64 0, ptr null }, align 8
@._OBJC_CLASS_NSObject = external global ptr
@2 = private unnamed_addr constant [2 x i8] c"w\00", align 1
@3 = private unnamed_addr constant [2 x i8] c"@\00", align 1
@4 = private unnamed_addr constant [2 x i8] c"n\00", align 1
@5 = private unnamed_addr constant [2 x i8] c"i\00", align 1
@__objc_ivar_offset_A.n.i = dso_local global i32 8
@6 = private unnamed_addr constant [2 x i8] c"s\00", align 1
@7 = private unnamed_addr constant [2 x i8] c"u\00", align 1
@"__objc_ivar_offset_A.u.\01" = dso_local global i32 24
@.objc_ivar_list = private global { i32, i64, [4 x { ptr, ptr, ptr, i32, i32 }] } { i32 4, i64 32, [4 x { ptr, ptr, ptr, i32, i32 }] [{ ptr, ptr, ptr, i32, i32 } { ptr @2, ptr @3, ptr @"__objc_ivar_offset_A.w.\01", i32 8, i32 30 }, { ptr, ptr, ptr, i32, i32 } { ptr @4, ptr @5, ptr @__objc_ivar_offset_A.n.i, i32 4, i32 20 }, { ptr, ptr, ptr, i32, i32 } { ptr @6, ptr @3, ptr @"__objc_ivar_offset_A.s.\01", i32 8, i32 29 }, { ptr, ptr, ptr, i32, i32 } { ptr @7, ptr @3, ptr @"__objc_ivar_offset_A.u.\01", i32 8, i32 31 }] }, align 8
@.objc_sel_name_p = linkonce_odr hidden constant [2 x i8] c"p\00", comdat
@".objc_sel_types_i16\010:8" = linkonce_odr hidden constant [8 x i8] c"i16@0:8\00", comdat
@".objc_selector_p_i16\010:8" = linkonce_odr hidden global { ptr, ptr } { ptr @.objc_sel_name_p, ptr @".objc_sel_types_i16\010:8" }, section "__objc_selectors", comdat, align 8
@8 = private unnamed_addr constant [8 x i8] c"i16@0:8\00", align 1
@.objc_sel_name_.cxx_destruct = linkonce_odr hidden constant [14 x i8] c".cxx_destruct\00", comdat
@".objc_selector_.cxx_destruct_v16\010:8" = linkonce_odr hidden global { ptr, ptr } { ptr @.objc_sel_name_.cxx_destruct, ptr @".objc_sel_types_v16\010:8" }, section "__objc_selectors", comdat, align 8
@.objc_method_list.1 = internal global { ptr, i32, i64, [2 x { ptr, ptr, ptr }] } { ptr null, i32 2, i64 24, [2 x { ptr, ptr, ptr }] [{ ptr, ptr, ptr } { ptr @_i_A__p, ptr @".objc_selector_p_i16\010:8", ptr @8 }, { ptr, ptr, ptr } { ptr @_i_A__.cxx_destruct, ptr @".objc_selector_.cxx_destruct_v16\010:8", ptr @1 }] }, align 8
@9 = private unnamed_addr constant [2 x i8] c"p\00", align 1
@10 = private unnamed_addr constant [5 x i8] c"Ti,R\00", align 1
@.objc_property_list = internal global { i32, i32, ptr, [1 x { ptr, ptr, ptr, ptr, ptr }] } { i32 1, i32 40, ptr null, [1 x { ptr, ptr, ptr, ptr, ptr }] [{ ptr, ptr, ptr, ptr, ptr } { ptr @9, ptr @10, ptr @5, ptr @".objc_selector_p_i16\010:8", ptr null }] }, align 8
@._OBJC_CLASS_A = global { ptr, ptr, ptr, i64, i64, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64, ptr } { ptr @._OBJC_METACLASS_A, ptr @._OBJC_CLASS_NSObject, ptr @0, i64 0, i64 0, i64 -32, ptr @.objc_ivar_list, ptr @.objc_method_list.1, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, i64 0, ptr @.objc_property_list }, align 8
@._OBJC_REF_CLASS_A = local_unnamed_addr global ptr @._OBJC_CLASS_A, section "__objc_class_refs"
@._OBJC_INIT_CLASS_A = global ptr @._OBJC_CLASS_A, section "__objc_classes"
@11 = private unnamed_addr constant [2 x i8] c"B\00", align 1
@._OBJC_METACLASS_B = internal global { ptr, ptr, ptr, i64, i64, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64, ptr } { ptr null, ptr null, ptr @11, i64 0, i64 1, i64 0, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, i64 0, ptr null }, align 8
@._OBJC_CLASS_B = global { ptr, ptr, ptr, i64, i64, i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, i64, ptr } { ptr @._OBJC_METACLASS_B, ptr @._OBJC_CLASS_A, ptr @11, i64 0, i64 0, i64 0, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, i64 0, ptr null }, align 8
@._OBJC_REF_CLASS_B = local_unnamed_addr global ptr @._OBJC_CLASS_B, section "__objc_class_refs"
@._OBJC_INIT_CLASS_B = global ptr @._OBJC_CLASS_B, section "__objc_classes"
@12 = private unnamed_addr constant [6 x i8] c"Extra\00", align 1
@.objc_sel_name_more = linkonce_odr hidden constant [5 x i8] c"more\00", comdat
@".objc_selector_more_v16\010:8" = linkonce_odr hidden global { ptr, ptr } { ptr @.objc_sel_name_more, ptr @".objc_sel_types_v16\010:8" }, section "__objc_selectors", comdat, align 8
@.objc_method_list.2 = internal global { ptr, i32, i64, [1 x { ptr, ptr, ptr }] } { ptr null, i32 1, i64 24, [1 x { ptr, ptr, ptr }] [{ ptr, ptr, ptr } { ptr @_i_B_Extra_more, ptr @".objc_selector_more_v16\010:8", ptr @1 }] }, align 8
@.objc_protocol_list = internal global { ptr, i64, [0 x ptr] } zeroinitializer, align 8
@.objc_category_BExtra = internal global { ptr, ptr, ptr, ptr, ptr, ptr, ptr } { ptr @12, ptr @11, ptr @.objc_method_list.2, ptr null, ptr @.objc_protocol_list, ptr null, ptr null }, section "__objc_cats", align 8
@__start___objc_selectors = external hidden global ptr
@__stop___objc_selectors = external hidden global ptr
@__start___objc_classes = external hidden global ptr
@__stop___objc_classes = external hidden global ptr
@__start___objc_class_refs = external hidden global ptr
@__stop___objc_class_refs = external hidden global ptr
@__start___objc_cats = external hidden global ptr
@__stop___objc_cats = external hidden global ptr
@__start___objc_protocols = external hidden global ptr
@__stop___objc_protocols = external hidden global ptr
@__start___objc_protocol_refs = external hidden global ptr
@__stop___objc_protocol_refs = external hidden global ptr
@__start___objc_class_aliases = external hidden global ptr
@__stop___objc_class_aliases = external hidden global ptr
@__start___objc_constant_string = external hidden global ptr
@__stop___objc_constant_string = external hidden global ptr
@.objc_init = linkonce_odr hidden global { i64, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr } { i64 0, ptr @__start___objc_selectors, ptr @__stop___objc_selectors, ptr @__start___objc_classes, ptr @__stop___objc_classes, ptr @__start___objc_class_refs, ptr @__stop___objc_class_refs, ptr @__start___objc_cats, ptr @__stop___objc_cats, ptr @__start___objc_protocols, ptr @__stop___objc_protocols, ptr @__start___objc_protocol_refs, ptr @__stop___objc_protocol_refs, ptr @__start___objc_class_aliases, ptr @__stop___objc_class_aliases, ptr @__start___objc_constant_string, ptr @__stop___objc_constant_string }, comdat, align 8
@.objc_ctor = linkonce hidden global ptr @.objcv2_load_function, section ".init_array", comdat
@.objc_null_selector = linkonce_odr hidden global { ptr, ptr } zeroinitializer, section "__objc_selectors", comdat, align 8
@.objc_null_protocol = linkonce_odr hidden global { ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr, ptr } zeroinitializer, section "__objc_protocols", comdat, align 8
@.objc_null_protocol_ref = linkonce_odr hidden global { ptr } zeroinitializer, section "__objc_protocol_refs", comdat, align 8
@.objc_null_class_alias = linkonce_odr hidden global { ptr, ptr } zeroinitializer, section "__objc_class_aliases", comdat, align 8
@.objc_null_constant_string = linkonce_odr hidden global { ptr, i32, i32, i32, i32, ptr } zeroinitializer, section "__objc_constant_string", comdat, align 8
@llvm.used = appending global [9 x ptr] [ptr @._OBJC_INIT_CLASS_A, ptr @._OBJC_INIT_CLASS_B, ptr @.objc_category_BExtra, ptr @.objc_ctor, ptr @.objc_null_class_alias, ptr @.objc_null_constant_string, ptr @.objc_null_protocol, ptr @.objc_null_protocol_ref, ptr @.objc_null_selector], section "llvm.metadata"
@llvm.compiler.used = appending global [1 x ptr] [ptr @.objcv2_load_function], section "llvm.metadata"

define internal noundef i32 @_i_A__p(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret i32 0
}

define internal void @_c_A__make(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret void
}

define internal void @_i_A__.cxx_destruct(ptr noundef %0, ptr readnone captures(none) %1) {
  %3 = load i32, ptr @"__objc_ivar_offset_A.s.\01", align 4
  %4 = zext i32 %3 to i64
  %5 = getelementptr inbounds nuw i8, ptr %0, i64 %4
  tail call void @llvm.objc.storeStrong(ptr %5, ptr null)
  %6 = load i32, ptr @"__objc_ivar_offset_A.w.\01", align 4
  %7 = zext i32 %6 to i64
  %8 = getelementptr inbounds nuw i8, ptr %0, i64 %7
  tail call void @llvm.objc.destroyWeak(ptr %8)
  ret void
}

declare void @llvm.objc.storeStrong(ptr, ptr)

declare void @llvm.objc.destroyWeak(ptr)

define internal void @_i_B_Extra_more(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret void
}

define linkonce_odr hidden void @.objcv2_load_function() comdat {
  tail call void @__objc_load(ptr nonnull @.objc_init)
  ret void
}

declare void @__objc_load(ptr) local_unnamed_addr

