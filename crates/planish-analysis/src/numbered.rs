//! The small handles that an analysis gives out, such as loops.

/// Defines a handle that is a number, and the [edition](planish_ir::Snapshot::edition) of the code that it was
/// numbered in. The edition differs from run to run, so it is neither hashed nor shown.
macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub struct $name {
            number: u32,
            edition: u32,
        }

        impl $name {
            /// A dense number, below the count of those that were found with it.
            #[inline]
            pub fn index(self) -> usize {
                self.number as usize
            }
        }

        impl std::hash::Hash for $name {
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                self.number.hash(state);
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                write!(out, "{}({})", stringify!($name), self.number)
            }
        }
    };
}

pub(crate) use numbered;
