//! The `planish` command.

#[cfg(not(feature = "system-allocator"))]
#[global_allocator]
static ALLOCATOR: planish::driver::OrExit<mimalloc::MiMalloc> = planish::driver::OrExit(mimalloc::MiMalloc);

fn main() -> std::process::ExitCode {
    planish::driver::main(planish::registry())
}
