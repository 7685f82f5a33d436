; On Apple's ABI, the writes and the selectors that an earlier optimizer has merged are still found.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "arm64-apple-macosx14.0.0"

; CHECK: A.left is not set once: @chosen writes it
; CHECK-NEXT: A.right is not set once: @chosen writes it
; CHECK-NEXT: A.covered is not set once: @wide writes it
; CHECK-NEXT: A.cleared is not set once: @wide writes it
; CHECK-NEXT: A.unfixed is not set once: @literal writes it
; CHECK-NEXT: A.selected is not set once: @selectors names the selector
; CHECK-NEXT: A.tabled is not set once: @selectors names the selector
; CHECK-NEXT: B.any is not set once: @B.put writes it
; CHECK-NOT: is not set once

define void @chosen(ptr %object, i1 %is_left) {
  %offset = select i1 %is_left, i64 16, i64 24
  %slot = getelementptr i8, ptr %object, i64 %offset
  call void @llvm.objc.storeStrong(ptr %slot, ptr null)
  ret void
}

define void @wide(ptr %object) {
  %pair = getelementptr i8, ptr %object, i64 28
  store <2 x ptr> zeroinitializer, ptr %pair
  %run = getelementptr i8, ptr %object, i64 44
  call void @llvm.memset.p0.i64(ptr %run, i8 0, i64 12, i1 false)
  ret void
}

; A subclass that is implemented before its superclass has no constant offset variables.
define void @literal(ptr %object) {
  %slot = getelementptr i8, ptr %object, i64 56
  call void @llvm.objc.storeStrong(ptr %slot, ptr null)
  ret void
}

define void @selectors(ptr %object, i1 %is_first, i64 %case) {
  %chosen = select i1 %is_first, ptr @ref.initOne, ptr @ref.put
  %first = load ptr, ptr %chosen
  call ptr @objc_msgSend(ptr %object, ptr %first)
  %entry = getelementptr ptr, ptr @switch.table.selectors, i64 %case
  %tabled = load ptr, ptr %entry
  %second = load ptr, ptr %tabled
  call ptr @objc_msgSend(ptr %object, ptr %second)
  ret void
}

define internal ptr @A.initOne(ptr %self, ptr %cmd, ptr %value) {
  %slot = getelementptr i8, ptr %self, i64 64
  call void @llvm.objc.storeStrong(ptr %slot, ptr %value)
  ret ptr %self
}

define internal ptr @A.initTwo(ptr %self, ptr %cmd, ptr %value) {
  %slot = getelementptr i8, ptr %self, i64 72
  call void @llvm.objc.storeStrong(ptr %slot, ptr %value)
  ret ptr %self
}

define internal void @B.put(ptr %self, ptr %cmd, i64 %index) {
  %offset = shl i64 %index, 3
  %slot = getelementptr i8, ptr %self, i64 %offset
  call void @llvm.objc.storeStrong(ptr %slot, ptr null)
  ret void
}

; A write to a buffer is none to `A.untouched`.
define void @fill(ptr %buffer, i64 %index) {
  %byte = getelementptr i8, ptr %buffer, i64 %index
  store i8 0, ptr %byte
  ret void
}

declare ptr @objc_msgSend(ptr, ptr, ...)

%data = type { i32, i32, i32, ptr, ptr, ptr, ptr, ptr, ptr, ptr }
%ivar = type { ptr, ptr, ptr, i32, i32 }

@"OBJC_CLASS_$_NSObject" = external global ptr
@object = private constant [2 x i8] c"@\00"
@all_strong = private constant [2 x i8] c"\0F\00"
@name.initOne = private constant [8 x i8] c"initOne\00"
@ref.initOne = internal externally_initialized global ptr @name.initOne, section "__DATA,__objc_selrefs,literal_pointers,no_dead_strip"
@name.initTwo = private constant [8 x i8] c"initTwo\00"
@ref.initTwo = internal externally_initialized global ptr @name.initTwo, section "__DATA,__objc_selrefs,literal_pointers,no_dead_strip"
@name.put = private constant [4 x i8] c"put\00"
@ref.put = internal externally_initialized global ptr @name.put, section "__DATA,__objc_selrefs,literal_pointers,no_dead_strip"
@switch.table.selectors = private constant [2 x ptr] [ptr @ref.put, ptr @ref.initTwo]

