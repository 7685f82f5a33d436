source_filename = "attributes.c"

declare void @typed(ptr sret({ i8 }), ptr byval(i32) align 4, ptr byref([2 x i8]), ptr inalloca(i8))

declare noalias nonnull align 8 dereferenceable(16) ptr @pointers(ptr readonly dereferenceable_or_null(4), ptr writable initializes((-4, 0), (8, 16)), ptr alignstack(8) "key"="value")

declare void @captures(ptr captures(none), ptr captures(address_is_null, ret: address, provenance), ptr captures(ret: read_provenance))

declare range(i8 -1, 5) i8 @numbers(float nofpclass(nan pinf nzero), i128 range(i128 0, 18446744073709551616), i16 inreg signext)

; Function Attrs: allockind("alloc,zeroed,aligned") allocsize(0)
declare ptr @allocate(i64, i64 allocalign) #0

; Function Attrs: allocsize(0,1) memory(read, argmem: none, inaccessiblemem: readwrite, errnomem: write)
declare ptr @allocate_array(i64, i64) #1

; Function Attrs: cold noinline alignstack(16) uwtable(sync) vscale_range(2,0)
declare void @frames() #2

; Function Attrs: willreturn memory(none) uwtable vscale_range(4,4)
declare void @pure() #3

attributes #0 = { allockind("alloc,zeroed,aligned") allocsize(0) "alloc-family"="own" }
attributes #1 = { allocsize(0,1) memory(read, argmem: none, inaccessiblemem: readwrite, errnomem: write) }
attributes #2 = { cold noinline alignstack=16 uwtable(sync) vscale_range(2,0) "ab"="\01" "flag" }
attributes #3 = { willreturn memory(none) uwtable vscale_range(4,4) }
