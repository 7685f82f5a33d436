use std::arch::{asm, global_asm, naked_asm};

extern "C" fn five() -> u64 {
    5
}

// The label is not global.
global_asm!(".pushsection .text", "local_label:", "jmp {}", ".popsection", sym five);

unsafe extern "C" {
    safe fn local_label() -> u64;
}

#[unsafe(naked)]
extern "C" fn twice(_: u64) -> u64 {
    naked_asm!("lea rax, [rdi + rdi]", "ret")
}

#[inline(never)]
pub fn results(x: u64) -> [u64; 3] {
    let mut next = x;
    unsafe { asm!("inc {}", inout(reg) next) };
    [next, local_label(), twice(x)]
}
