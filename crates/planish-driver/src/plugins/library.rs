//! The host's side of the plugin boundary. `planish-api`'s `plugin/abi.rs` has the other, and says why they are sound.
#![allow(unsafe_code)]

use std::alloc::{self, GlobalAlloc, Layout};
use std::mem::ManuallyDrop;
use std::path::Path;

use planish_api::plugin::{Header, Refusal};
use planish_pass::{Panic, Registry};

/// The global allocator of the program that this copy of the crate is in.
struct OwnAllocator;

// SAFETY: every call goes unchanged to the global allocator.
unsafe impl GlobalAlloc for OwnAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        unsafe { alloc::alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        unsafe { alloc::alloc_zeroed(layout) }
    }

    unsafe fn dealloc(&self, memory: *mut u8, layout: Layout) {
        unsafe { alloc::dealloc(memory, layout) }
    }

    unsafe fn realloc(&self, memory: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        unsafe { alloc::realloc(memory, layout, size) }
    }
}

/// A plugin that was built as its host was.
pub(super) struct Plugin(&'static Header);

impl Plugin {
    pub(super) fn open(path: &Path) -> Result<Self, Refusal> {
        // SAFETY: the user vouches for the library's initializers.
        let library = unsafe { libloading::Library::new(path) };
        let library = ManuallyDrop::new(library.map_err(|error| Refusal::Unloadable(error.to_string()))?);
        // SAFETY: the symbol's address is taken as a pointer, and nothing more.
        let symbol = unsafe { library.get::<*const Header>(b"PLANISH_PLUGIN_HEADER\0") };
        let header = *symbol.map_err(|_| Refusal::NoHeader)?;
        // SAFETY: only `export_plugin!` defines the symbol, and every version of it starts with its format.
        if unsafe { header.cast::<u32>().read() } != Header::FORMAT {
            return Err(Refusal::OtherFormat);
        }
        // SAFETY: it has this format, which has C's layout, and it stays loaded.
        let header: &'static Header = unsafe { &*header };
        header.check_matches_own()?;
        Ok(Self(header))
    }

    pub(super) fn is(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }

    pub(super) fn register(&self, registry: &mut Registry) -> Result<(), Box<Panic>> {
        self.0.enter(&OwnAllocator, registry)
    }
}
