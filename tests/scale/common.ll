; What every input starts with. docs/testing.md describes the other files, which are templates.
target triple = "x86_64-unknown-linux-gnu"

@global = global i32 0
declare i32 @get(i32)
declare i1 @test(i32)
declare void @use(i32)
declare void @escape(ptr)
declare ptr @make(i32)
declare void @llvm.lifetime.start.p0(ptr)
declare void @llvm.lifetime.end.p0(ptr)
