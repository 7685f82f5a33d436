; The pass `wrong-X` miscompiles the function @X.

declare i32 @unknown()
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)

define i32 @nsw(i32 %x, i32 %y) !dbg !3 {
  %difference = sub nsw i32 %x, %y, !dbg !4
  ret i32 %difference, !dbg !5
}

define i32 @operand-order(i32 %x, i32 %y) {
  %difference = sub i32 %x, %y
  ret i32 %difference
}

define i1 @signedness(i32 %x, i32 %y) {
  %less = icmp slt i32 %x, %y
  ret i1 %less
}

define i64 @extension(i32 %x) {
  %wide = sext i32 %x to i64
  ret i64 %wide
}

define i1 @select(i1 noundef %done, i32 noundef %x) {
  %next = add nsw i32 %x, 1
  %large = icmp ugt i32 %next, 9
  %either = select i1 %done, i1 true, i1 %large
  ret i1 %either
}

define i32 @branch(i32 %x) {
  %other = icmp ne i32 %x, 1234567
  br i1 %other, label %yes, label %no
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @case(i32 %x) {
  switch i32 %x, label %no [i32 7, label %yes
                            i32 70000, label %yes]
yes:
  ret i32 1
no:
  ret i32 2
}

define i32 @store-order(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %loaded = load i32, ptr %q
  ret i32 %loaded
}

define void @dead-call() {
  %unused = call i32 @unknown()
  ret void
}

define i32 @speculation(ptr %p) {
  %null = icmp eq ptr %p, null
  br i1 %null, label %none, label %some
some:
  %loaded = load i32, ptr %p
  ret i32 %loaded
none:
  ret i32 0
}

define i32 @reuse(ptr %p) {
  %first = load i32, ptr %p
  call i32 @unknown()
  %second = load i32, ptr %p
  %change = xor i32 %first, %second
  ret i32 %change
}

define void @dead-store(ptr %p) {
  store i32 1, ptr %p
  call i32 @unknown()
  store i32 0, ptr %p
  ret void
}

define i32 @alignment(ptr %p) {
  %loaded = load i32, ptr %p, align 4
  ret i32 %loaded
}

define void @length(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 40, i1 false)
  ret void
}

define void @trip-count(ptr %p, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %place = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %place
  %next = add i64 %i, 1
  %more = icmp slt i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @start(ptr %p) {
entry:
  br label %loop
loop:
  %i = phi i64 [0, %entry], [%next, %loop]
  %place = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %place
  %next = add i64 %i, 1
  %more = icmp ult i64 %next, 10
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @hoist(ptr %total, i32 %count) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %old = load i32, ptr %total
  %new = add i32 %old, 3
  store i32 %new, ptr %total
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}

define i32 @exit-value(i32 %limit) {
entry:
  br label %loop
loop:
  %i = phi i32 [0, %entry], [%next, %loop]
  %next = add i32 %i, 3
  %more = icmp ult i32 %next, %limit
  br i1 %more, label %loop, label %done
done:
  ret i32 %next
}

define void @readonly(ptr %p) {
  %field = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %field
  ret void
}

define i32 @clamp(i32 %x) {
  %negative = icmp slt i32 %x, 0
  %clamped = select i1 %negative, i32 0, i32 %x
  ret i32 %clamped
}

define i32 @result(i32 %x) {
  %clamped = call i32 @clamp(i32 %x)
  ret i32 %clamped
}

define internal i32 @argument(i32 %x, i32 %factor) {
  %scaled = mul i32 %x, %factor
  ret i32 %scaled
}

define i32 @scale_twice(i32 %x) {
  %once = call i32 @argument(i32 %x, i32 3)
  %twice = call i32 @argument(i32 %once, i32 5)
  ret i32 %twice
}

define ptr @nonnull(ptr %list) {
  %next = load ptr, ptr %list
  ret ptr %next
}

define i32 @noalias(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %loaded = load i32, ptr %q
  ret i32 %loaded
}

@squares = internal constant [4 x i8] c"\00\01\04\09"

define i8 @table(i64 %index) {
  %place = getelementptr inbounds i8, ptr @squares, i64 %index
  %square = load i8, ptr %place
  ret i8 %square
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "demo.c", directory: "")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "nsw", file: !1, line: 3, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 4, column: 12, scope: !3)
!5 = !DILocation(line: 4, column: 3, scope: !3)
