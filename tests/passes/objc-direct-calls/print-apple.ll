; The metadata that clang writes for -target arm64-apple-macos14.
; RUN: -passes=print<objc-classes> -objc-closed-world
; CHECK: class NSObject (defined outside)
; CHECK-NEXT: class A : NSObject
; CHECK-NEXT: closed
; CHECK-NEXT: ivar w @ weak, offset in @"OBJC_IVAR_$_A.w"
; CHECK-NEXT: ivar n i, offset in @"OBJC_IVAR_$_A.n"
; CHECK-NEXT: ivar s @ strong, offset in @"OBJC_IVAR_$_A.s"
; CHECK-NEXT: ivar u @ unretained, offset in @"OBJC_IVAR_$_A.u"
; CHECK-NEXT: property p Ti,R
; CHECK-NEXT: -p @"\01-[A p]"
; CHECK-NEXT: -.cxx_destruct @"\01-[A .cxx_destruct]"
; CHECK-NEXT: +make @"\01+[A make]"
; CHECK-NEXT: class B : A
; CHECK-NEXT: closed
; CHECK-NEXT: -more (Extra) @"\01-[B(Extra) more]"
target datalayout = "e-m:o-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n32:64-S128-Fn32"
target triple = "arm64-apple-macosx14.0.0"

%struct._objc_cache = type opaque
%struct._class_t = type { ptr, ptr, ptr, ptr, ptr }
%struct._objc_method = type { ptr, ptr, ptr }
%struct._class_ro_t = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
%struct._ivar_t = type { ptr, ptr, ptr, i32, i32 }
%struct._prop_t = type { ptr, ptr }
%struct._category_t = type { ptr, ptr, ptr, ptr, ptr, ptr, ptr, i32 }

