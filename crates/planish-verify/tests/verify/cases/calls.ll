declare void @take(ptr)
declare void @variadic(...)
declare i32 @get()

;; valid
define i32 @f() { %x = musttail call i32 @get()  ret i32 %x }
;; error: must be returned
define i32 @f() { %x = musttail call i32 @get()  ret i32 0 }
;; error: followed by `ret`
define i32 @f() { %x = musttail call i32 @get()  br label %a  a: ret i32 %x }
;; error: its caller's parameters
define void @f() { musttail call void @take(ptr null)  ret void }
;; error: as its caller received them
define void @f(ptr byval(i8) %p) { musttail call void @take(ptr %p)  ret void }
;; valid
define tailcc void @f() { musttail call tailcc void @take(ptr null)  ret void }
;; error: can have `inreg`
define tailcc void @f(i8 inreg %x) { musttail call tailcc void @take(ptr null)  ret void }
;; error: `speculatable` only if
define void @f() { call void @take(ptr null) speculatable  ret void }
;; error: a variable argument cannot be `sret`
define void @f() { call void (...) @variadic(ptr sret(i8) null)  ret void }
;; error: needs an `inalloca` slot
define void @f() { %p = alloca i8  call void @take(ptr inalloca(i8) %p)  ret void }
;; error: `swifterror` slot or parameter
define void @f(ptr %p) { call void @take(ptr swifterror %p)  ret void }
;; error: either a "preallocated" bundle or `musttail`
define void @f(ptr %p) { call void @take(ptr preallocated(i8) %p)  ret void }
;; error: `elementtype` is only for intrinsics
define void @f(ptr %p) { call void %p(ptr elementtype(i8) %p)  ret void }
;; error: only an intrinsic can take or return token
define void @f(ptr %p) { call void %p(token none)  ret void }
;; error: cannot be called directly
define void @f() { call amdgpu_kernel void @take(ptr null)  ret void }
;; error: only one "deopt" bundle
define void @f() { call void @take(ptr null) [ "deopt"(), "deopt"() ]  ret void }
;; valid
define void @f() { call void @take(ptr null) [ "own"(), "own"(i8 1), "deopt"(i8 1, i8 2) ]  ret void }
;; error: must name a `catchpad` or a `cleanuppad`
define void @f() { call void @take(ptr null) [ "funclet"(token none) ]  ret void }
;; error: a direct call cannot have
define void @f() { call void @take(ptr null) [ "ptrauth"(i32 0, i64 0) ]  ret void }
;; valid
define void @f(ptr %p) { %x = call i8 asm "", "=r,=*m,0,~{cc}"(ptr elementtype(i8) %p, i8 1)  ret void }
;; error: need `elementtype`
define void @f(ptr %p) { call void asm "", "*m"(ptr %p)  ret void }
;; error: one label constraint for each
define void @f() { callbr void asm "", ""() to label %a [label %a]  a: ret void }
