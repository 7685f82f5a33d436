//! Which alias scopes hold across the iterations of a loop.
//!
//! A scope begins anew each time that its `llvm.experimental.noalias.scope.decl` runs, and says nothing of accesses
//! from different beginnings.

use planish_ir::{Attachments, Block, Body, ConstKind, Context, Inst, Intrinsic, Md, MdKind};
use rustc_hash::FxHashMap;

use super::{Aliasing, Region};

/// The list of scopes that `inst` declares.
#[inline]
#[track_caller]
pub fn declared_scopes(body: &Body, inst: Inst) -> Option<Md> {
    body.intrinsic(inst).filter(|&called| called == Intrinsic::EXPERIMENTAL_NOALIAS_SCOPE_DECL)?;
    let ConstKind::Metadata(list) = body.cx().const_kind(body.operand(inst, 0).as_const()?) else { return None };
    Some(list)
}

/// `tags`, without any claim that rests on a scope for which `is_void` holds.
pub fn without_scopes(cx: &Context, tags: Attachments, is_void: impl Fn(Md) -> bool) -> Attachments {
    let domain = |scope: Md| scope.as_tuple(cx)?.operands().nth(1)?;
    [MdKind::ALIAS_SCOPE, MdKind::NOALIAS].into_iter().fold(tags, |tags, kind| {
        let Some(list) = tags.get(cx, kind) else { return tags };
        let void: Vec<Md> = list.items(cx).filter(|&scope| is_void(scope)).collect();
        if void.is_empty() {
            return tags;
        }
        // To be in fewer scopes of a domain would be a stronger claim, so the whole domain goes.
        let is_lost = |scope: Md| {
            void.iter().any(|&void| void == scope || kind == MdKind::ALIAS_SCOPE && domain(void) == domain(scope))
        };
        let kept: Vec<Md> = list.items(cx).filter(|&scope| !is_lost(scope)).collect();
        if kept.is_empty() { tags.without(cx, kind) } else { tags.with(cx, kind, cx.md_tuple(kept)) }
    })
}

/// What has been worked out about scopes.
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