@_objc_empty_cache = external global %struct._objc_cache
@"OBJC_METACLASS_$_NSObject" = external global %struct._class_t
@OBJC_CLASS_NAME_ = private unnamed_addr constant [2 x i8] c"A\00", section "__TEXT,__objc_classname,cstring_literals", align 1
@OBJC_METH_VAR_NAME_ = private unnamed_addr constant [5 x i8] c"make\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@OBJC_METH_VAR_TYPE_ = private unnamed_addr constant [8 x i8] c"v16@0:8\00", section "__TEXT,__objc_methtype,cstring_literals", align 1
@"_OBJC_$_CLASS_METHODS_A" = internal global { i32, i32, [1 x %struct._objc_method] } { i32 24, i32 1, [1 x %struct._objc_method] [%struct._objc_method { ptr @OBJC_METH_VAR_NAME_, ptr @OBJC_METH_VAR_TYPE_, ptr @"\01+[A make]" }] }, section "__DATA, __objc_const", align 8
@"_OBJC_METACLASS_RO_$_A" = internal global %struct._class_ro_t { i32 389, i32 40, i32 40, ptr null, ptr @OBJC_CLASS_NAME_, ptr @"_OBJC_$_CLASS_METHODS_A", ptr null, ptr null, ptr null, ptr null }, section "__DATA, __objc_const", align 8
@"OBJC_METACLASS_$_A" = global %struct._class_t { ptr @"OBJC_METACLASS_$_NSObject", ptr @"OBJC_METACLASS_$_NSObject", ptr @_objc_empty_cache, ptr null, ptr @"_OBJC_METACLASS_RO_$_A" }, section "__DATA, __objc_data", align 8
@"OBJC_CLASS_$_NSObject" = external global %struct._class_t
@OBJC_CLASS_NAME_.1 = private unnamed_addr constant [2 x i8] c"!\00", section "__TEXT,__objc_classname,cstring_literals", align 1
@OBJC_METH_VAR_NAME_.2 = private unnamed_addr constant [2 x i8] c"p\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@OBJC_METH_VAR_TYPE_.3 = private unnamed_addr constant [8 x i8] c"i16@0:8\00", section "__TEXT,__objc_methtype,cstring_literals", align 1
@OBJC_METH_VAR_NAME_.4 = private unnamed_addr constant [14 x i8] c".cxx_destruct\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@"_OBJC_$_INSTANCE_METHODS_A" = internal global { i32, i32, [2 x %struct._objc_method] } { i32 24, i32 2, [2 x %struct._objc_method] [%struct._objc_method { ptr @OBJC_METH_VAR_NAME_.2, ptr @OBJC_METH_VAR_TYPE_.3, ptr @"\01-[A p]" }, %struct._objc_method { ptr @OBJC_METH_VAR_NAME_.4, ptr @OBJC_METH_VAR_TYPE_, ptr @"\01-[A .cxx_destruct]" }] }, section "__DATA, __objc_const", align 8
@"OBJC_IVAR_$_A.w" = constant i32 8, section "__DATA, __objc_ivar", align 4
@OBJC_METH_VAR_NAME_.5 = private unnamed_addr constant [2 x i8] c"w\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@OBJC_METH_VAR_TYPE_.6 = private unnamed_addr constant [2 x i8] c"@\00", section "__TEXT,__objc_methtype,cstring_literals", align 1
@"OBJC_IVAR_$_A.n" = constant i32 16, section "__DATA, __objc_ivar", align 4
@OBJC_METH_VAR_NAME_.7 = private unnamed_addr constant [2 x i8] c"n\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@OBJC_METH_VAR_TYPE_.8 = private unnamed_addr constant [2 x i8] c"i\00", section "__TEXT,__objc_methtype,cstring_literals", align 1
@"OBJC_IVAR_$_A.s" = constant i32 24, section "__DATA, __objc_ivar", align 4
@OBJC_METH_VAR_NAME_.9 = private unnamed_addr constant [2 x i8] c"s\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@"OBJC_IVAR_$_A.u" = constant i32 32, section "__DATA, __objc_ivar", align 4
@OBJC_METH_VAR_NAME_.10 = private unnamed_addr constant [2 x i8] c"u\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@"_OBJC_$_INSTANCE_VARIABLES_A" = internal global { i32, i32, [4 x %struct._ivar_t] } { i32 32, i32 4, [4 x %struct._ivar_t] [%struct._ivar_t { ptr @"OBJC_IVAR_$_A.w", ptr @OBJC_METH_VAR_NAME_.5, ptr @OBJC_METH_VAR_TYPE_.6, i32 3, i32 8 }, %struct._ivar_t { ptr @"OBJC_IVAR_$_A.n", ptr @OBJC_METH_VAR_NAME_.7, ptr @OBJC_METH_VAR_TYPE_.8, i32 2, i32 4 }, %struct._ivar_t { ptr @"OBJC_IVAR_$_A.s", ptr @OBJC_METH_VAR_NAME_.9, ptr @OBJC_METH_VAR_TYPE_.6, i32 3, i32 8 }, %struct._ivar_t { ptr @"OBJC_IVAR_$_A.u", ptr @OBJC_METH_VAR_NAME_.10, ptr @OBJC_METH_VAR_TYPE_.6, i32 3, i32 8 }] }, section "__DATA, __objc_const", align 8
@OBJC_CLASS_NAME_.11 = private unnamed_addr constant [2 x i8] c"\01\00", section "__TEXT,__objc_classname,cstring_literals", align 1
@OBJC_PROP_NAME_ATTR_ = private unnamed_addr constant [2 x i8] c"p\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@OBJC_PROP_NAME_ATTR_.12 = private unnamed_addr constant [5 x i8] c"Ti,R\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@"_OBJC_$_PROP_LIST_A" = internal global { i32, i32, [1 x %struct._prop_t] } { i32 16, i32 1, [1 x %struct._prop_t] [%struct._prop_t { ptr @OBJC_PROP_NAME_ATTR_, ptr @OBJC_PROP_NAME_ATTR_.12 }] }, section "__DATA, __objc_const", align 8
@"_OBJC_CLASS_RO_$_A" = internal global %struct._class_ro_t { i32 388, i32 8, i32 40, ptr @OBJC_CLASS_NAME_.1, ptr @OBJC_CLASS_NAME_, ptr @"_OBJC_$_INSTANCE_METHODS_A", ptr null, ptr @"_OBJC_$_INSTANCE_VARIABLES_A", ptr @OBJC_CLASS_NAME_.11, ptr @"_OBJC_$_PROP_LIST_A" }, section "__DATA, __objc_const", align 8
@"OBJC_CLASS_$_A" = global %struct._class_t { ptr @"OBJC_METACLASS_$_A", ptr @"OBJC_CLASS_$_NSObject", ptr @_objc_empty_cache, ptr null, ptr @"_OBJC_CLASS_RO_$_A" }, section "__DATA, __objc_data", align 8
@OBJC_CLASS_NAME_.13 = private unnamed_addr constant [2 x i8] c"B\00", section "__TEXT,__objc_classname,cstring_literals", align 1
@"_OBJC_METACLASS_RO_$_B" = internal global %struct._class_ro_t { i32 129, i32 40, i32 40, ptr null, ptr @OBJC_CLASS_NAME_.13, ptr null, ptr null, ptr null, ptr null, ptr null }, section "__DATA, __objc_const", align 8
@"OBJC_METACLASS_$_B" = global %struct._class_t { ptr @"OBJC_METACLASS_$_NSObject", ptr @"OBJC_METACLASS_$_A", ptr @_objc_empty_cache, ptr null, ptr @"_OBJC_METACLASS_RO_$_B" }, section "__DATA, __objc_data", align 8
@"_OBJC_CLASS_RO_$_B" = internal global %struct._class_ro_t { i32 128, i32 40, i32 40, ptr null, ptr @OBJC_CLASS_NAME_.13, ptr null, ptr null, ptr null, ptr null, ptr null }, section "__DATA, __objc_const", align 8
@"OBJC_CLASS_$_B" = global %struct._class_t { ptr @"OBJC_METACLASS_$_B", ptr @"OBJC_CLASS_$_A", ptr @_objc_empty_cache, ptr null, ptr @"_OBJC_CLASS_RO_$_B" }, section "__DATA, __objc_data", align 8
@OBJC_CLASS_NAME_.14 = private unnamed_addr constant [6 x i8] c"Extra\00", section "__TEXT,__objc_classname,cstring_literals", align 1
@OBJC_METH_VAR_NAME_.15 = private unnamed_addr constant [5 x i8] c"more\00", section "__TEXT,__objc_methname,cstring_literals", align 1
@"_OBJC_$_CATEGORY_INSTANCE_METHODS_B_$_Extra" = internal global { i32, i32, [1 x %struct._objc_method] } { i32 24, i32 1, [1 x %struct._objc_method] [%struct._objc_method { ptr @OBJC_METH_VAR_NAME_.15, ptr @OBJC_METH_VAR_TYPE_, ptr @"\01-[B(Extra) more]" }] }, section "__DATA, __objc_const", align 8
@"_OBJC_$_CATEGORY_B_$_Extra" = internal global %struct._category_t { ptr @OBJC_CLASS_NAME_.14, ptr @"OBJC_CLASS_$_B", ptr @"_OBJC_$_CATEGORY_INSTANCE_METHODS_B_$_Extra", ptr null, ptr null, ptr null, ptr null, i32 64 }, section "__DATA, __objc_const", align 8
@"OBJC_LABEL_CLASS_$" = private global [2 x ptr] [ptr @"OBJC_CLASS_$_A", ptr @"OBJC_CLASS_$_B"], section "__DATA,__objc_classlist,regular,no_dead_strip", align 8
@"OBJC_LABEL_CATEGORY_$" = private global [1 x ptr] [ptr @"_OBJC_$_CATEGORY_B_$_Extra"], section "__DATA,__objc_catlist,regular,no_dead_strip", align 8
@llvm.compiler.used = appending global [27 x ptr] [ptr @OBJC_CLASS_NAME_, ptr @OBJC_CLASS_NAME_.1, ptr @OBJC_CLASS_NAME_.11, ptr @OBJC_CLASS_NAME_.13, ptr @OBJC_CLASS_NAME_.14, ptr @"OBJC_LABEL_CATEGORY_$", ptr @"OBJC_LABEL_CLASS_$", ptr @OBJC_METH_VAR_NAME_, ptr @OBJC_METH_VAR_NAME_.10, ptr @OBJC_METH_VAR_NAME_.15, ptr @OBJC_METH_VAR_NAME_.2, ptr @OBJC_METH_VAR_NAME_.4, ptr @OBJC_METH_VAR_NAME_.5, ptr @OBJC_METH_VAR_NAME_.7, ptr @OBJC_METH_VAR_NAME_.9, ptr @OBJC_METH_VAR_TYPE_, ptr @OBJC_METH_VAR_TYPE_.3, ptr @OBJC_METH_VAR_TYPE_.6, ptr @OBJC_METH_VAR_TYPE_.8, ptr @OBJC_PROP_NAME_ATTR_, ptr @OBJC_PROP_NAME_ATTR_.12, ptr @"_OBJC_$_CATEGORY_B_$_Extra", ptr @"_OBJC_$_CATEGORY_INSTANCE_METHODS_B_$_Extra", ptr @"_OBJC_$_CLASS_METHODS_A", ptr @"_OBJC_$_INSTANCE_METHODS_A", ptr @"_OBJC_$_INSTANCE_VARIABLES_A", ptr @"_OBJC_$_PROP_LIST_A"], section "llvm.metadata"

define internal noundef i32 @"\01-[A p]"(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret i32 0
}

define internal void @"\01+[A make]"(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret void
}

define internal void @"\01-[A .cxx_destruct]"(ptr noundef %0, ptr readnone captures(none) %1) {
  %3 = getelementptr inbounds nuw i8, ptr %0, i64 24
  tail call void @llvm.objc.storeStrong(ptr nonnull %3, ptr null)
  %4 = getelementptr inbounds nuw i8, ptr %0, i64 8
  tail call void @llvm.objc.destroyWeak(ptr nonnull %4)
  ret void
}

declare void @llvm.objc.storeStrong(ptr, ptr)

declare void @llvm.objc.destroyWeak(ptr)

define internal void @"\01-[B(Extra) more]"(ptr readnone captures(none) %0, ptr readnone captures(none) %1) {
  ret void
}

