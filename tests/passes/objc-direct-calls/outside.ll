; What the link and the superclass say of code outside. The linker has internalized every class but Exported.
; RUN: -passes=internalize,print<objc-classes> -internalize-public-api-list=._OBJC_CLASS_Exported -objc-closed-world
; CHECK: class Exported : NSObject
; CHECK-NEXT: open: instances may have a class that is not in the module, as @._OBJC_CLASS_Exported is visible outside the link
; CHECK: class Hidden : NSObject
; CHECK-NEXT: closed
; CHECK: class Task : NSOperation
; CHECK-NEXT: open: instances may have a class that is not in the module, as it inherits from NSOperation

target triple = "x86_64-unknown-linux-gnu"

@name.one = private constant [4 x i8] c"one\00"
@sel.one = global { ptr, ptr } { ptr @name.one, ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.Exported = private constant [9 x i8] c"Exported\00"
@Exported.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Exported, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Exported = global [17 x ptr] [ptr @Exported.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Exported, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Exported.entry = global ptr @._OBJC_CLASS_Exported, section "__objc_classes"

@name.Hidden = private constant [7 x i8] c"Hidden\00"
@Hidden.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 1, i64 24, [1 x [3 x ptr]] [[3 x ptr] [ptr @Hidden.one, ptr @sel.one, ptr null]] }
@Hidden.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Hidden, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Hidden = global [17 x ptr] [ptr @Hidden.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Hidden, ptr null, ptr null, ptr null, ptr null, ptr @Hidden.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Hidden.entry = global ptr @._OBJC_CLASS_Hidden, section "__objc_classes"

@name.Task = private constant [5 x i8] c"Task\00"
@Task.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Task, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Task = global [17 x ptr] [ptr @Task.meta, ptr @._OBJC_CLASS_NSOperation, ptr @name.Task, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Task.entry = global ptr @._OBJC_CLASS_Task, section "__objc_classes"

@._OBJC_CLASS_NSOperation = external global ptr

define internal i32 @Hidden.one(ptr %self, ptr %cmd) {
  ret i32 1
}
