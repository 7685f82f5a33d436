//! A loop's `!llvm.loop` metadata: what the source promises about it, and asks of the optimizer.

use planish_ir::{Body, Context, Inst, Loc, Md, MdKind, Node};

use crate::{Loop, Loops};

/// The properties of one loop, such as `llvm.loop.unroll.count`.
#[doc(alias = "getLoopID")]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct LoopHints(pub Option<Md>);

impl LoopHints {
    /// The hints that all the latches of `of` share.
    #[track_caller]
    pub fn of(body: &Body, loops: &Loops, of: Loop) -> Self {
        let header = loops.header(body, of);
        let mut hints = loops.latches(body, of).map(|latch| {
            let branch = body.terminator(latch);
            // A branch that can also stay in the loop may close an inner loop too, and then its metadata belongs to that one.
            let can_stay = || body.targets(branch).any(|target| target != header && loops.contains(body, of, target));
            let hints = Self::on(body, branch);
            if hints.0.is_some() && can_stay() {
                return Self(body.loop_id(branch).filter(|id| id.header == header).map(|id| id.node));
            }
            hints
        });
        let first = hints.next().unwrap_or_default();
        if hints.all(|other| other == first) { first } else { Self(None) }
    }

    /// The hints on the terminator `branch`.
    #[track_caller]
    pub fn on(body: &Body, branch: Inst) -> Self {
        Self(body.attachment(branch, MdKind::LOOP))
    }

    /// Whether there is a property called `name`.
    #[doc(alias = "getBooleanLoopAttribute")]
    pub fn has(self, cx: &Context, name: &str) -> bool {
        self.find(cx, name).is_some()
    }

    /// The integer or Boolean value of the property called `name`.
    #[doc(alias = "getOptionalIntLoopAttribute")]
    pub fn number(self, cx: &Context, name: &str) -> Option<u64> {
        cx.as_u64(self.find(cx, name)?.operands().nth(1)??.as_const()?)
    }

    /// Where the loop starts in the source.
    pub fn loc(self, cx: &Context) -> Option<Loc> {
        self.entries(cx).find_map(Md::as_loc)
    }

    /// Whether the source promises that `access` depends on no such access in another iteration.
    #[doc(alias = "isAnnotatedParallel")]
    pub fn is_parallel(self, body: &Body, access: Inst) -> bool {
        let cx = body.cx();
        let Some(groups) = body.attachment(access, MdKind::ACCESS_GROUP) else { return false };
        let listed = groups.as_tuple(cx).into_iter().flat_map(|list| list.operands().flatten());
        self.find(cx, "llvm.loop.parallel_accesses").is_some_and(|parallel| {
            listed.chain([groups]).any(|group| parallel.operands().any(|named| named == Some(group)))
        })
    }

    /// The hints that the property called `name` gives to the loop that a transformation makes.
    #[doc(alias = "makeFollowupLoopID")]
    pub fn followup(self, cx: &Context, name: &str) -> Option<Self> {
        Some(Self(Some(cx.md_self_tuple(self.find(cx, name)?.operands().skip(1).flatten()))))
    }

    /// The hints of a new loop: these, less those whose names start with `obsolete`, and with the property `added`.
    pub fn replacing(self, cx: &Context, obsolete: &str, added: Md) -> Self {
        let kept = self.entries(cx).filter(|&entry| !name_of(cx, entry).starts_with(obsolete.as_bytes()));
        Self(Some(cx.md_self_tuple(kept.chain([added]))))
    }

    fn entries(self, cx: &Context) -> impl Iterator<Item = Md> {
        self.0.and_then(|list| list.as_tuple(cx)).into_iter().flat_map(|list| list.operands().skip(1).flatten())
    }

    fn find<'cx>(self, cx: &'cx Context, name: &str) -> Option<Node<'cx>> {
        self.entries(cx).find(|&entry| name_of(cx, entry) == name.as_bytes())?.as_tuple(cx)
    }
}

/// Empty for an entry that is no property, such as a source location.
fn name_of(cx: &Context, entry: Md) -> &[u8] {
    let name = entry.as_tuple(cx).and_then(|property| property.operands().next()??.as_str());
    name.map_or(&[], |name| cx.str(name))
}