@name.A = private constant [2 x i8] c"A\00"
@name.left = private constant [5 x i8] c"left\00"
@left = internal constant i32 16
@name.right = private constant [6 x i8] c"right\00"
@right = internal constant i32 24
@name.covered = private constant [8 x i8] c"covered\00"
@covered = internal constant i32 32
@name.cleared = private constant [8 x i8] c"cleared\00"
@cleared = internal constant i32 48
@name.unfixed = private constant [8 x i8] c"unfixed\00"
@unfixed = internal global i32 56
@name.selected = private constant [9 x i8] c"selected\00"
@selected = internal constant i32 64
@name.tabled = private constant [7 x i8] c"tabled\00"
@tabled = internal constant i32 72
@name.untouched = private constant [10 x i8] c"untouched\00"
@untouched = internal constant i32 80
@A.ivars = internal global { i32, i32, [8 x %ivar] } { i32 32, i32 8, [8 x %ivar] [
  %ivar { ptr @left, ptr @name.left, ptr @object, i32 3, i32 8 },
  %ivar { ptr @right, ptr @name.right, ptr @object, i32 3, i32 8 },
  %ivar { ptr @covered, ptr @name.covered, ptr @object, i32 3, i32 8 },
  %ivar { ptr @cleared, ptr @name.cleared, ptr @object, i32 3, i32 8 },
  %ivar { ptr @unfixed, ptr @name.unfixed, ptr @object, i32 3, i32 8 },
  %ivar { ptr @selected, ptr @name.selected, ptr @object, i32 3, i32 8 },
  %ivar { ptr @tabled, ptr @name.tabled, ptr @object, i32 3, i32 8 },
  %ivar { ptr @untouched, ptr @name.untouched, ptr @object, i32 3, i32 8 }] }
@A.methods = internal global { i32, i32, [2 x [3 x ptr]] } { i32 24, i32 2, [2 x [3 x ptr]] [
  [3 x ptr] [ptr @name.initOne, ptr @object, ptr @A.initOne],
  [3 x ptr] [ptr @name.initTwo, ptr @object, ptr @A.initTwo]] }
@A.data = internal global %data { i32 0, i32 16, i32 0, ptr @all_strong, ptr @name.A, ptr @A.methods, ptr null, ptr @A.ivars, ptr null, ptr null }
@A.meta.data = internal global %data { i32 1, i32 40, i32 40, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null }
@A.meta = internal global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @A.meta.data]
@A = internal global [5 x ptr] [ptr @A.meta, ptr @"OBJC_CLASS_$_NSObject", ptr null, ptr null, ptr @A.data]
@A.entry = private global [1 x ptr] [ptr @A], section "__DATA,__objc_classlist,regular,no_dead_strip"

@name.B = private constant [2 x i8] c"B\00"
@name.any = private constant [4 x i8] c"any\00"
@any = internal constant i32 8
@B.ivars = internal global { i32, i32, [1 x %ivar] } { i32 32, i32 1, [1 x %ivar] [
  %ivar { ptr @any, ptr @name.any, ptr @object, i32 3, i32 8 }] }
@B.methods = internal global { i32, i32, [1 x [3 x ptr]] } { i32 24, i32 1, [1 x [3 x ptr]] [
  [3 x ptr] [ptr @name.put, ptr @object, ptr @B.put]] }
@B.data = internal global %data { i32 0, i32 8, i32 0, ptr @all_strong, ptr @name.B, ptr @B.methods, ptr null, ptr @B.ivars, ptr null, ptr null }
@B.meta.data = internal global %data { i32 1, i32 40, i32 40, ptr null, ptr @name.B, ptr null, ptr null, ptr null, ptr null, ptr null }
@B.meta = internal global [5 x ptr] [ptr null, ptr null, ptr null, ptr null, ptr @B.meta.data]
@B = internal global [5 x ptr] [ptr @B.meta, ptr @"OBJC_CLASS_$_NSObject", ptr null, ptr null, ptr @B.data]
@B.entry = private global [1 x ptr] [ptr @B], section "__DATA,__objc_classlist,regular,no_dead_strip"
