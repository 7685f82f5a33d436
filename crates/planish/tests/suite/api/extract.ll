; A program with something of everything that a region may hold. The tests extract each region of it in turn.

@_ZTIi = external constant ptr
@_ZTIl = external constant ptr
@format = private constant [4 x i8] c"%d \00"

declare i32 @printf(ptr, ...)
declare ptr @__cxa_allocate_exception(i64)
declare void @__cxa_throw(ptr, ptr, ptr)
declare ptr @__cxa_begin_catch(ptr)
declare void @__cxa_end_catch()
declare i32 @__gxx_personality_v0(...)

define void @show(i32 %n) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %n)
  ret void
}

define i32 @risky(i32 %n) {
entry:
  %fails = icmp sgt i32 %n, 3
  br i1 %fails, label %throw, label %fine
throw:
  %thrown = call ptr @__cxa_allocate_exception(i64 8)
  %odd = trunc i32 %n to i1
  %type = select i1 %odd, ptr @_ZTIi, ptr @_ZTIl
  call void @__cxa_throw(ptr %thrown, ptr %type, ptr null)
  unreachable
fine:
  %next = add i32 %n, 2
  ret i32 %next
}

define i32 @catcher(i32 %n) personality ptr @__gxx_personality_v0 {
entry:
  %first = invoke i32 @risky(i32 %n) to label %loop unwind label %pad
loop:
  %i = phi i32 [ %first, %entry ], [ %next, %latch ]
  %next = invoke i32 @risky(i32 %i) to label %latch unwind label %pad
latch:
  %done = icmp eq i32 %next, 3
  br i1 %done, label %exit, label %loop
pad:
  %last = phi i32 [ -1, %entry ], [ %i, %loop ]
  %landed = landingpad { ptr, i32 } cleanup catch ptr @_ZTIi
  call void @show(i32 %last)
  %selector = extractvalue { ptr, i32 } %landed, 1
  %id = call i32 @llvm.eh.typeid.for.p0(ptr @_ZTIi)
  %is_int = icmp eq i32 %selector, %id
  br i1 %is_int, label %catch, label %onward
catch:
  %exception = extractvalue { ptr, i32 } %landed, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %exit
onward:
  resume { ptr, i32 } %landed
exit:
  %result = phi i32 [ %next, %latch ], [ 100, %catch ]
  ret i32 %result
}

define i32 @slots(i32 %n) {
entry:
  %confined = alloca i32
  %carried = alloca i32
  %start = mul i32 %n, 3
  %plain = alloca i32
  store i32 %start, ptr %plain
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ], [ %next, %latch ]
  call void @llvm.lifetime.start.p0(ptr %carried)
  store i32 %i, ptr %carried
  br label %inner
inner:
  %j = phi i32 [ %n, %outer ], [ %less, %inner ]
  call void @llvm.lifetime.start.p0(ptr %confined)
  store i32 %j, ptr %confined
  %again = load i32, ptr %confined
  call void @llvm.lifetime.end.p0(ptr %confined)
  %saved = call ptr @llvm.stacksave.p0()
  %array = alloca i32, i32 %i
  call void @llvm.stackrestore.p0(ptr %saved)
  %less = sub i32 %again, 1
  %more = icmp sgt i32 %less, 0
  br i1 %more, label %inner, label %latch
latch:
  %kept = load i32, ptr %carried
  call void @llvm.lifetime.end.p0(ptr %carried)
  %next = add i32 %kept, 1
  %which = add i32 %next, %n
  switch i32 %which, label %outer [ i32 2, label %outer
                                    i32 3, label %early
                                    i32 9, label %exit ]
early:
  ret i32 %next
exit:
  %total = load i32, ptr %plain
  %sum = add i32 %total, %less
  ret i32 %sum
}

define i32 @main() personality ptr @__gxx_personality_v0 {
entry:
  br label %loop
loop:
  %n = phi i32 [ -1, %entry ], [ %next, %latch ]
  %a = call i32 @slots(i32 %n)
  call void @show(i32 %a)
  %b = invoke i32 @catcher(i32 %n) to label %latch unwind label %pad
pad:
  %landed = landingpad { ptr, i32 } catch ptr null
  %exception = extractvalue { ptr, i32 } %landed, 0
  call ptr @__cxa_begin_catch(ptr %exception)
  call void @__cxa_end_catch()
  br label %latch
latch:
  %shown = phi i32 [ %b, %loop ], [ 200, %pad ]
  call void @show(i32 %shown)
  %next = add i32 %n, 1
  %more = icmp slt i32 %next, 6
  br i1 %more, label %loop, label %exit
exit:
  ret i32 0
}
