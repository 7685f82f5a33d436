; A setter counts as a part of `init` or `dealloc` if nothing else can call it. As clang may, the class
; lists `setBuilt:` twice.
; RUN: -passes=objc-arc-ivars -objc-closed-world -pass-remarks-missed=objc-arc-ivars

target triple = "x86_64-unknown-linux-gnu"

; CHECK: A.doubled is not set once: @A.init may set it twice
; CHECK-NEXT: A.called is not set once: @client calls its setter
; CHECK-NEXT: A.named is not set once: @client names the selector of a method that writes it
; CHECK-NEXT: A.declared is not set once: @A.setDeclared writes it
; CHECK-NEXT: A.telling is not set once: @A.setTelling writes it
; CHECK-NEXT: A.forwarded is not set once: @Wrapper.init calls its setter

define internal ptr @A.init(ptr %self, ptr %cmd, ptr %value) {
  call void @objc_msgSend(ptr %self, ptr @sel.setBuilt, ptr %value)
  call void @objc_msgSend(ptr %self, ptr @sel.setDoubled, ptr %value)
  %doubled.1.offset = load i64, ptr @doubled
  %doubled.1 = getelementptr i8, ptr %self, i64 %doubled.1.offset
  call void @llvm.objc.storeStrong(ptr %doubled.1, ptr %value)
  ret ptr %self
}

define internal ptr @Wrapper.init(ptr %self, ptr %cmd, ptr %value) {
  call void @objc_msgSend(ptr %self, ptr @sel.setForwarded, ptr %value)
  ret ptr %self
}

define internal void @A.dealloc(ptr %self, ptr %cmd) {
  call void @objc_msgSend(ptr %self, ptr @sel.setBuilt, ptr null)
  ret void
}

define void @client(ptr %object) {
  call void @objc_msgSend(ptr %object, ptr @sel.setCalled, ptr null)
  call void @use(ptr @sel.setNamed)
  ret void
}

define internal void @A.setUnsent(ptr %self, ptr %cmd, ptr %value) {
  %unsent.2.offset = load i64, ptr @unsent
  %unsent.2 = getelementptr i8, ptr %self, i64 %unsent.2.offset
  call void @llvm.objc.storeStrong(ptr %unsent.2, ptr %value)
  ret void
}

