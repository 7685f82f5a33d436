; A new dictionary keeps what is set by key to itself. What another of its methods returns may be any object.
; RUN: -passes=print<objc-classes> -objc-closed-world

target triple = "arm64-apple-macosx14.0.0"

; CHECK: class A : NSObject
; CHECK-NEXT: open: instance variables may be set by name, as @returned uses setValue:forKey:
; CHECK-NEXT: ivar far

define void @made(ptr %key) {
  %init = load ptr, ptr @ref.init
  %set = load ptr, ptr @ref.set
  %blank = call ptr @objc_alloc(ptr @"OBJC_CLASS_$_NSMutableDictionary")
  %new = call ptr @objc_msgSend(ptr %blank, ptr %init)
  call void @objc_msgSend(ptr %new, ptr %set, ptr null, ptr %key)
  ret void
}

define void @returned(ptr %key) {
  %dictionary = load ptr, ptr @ref.dictionary
  %owner = load ptr, ptr @ref.owner
  %set = load ptr, ptr @ref.set
  %new = call ptr @objc_msgSend(ptr @"OBJC_CLASS_$_NSMutableDictionary", ptr %dictionary)
  call void @objc_msgSend(ptr %new, ptr %set, ptr null, ptr %key)
  %any = call ptr @objc_msgSend(ptr %new, ptr %owner)
  call void @objc_msgSend(ptr %any, ptr %set, ptr null, ptr %key)
  ret void
}

declare ptr @objc_alloc(ptr)
declare ptr @objc_msgSend(ptr, ptr, ...)

@"OBJC_CLASS_$_NSMutableDictionary" = external global ptr
@name.dictionary = private constant [11 x i8] c"dictionary\00"
@ref.dictionary = internal externally_initialized global ptr @name.dictionary, section "__DATA,__objc_selrefs"
@name.init = private constant [5 x i8] c"init\00"
@ref.init = internal externally_initialized global ptr @name.init, section "__DATA,__objc_selrefs"
@name.owner = private constant [16 x i8] c"dictionaryOwner\00"
@ref.owner = internal externally_initialized global ptr @name.owner, section "__DATA,__objc_selrefs"
@name.set = private constant [17 x i8] c"setValue:forKey:\00"
@ref.set = internal externally_initialized global ptr @name.set, section "__DATA,__objc_selrefs"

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
