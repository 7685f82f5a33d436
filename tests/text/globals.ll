source_filename = "globals.c"
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"

module asm ".globl marker"
module asm "marker:\09nop"

$same = comdat samesize

$exact = comdat exactmatch

$any = comdat any

$largest = comdat largest

$"each copy" = comdat nodeduplicate

@0 = private unnamed_addr constant i8 1
@1 = internal local_unnamed_addr global ptr @later
@"needs \22quotes\22\FF" = global i8 0
@available = available_externally global i8 0
@once = linkonce global i8 0, comdat($exact)
@any = linkonce_odr global i8 0, comdat
@weak = weak hidden global i8 0, comdat($largest)
@weak_odr = weak_odr protected global i8 0, comdat($"each copy")
@common = common dso_local global i8 0, align 4294967296
@appended = appending global [1 x i8] c"a"
@maybe = extern_weak global i8
@imported = external dllimport global i8
@exported = dllexport externally_initialized global i8 0
@tls = thread_local global i8 0
@tls_local = thread_local(localdynamic) global i8 0
@tls_initial = thread_local(initialexec) global i8 0
@tls_exec = thread_local(localexec) addrspace(3) global i8 0
@placed = global i8 0, section ".data.x", partition "part", code_model "large", align 2, !type !0, !type !1, !zeta !2
@unchecked = global i8 0, no_sanitize_address, no_sanitize_hwaddress
@tagged = global i8 0, sanitize_memtag, sanitize_address_dyninit #0
@later = global ptr @1

@other_name = weak_odr hidden unnamed_addr alias i8, ptr @placed, partition "part"
@inside = internal alias i8, getelementptr inbounds (i8, ptr @later, i64 1)
@far = alias i8, addrspacecast (ptr @placed to ptr addrspace(1))

@chosen = ifunc void (), ptr @resolver

define internal ptr @resolver() {
  ret ptr @2, !alpha !2, !omega !2
}

define private void @2() unnamed_addr section ".text.x" partition "part" comdat($same) align 16 gc "shadow-stack" prefix i32 1 prologue i8 -112 personality ptr @personality !omega !2 !beta !2 {
  ret void, !zeta !2, !alpha !2, !beta !2
}

declare !zeta !2 extern_weak i32 @personality(...)

declare fastcc void @fast() addrspace(2)

declare cc200 void @numbered()

declare riscv_vls_cc(128) void @vector()

attributes #0 = { "bss-section"="b" }

!list = !{!2, !0}
!\31st\20list = !{}

!0 = !{i64 0, !"first"}
!1 = !{i64 8, !"second"}
!2 = !{}
