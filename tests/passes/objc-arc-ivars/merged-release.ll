; An assignment at a computed offset is found although its address and its old value are merged with others.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "arm64-apple-macosx14.0.0"

; CHECK: A.far is not set once: @put writes it

define void @put(ptr %object, i64 %offset, ptr %elsewhere, i1 %is_variable, i1 %assigns, ptr %new) {
entry:
  br i1 %assigns, label %assign, label %done

assign:
  %variable = getelementptr i8, ptr %object, i64 %offset
  %slot = select i1 %is_variable, ptr %variable, ptr %elsewhere
  %old = load ptr, ptr %slot
  store ptr %new, ptr %slot
  br label %done

done:
  %spare = phi ptr [ %old, %assign ], [ %new, %entry ]
  call void @llvm.objc.release(ptr %spare)
  ret void
}

%data = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
%ivar = type { ptr, ptr, ptr, i32, i32 }

@"OBJC_CLASS_$_NSObject" = external global ptr
@object = private constant [2 x i8] c"@\00"
@all_strong = private constant [2 x i8] c"\0F\00"
@name.A = private constant [2 x i8] c"A\00"
@name.far = private constant [4 x i8] c"far\00"
@far = internal constant i32 24
@A.ivars = internal global { i32, i32, [1 x %ivar] } { i32 32, i32 1, [1 x %ivar] [
  %ivar { ptr @far, ptr @name.far, ptr @object, i32 3, i32 8 }] }
@A.data = internal global %data { i32 0, i32 8, i32 0, ptr @all_strong, ptr @name.A, ptr null, ptr null, ptr @A.ivars, ptr null, ptr null }
@A.meta.data = internal global %data { i32 1, i32 40, i32 40, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@A.meta = internal global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta.data]
@A = internal global [5 x ptr] [ptr @A.meta, ptr @"OBJC_CLASS_$_NSObject", ptr null, ptr null, ptr @A.data]
@A.entry = private global [1 x ptr] [ptr @A], section "__DATA,__objc_classlist,regular,no_dead_strip"
