//! Which alias scopes hold across the iterations of a loop.
//!
//! A scope begins anew each time that its `llvm.experimental.noalias.scope.decl` runs, and says nothing of accesses
//! from different beginnings.

use planish_ir::{Attachments, Block, Body, Md, MdKind};
pub use planish_ir::{declared_scopes, without_scopes};
use rustc_hash::FxHashMap;

use super::{Aliasing, Region};

/// The declarations of alias scopes, and cached answers.
#[derive(Default)]
pub(super) struct Declarations {
    /// For each scope, the latest place in reverse postorder of a block that declares it.
    places: Option<FxHashMap<Md, u32>>,
    lasting: FxHashMap<(Attachments, Block), Attachments>,
}

impl Aliasing<'_> {
    /// `region`, with only the alias scopes that hold from one iteration to another of the cycle that `header` starts:
    /// those declared before it.
    #[track_caller]
    pub fn across_iterations(&mut self, body: &Body, region: Region, header: Block) -> Region {
        Region { tags: self.lasting_tags(body, region.tags, header), ..region }
    }

    /// What [`Self::across_iterations`] leaves of an access's metadata.
    #[track_caller]
    pub fn lasting_tags(&mut self, body: &Body, tags: Attachments, header: Block) -> Attachments {
        body.assert_contains(header);
        let (cx, order) = (self.symbols.cx(), &self.order);
        if !tags.iter(cx).any(|(kind, _)| kind == MdKind::ALIAS_SCOPE || kind == MdKind::NOALIAS) {
            return tags;
        }
        let Declarations { places, lasting } = &mut self.declarations;
        let places = places.get_or_insert_with(|| {
            let mut places = FxHashMap::<Md, u32>::default();
            for (inst, list) in body.all_insts().filter_map(|inst| Some((inst, declared_scopes(body, inst)?))) {
                for scope in list.items(cx) {
                    let latest = places.entry(scope).or_default();
                    *latest = order.place(body, body.block_of(inst)).max(*latest);
                }
            }
            places
        });
        *lasting.entry((tags, header)).or_insert_with(|| {
            let start = order.place(body, header);
            without_scopes(cx, tags, |scope| places.get(&scope).is_some_and(|&place| place >= start))
        })
    }
}
