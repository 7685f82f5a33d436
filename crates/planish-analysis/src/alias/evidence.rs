//! The alias analyses that `-aa-pipeline` selects.

bitflags::bitflags! {
    /// What alias analysis may reason from; by default, all of it. Each is one of the names in `-aa-pipeline`.
    #[doc(alias = "AAManager")]
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct AliasEvidence: u8 {
        /// `basic-aa`: offsets, the objects that pointers come from, and whether those escape.
        const ADDRESSES = 1;
        /// `tbaa`: the types in `!tbaa`.
        const TYPES = 1 << 1;
        /// `scoped-noalias-aa`: `!alias.scope` and `!noalias`.
        const SCOPES = 1 << 2;
        /// `objc-arc-aa`: what the calls of Objective-C's runtime are known to leave alone.
        const OBJC_RUNTIME = 1 << 3;
    }
}

impl Default for AliasEvidence {
    fn default() -> Self {
        Self::all()
    }
}
