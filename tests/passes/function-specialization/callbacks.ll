; RUN: -passes=function-specialization
; PRECISE-OUTPUT:

declare void @elsewhere(ptr)

define void @clear(ptr %node) {
  store i8 0, ptr %node
  ret void
}
;> unchanged

define void @walk(ptr %node, ptr %visit) {
  call void %visit(ptr %node)
  %next = load ptr, ptr %node
  call void @walk(ptr %next, ptr %visit)
  ret void
}
;> unchanged

define internal void @walk_list(ptr %visit, ptr %list) {
  %head = load ptr, ptr %list
  call void @walk(ptr %head, ptr %visit)
  ret void
}
;> unchanged

define void @once(ptr %node, ptr %visit) {
  call void %visit(ptr %node)
  ret void
}
;> unchanged

define weak void @replaceable(ptr %node, ptr %visit) {
  call void %visit(ptr %node)
  call void @replaceable(ptr %node, ptr %visit)
  ret void
}
;> unchanged

define void @user(ptr %list) {
  call void @walk_list(ptr @clear, ptr %list)
  call void @walk(ptr %list, ptr @clear)
  call void @walk(ptr %list, ptr @elsewhere)
  call void @once(ptr %list, ptr @clear)
  call void @replaceable(ptr %list, ptr @clear)
  ret void
}
;> define void @user(ptr %list) {
;>   call void @walk_list.specialized(ptr @clear, ptr %list)
;>   call void @walk.specialized(ptr %list, ptr @clear)
;>   call void @walk(ptr %list, ptr @elsewhere)
;>   call void @once(ptr %list, ptr @clear)
;>   call void @replaceable(ptr %list, ptr @clear)
;>   ret void
;> }
;> define internal void @walk_list.specialized(ptr %0, ptr %list) {
;>   %head = load ptr, ptr %list, align 8
;>   call void @walk.specialized(ptr %head, ptr @clear)
;>   ret void
;> }
;> define internal void @walk.specialized(ptr %node, ptr %0) {
;>   call void @clear(ptr %node)
;>   %next = load ptr, ptr %node, align 8
;>   call void @walk.specialized(ptr %next, ptr @clear)
;>   ret void
;> }
