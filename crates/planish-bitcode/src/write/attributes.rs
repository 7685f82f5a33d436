//! The two attribute blocks: groups, each a set in one slot, and lists of groups.

use std::io;

use planish_ir::{Attr, AttrKind, AttrList, AttrSet, Context};

use super::records::Records;
use super::table::Table;
use super::{Encoder, inexpressible};
use crate::bitstream::encode_signed;
use crate::codes::{attribute as code, attribute_form as form, block};

/// The list that stands for a variable's attributes, which take a function's slot.
pub(super) fn variable_attrs(cx: &Context, attrs: AttrSet) -> AttrList {
    AttrList::new(cx, attrs, AttrSet::EMPTY, &[])
}

/// The sets of `list` that are not empty, each with its slot: all ones for the function, 0 for the result, and so on.
fn groups(cx: &Context, list: AttrList) -> impl Iterator<Item = (u32, AttrSet)> {
    (0_u32..).zip(list.sets(cx)).filter(|(_, set)| !set.is_empty()).map(|(index, &set)| (index.wrapping_sub(1), set))
}

impl Encoder<'_> {
    pub(super) fn attributes(self, out: &mut Records) -> io::Result<()> {
        let (cx, lists) = (self.module.cx(), self.ids.attr_lists.items());
        if lists.is_empty() {
            return Ok(());
        }
        let all_groups: Table<_> = lists.iter().flat_map(|&list| groups(cx, list)).collect();

        out.stream.enter_block(block::ATTRIBUTE_GROUPS, 3);
        for (id, &(slot, set)) in (1_u32..).zip(all_groups.items()) {
            out.push(id).push(slot);
            set.attrs(cx).iter().try_for_each(|attr| self.attribute(out, attr))?;
            out.emit(code::GROUP);
        }
        out.stream.end_block();

        out.stream.enter_block(block::ATTRIBUTE_LISTS, 3);
        for &list in lists {
            out.extend(groups(cx, list).map(|group| all_groups.id_plus_one(group))).emit(code::LIST);
        }
        out.stream.end_block();
        Ok(())
    }

    fn attribute(self, out: &mut Records, attr: &Attr) -> io::Result<()> {
        let text = |string| self.module.str(string);
        match *attr {
            Attr::Flag(kind) => out.extend([form::FLAG, kind.code()]),
            Attr::Int(kind, value) => out.extend([form::INTEGER, kind.code(), Attr::bitcode_int(kind, value)]),
            Attr::Type(kind, ty) => out.extend([form::TYPE, kind.code(), self.type_id(ty)]),
            Attr::Range(ref range) => {
                out.extend([form::RANGE, AttrKind::Range.code()]).range(&range.lower, &range.upper)
            }
            Attr::Initializes(ref ranges) => {
                out.extend([form::RANGE_LIST, AttrKind::Initializes.code()]).count(ranges.len()).push(i64::BITS);
                out.extend(ranges.iter().flat_map(|&(start, end)| [start, end].map(encode_signed)))
            }
            // A zero ends the string, and a reader would take the rest for other attributes.
            Attr::String(key, value) if text(key).contains(&0) || text(value).contains(&0) => {
                return Err(inexpressible(format_args!("the attribute {:?} holds a zero byte", text(key))));
            }
            Attr::String(key, value) if value.is_empty() => out.push(form::KEY).text(text(key)).push(0_u8),
            Attr::String(key, value) => {
                out.push(form::KEY_VALUE).text(text(key)).push(0_u8).text(text(value)).push(0_u8)
            }
        };
        Ok(())
    }
}