; CHECK: define internal void @A.setBuilt({{.*}} [[SETTER:#\d+]]
define internal void @A.setBuilt(ptr %self, ptr %cmd, ptr %value) {
  %built.3.offset = load i64, ptr @built
  %built.3 = getelementptr i8, ptr %self, i64 %built.3.offset
  call void @llvm.objc.storeStrong(ptr %built.3, ptr %value)
  ret void
}

define internal void @A.setDoubled(ptr %self, ptr %cmd, ptr %value) {
  %doubled.4.offset = load i64, ptr @doubled
  %doubled.4 = getelementptr i8, ptr %self, i64 %doubled.4.offset
  call void @llvm.objc.storeStrong(ptr %doubled.4, ptr %value)
  ret void
}

define internal void @A.setCalled(ptr %self, ptr %cmd, ptr %value) {
  %called.5.offset = load i64, ptr @called
  %called.5 = getelementptr i8, ptr %self, i64 %called.5.offset
  call void @llvm.objc.storeStrong(ptr %called.5, ptr %value)
  ret void
}

define internal void @A.setNamed(ptr %self, ptr %cmd, ptr %value) {
  %named.6.offset = load i64, ptr @named
  %named.6 = getelementptr i8, ptr %self, i64 %named.6.offset
  call void @llvm.objc.storeStrong(ptr %named.6, ptr %value)
  ret void
}

define internal void @A.setDeclared(ptr %self, ptr %cmd, ptr %value) {
  %declared.7.offset = load i64, ptr @declared
  %declared.7 = getelementptr i8, ptr %self, i64 %declared.7.offset
  call void @llvm.objc.storeStrong(ptr %declared.7, ptr %value)
  ret void
}

define internal void @A.setTelling(ptr %self, ptr %cmd, ptr %value) {
  %telling.8.offset = load i64, ptr @telling
  %telling.8 = getelementptr i8, ptr %self, i64 %telling.8.offset
  call void @llvm.objc.storeStrong(ptr %telling.8, ptr %value)
  call void @use(ptr %cmd)
  ret void
}

define internal void @A.setForwarded(ptr %self, ptr %cmd, ptr %value) {
  %forwarded.9.offset = load i64, ptr @forwarded
  %forwarded.9 = getelementptr i8, ptr %self, i64 %forwarded.9.offset
  call void @llvm.objc.storeStrong(ptr %forwarded.9, ptr %value)
  ret void
}

; CHECK-LABEL: define void @read(
; CHECK: %unsent = load {{.*}} !objc.set_once
; CHECK: %built = load {{.*}} !objc.set_once
; CHECK-NOT: !objc.set_once
; CHECK: ret void
define void @read(ptr %object) {
  %unsent.10.offset = load i64, ptr @unsent
  %unsent.10 = getelementptr i8, ptr %object, i64 %unsent.10.offset
  %unsent = load ptr, ptr %unsent.10
  %built.11.offset = load i64, ptr @built
  %built.11 = getelementptr i8, ptr %object, i64 %built.11.offset
  %built = load ptr, ptr %built.11
  %doubled.12.offset = load i64, ptr @doubled
  %doubled.12 = getelementptr i8, ptr %object, i64 %doubled.12.offset
  %doubled = load ptr, ptr %doubled.12
  %called.13.offset = load i64, ptr @called
  %called.13 = getelementptr i8, ptr %object, i64 %called.13.offset
  %called = load ptr, ptr %called.13
  %named.14.offset = load i64, ptr @named
  %named.14 = getelementptr i8, ptr %object, i64 %named.14.offset
  %named = load ptr, ptr %named.14
  %declared.15.offset = load i64, ptr @declared
  %declared.15 = getelementptr i8, ptr %object, i64 %declared.15.offset
  %declared = load ptr, ptr %declared.15
  %telling.16.offset = load i64, ptr @telling
  %telling.16 = getelementptr i8, ptr %object, i64 %telling.16.offset
  %telling = load ptr, ptr %telling.16
  %forwarded.17.offset = load i64, ptr @forwarded
  %forwarded.17 = getelementptr i8, ptr %object, i64 %forwarded.17.offset
  %forwarded = load ptr, ptr %forwarded.17
  ret void
}

; CHECK: attributes [[SETTER]] = { "objc_clears_ivars" }

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @objc_msg_lookup_super(ptr, ptr)
declare ptr @objc_alloc(ptr)
declare void @use(ptr)

@name.init = private constant [5 x i8] c"init\00"
@sel.init = weak_odr hidden global [2 x ptr] [ptr @name.init, ptr null], section "__objc_selectors"
@name.dealloc = private constant [8 x i8] c"dealloc\00"
@sel.dealloc = weak_odr hidden global [2 x ptr] [ptr @name.dealloc, ptr null], section "__objc_selectors"
@name.setUnsent = private constant [11 x i8] c"setUnsent:\00"
@sel.setUnsent = weak_odr hidden global [2 x ptr] [ptr @name.setUnsent, ptr null], section "__objc_selectors"
@name.setBuilt = private constant [10 x i8] c"setBuilt:\00"
@sel.setBuilt = weak_odr hidden global [2 x ptr] [ptr @name.setBuilt, ptr null], section "__objc_selectors"
@name.setDoubled = private constant [12 x i8] c"setDoubled:\00"
@sel.setDoubled = weak_odr hidden global [2 x ptr] [ptr @name.setDoubled, ptr null], section "__objc_selectors"
@name.setCalled = private constant [11 x i8] c"setCalled:\00"
@sel.setCalled = weak_odr hidden global [2 x ptr] [ptr @name.setCalled, ptr null], section "__objc_selectors"
@name.setNamed = private constant [10 x i8] c"setNamed:\00"
@sel.setNamed = weak_odr hidden global [2 x ptr] [ptr @name.setNamed, ptr null], section "__objc_selectors"
@name.setDeclared = private constant [13 x i8] c"setDeclared:\00"
@sel.setDeclared = weak_odr hidden global [2 x ptr] [ptr @name.setDeclared, ptr null], section "__objc_selectors"
@name.setTelling = private constant [12 x i8] c"setTelling:\00"
@sel.setTelling = weak_odr hidden global [2 x ptr] [ptr @name.setTelling, ptr null], section "__objc_selectors"
@name.setForwarded = private constant [14 x i8] c"setForwarded:\00"
@sel.setForwarded = weak_odr hidden global [2 x ptr] [ptr @name.setForwarded, ptr null], section "__objc_selectors"
@object = private constant [2 x i8] c"@\00"
@.objc_protocol_method_list = internal global { i32, i32, [1 x [2 x ptr]] } { i32 1, i32 16, [1 x [2 x ptr]] [[2 x ptr] [ptr @sel.setDeclared, ptr null]] }
@._OBJC_CLASS_NSObject = external global ptr
%ivar = type { ptr, ptr, ptr, i32, i32 }

@name.A = private constant [2 x i8] c"A\00"
@name.unsent = private constant [7 x i8] c"unsent\00"
@unsent = hidden global i64 0
@name.built = private constant [6 x i8] c"built\00"
@built = hidden global i64 0
@name.doubled = private constant [8 x i8] c"doubled\00"
@doubled = hidden global i64 0
@name.called = private constant [7 x i8] c"called\00"
@called = hidden global i64 0
@name.named = private constant [6 x i8] c"named\00"
@named = hidden global i64 0
@name.declared = private constant [9 x i8] c"declared\00"
@declared = hidden global i64 0
@name.telling = private constant [8 x i8] c"telling\00"
@telling = hidden global i64 0
@name.forwarded = private constant [10 x i8] c"forwarded\00"
@forwarded = hidden global i64 0
@A.ivars = internal global { i32, i64, [8 x %ivar] } { i32 0, i64 32, [8 x %ivar] [
  %ivar { ptr @name.unsent, ptr @object, ptr @unsent, i32 8, i32 1 },
  %ivar { ptr @name.built, ptr @object, ptr @built, i32 8, i32 1 },
  %ivar { ptr @name.doubled, ptr @object, ptr @doubled, i32 8, i32 1 },
  %ivar { ptr @name.called, ptr @object, ptr @called, i32 8, i32 1 },
  %ivar { ptr @name.named, ptr @object, ptr @named, i32 8, i32 1 },
  %ivar { ptr @name.declared, ptr @object, ptr @declared, i32 8, i32 1 },
  %ivar { ptr @name.telling, ptr @object, ptr @telling, i32 8, i32 1 },
  %ivar { ptr @name.forwarded, ptr @object, ptr @forwarded, i32 8, i32 1 }] }
@A.methods = internal global { ptr, i32, i64, [11 x [3 x ptr]] } { ptr null, i32 0, i64 24, [11 x [3 x ptr]] [
  [3 x ptr] [ptr @A.init, ptr @sel.init, ptr null],
  [3 x ptr] [ptr @A.dealloc, ptr @sel.dealloc, ptr null],
  [3 x ptr] [ptr @A.setUnsent, ptr @sel.setUnsent, ptr null],
  [3 x ptr] [ptr @A.setBuilt, ptr @sel.setBuilt, ptr null],
  [3 x ptr] [ptr @A.setDoubled, ptr @sel.setDoubled, ptr null],
  [3 x ptr] [ptr @A.setCalled, ptr @sel.setCalled, ptr null],
  [3 x ptr] [ptr @A.setNamed, ptr @sel.setNamed, ptr null],
  [3 x ptr] [ptr @A.setDeclared, ptr @sel.setDeclared, ptr null],
  [3 x ptr] [ptr @A.setTelling, ptr @sel.setTelling, ptr null],
  [3 x ptr] [ptr @A.setForwarded, ptr @sel.setForwarded, ptr null],
  [3 x ptr] [ptr @A.setBuilt, ptr @sel.setBuilt, ptr null]] }
@A.properties = internal global { i32, i32, ptr, [8 x [2 x ptr]] } { i32 0, i32 40, ptr null, [8 x [2 x ptr]] [
  [2 x ptr] [ptr @name.unsent, ptr @object],
  [2 x ptr] [ptr @name.built, ptr @object],
  [2 x ptr] [ptr @name.doubled, ptr @object],
  [2 x ptr] [ptr @name.called, ptr @object],
  [2 x ptr] [ptr @name.named, ptr @object],
  [2 x ptr] [ptr @name.declared, ptr @object],
  [2 x ptr] [ptr @name.telling, ptr @object],
  [2 x ptr] [ptr @name.forwarded, ptr @object]] }
@A.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.A, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_A = internal global [17 x ptr] [ptr @A.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.A, ptr null, ptr null, ptr null, ptr @A.ivars, ptr @A.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr @A.properties]
@A.entry = global ptr @._OBJC_CLASS_A, section "__objc_classes"

@name.Wrapper = private constant [8 x i8] c"Wrapper\00"
@Wrapper.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 0, i64 24, [1 x [3 x ptr]] [
  [3 x ptr] [ptr @Wrapper.init, ptr @sel.init, ptr null]] }
@Wrapper.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Wrapper, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Wrapper = internal global [17 x ptr] [ptr @Wrapper.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Wrapper, ptr null, ptr null, ptr null, ptr null, ptr @Wrapper.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Wrapper.entry = global ptr @._OBJC_CLASS_Wrapper, section "__objc_classes"
