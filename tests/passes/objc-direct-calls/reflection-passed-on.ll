; `self` does not show which class is concerned, if it may pass a message on or lie about its class.
; RUN: -passes=objc-direct-calls -objc-closed-world -pass-remarks-missed=objc-direct-calls
; CHECK: in any class, instance variables may be set by name, as @Proxy.fill uses setValue:forKey:
; CHECK-NEXT: in any class, `fill` may be replaced, as @Liar.patch uses class_replaceMethod
; CHECK-NEXT: in Plain, `fill` may be replaced, as @Plain.patch uses class_replaceMethod

target triple = "x86_64-unknown-linux-gnu"

@name.class = private constant [6 x i8] c"class\00"
@sel.class = global { ptr, ptr } { ptr @name.class, ptr null }, section "__objc_selectors"
@name.fill = private constant [5 x i8] c"fill\00"
@sel.fill = global { ptr, ptr } { ptr @name.fill, ptr null }, section "__objc_selectors"
@name.patch = private constant [6 x i8] c"patch\00"
@sel.patch = global { ptr, ptr } { ptr @name.patch, ptr null }, section "__objc_selectors"
@"name.setValue:forKey:" = private constant [17 x i8] c"setValue:forKey:\00"
@"sel.setValue:forKey:" = global { ptr, ptr } { ptr @"name.setValue:forKey:", ptr null }, section "__objc_selectors"
@._OBJC_CLASS_NSObject = external global ptr

@name.Proxy = private constant [6 x i8] c"Proxy\00"
@Proxy.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 1, i64 24, [1 x [3 x ptr]] [[3 x ptr] [ptr @Proxy.fill, ptr @sel.fill, ptr null]] }
@Proxy.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Proxy, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Proxy = global [17 x ptr] [ptr @Proxy.meta, ptr @._OBJC_CLASS_NSProxy, ptr @name.Proxy, ptr null, ptr null, ptr null, ptr null, ptr @Proxy.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Proxy.entry = global ptr @._OBJC_CLASS_Proxy, section "__objc_classes"

@name.Liar = private constant [5 x i8] c"Liar\00"
@Liar.methods = internal global { ptr, i32, i64, [2 x [3 x ptr]] } { ptr null, i32 2, i64 24, [2 x [3 x ptr]] [[3 x ptr] [ptr @Liar.class, ptr @sel.class, ptr null], [3 x ptr] [ptr @Liar.patch, ptr @sel.patch, ptr null]] }
@Liar.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Liar, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Liar = global [17 x ptr] [ptr @Liar.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Liar, ptr null, ptr null, ptr null, ptr null, ptr @Liar.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Liar.entry = global ptr @._OBJC_CLASS_Liar, section "__objc_classes"

@name.Plain = private constant [6 x i8] c"Plain\00"
@Plain.methods = internal global { ptr, i32, i64, [1 x [3 x ptr]] } { ptr null, i32 1, i64 24, [1 x [3 x ptr]] [[3 x ptr] [ptr @Plain.patch, ptr @sel.patch, ptr null]] }
@Plain.meta = internal global [17 x ptr] [ptr null, ptr null, ptr @name.Plain, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@._OBJC_CLASS_Plain = global [17 x ptr] [ptr @Plain.meta, ptr @._OBJC_CLASS_NSObject, ptr @name.Plain, ptr null, ptr null, ptr null, ptr null, ptr @Plain.methods, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null, ptr null]
@Plain.entry = global ptr @._OBJC_CLASS_Plain, section "__objc_classes"

@._OBJC_CLASS_NSProxy = external global ptr

define internal void @Proxy.fill(ptr %self, ptr %cmd, ptr %key) {
  call void @objc_msgSend(ptr %self, ptr @"sel.setValue:forKey:", ptr null, ptr %key)
  ret void
}

define internal ptr @Liar.class(ptr %self, ptr %cmd) {
  ret ptr @._OBJC_CLASS_Plain
}

define internal void @Liar.patch(ptr %self, ptr %cmd, ptr %function) {
  %class = call ptr @objc_msgSend(ptr %self, ptr @sel.class)
  call ptr @class_replaceMethod(ptr %class, ptr @sel.fill, ptr %function, ptr null)
  ret void
}

define internal void @Plain.patch(ptr %self, ptr %cmd, ptr %function) {
  %class = call ptr @objc_msgSend(ptr %self, ptr @sel.class)
  call ptr @class_replaceMethod(ptr %class, ptr @sel.fill, ptr %function, ptr null)
  ret void
}

declare ptr @objc_msgSend(ptr, ptr, ...)
declare ptr @class_replaceMethod(ptr, ptr, ptr, ptr)
