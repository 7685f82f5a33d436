//! Switches that only choose values: they become selects, arithmetic, or a load from a table.

use planish_ir::{
    BinOp, Block, Body, Builder, Const, ConstKind, Flags, GlobalData, Int, IntPredicate, ObjectFormat, Op, Symbols,
    Type, Value, decline,
};
use planish_utils::ResizeInt;
use rustc_hash::FxHashMap;

use super::merge_blocks::forwarding_target;
use super::unreachable::is_unreachable_block;
use super::{Applied, SimplifyCfg};
use planish_utils::budget::phi_input_count;
use planish_utils::bypass::{IncomingValues, add_incoming_values};
use planish_utils::{branch_weights, set_branch_weights};

/// A switch with fewer cases becomes selects, and one with this many a lookup.
const MIN_TABLE_CASES: usize = 3;
/// The least share of a table in memory that the cases must fill, in percent.
pub(super) const MIN_DENSITY: usize = 40;

/// What a switch gives the phis of the block where all its cases meet.
#[doc(alias = "getCaseResults")]
struct CaseResults {
    join: Block,
    cases: Vec<(Const, IncomingValues)>,
    default: DefaultResult,
}

enum DefaultResult {
    Unreachable,
    Values(IncomingValues),
    Elsewhere,
}

/// How to get from a position in the table to the value there.
#[doc(alias = "SwitchLookupTable")]
enum LookupTable {
    Single(Const),
    Linear { start: Int, step: Int },
    Bitmap { bits: u64, entry: Type },
    Array { entries: Vec<Const>, entry: Type },
}

impl SimplifyCfg<'_, '_> {
    fn case_results(&mut self, block: Block) -> Option<CaseResults> {
        let (body, switch) = (&*self.body, self.body.terminator(block));
        let arrival = |target: Block| match forwarding_target(body, target) {
            Some(join) if body.phis(target).next().is_none() => (target, join),
            _ => (block, target),
        };
        let join = arrival(body.cases(switch).next()?.1).1;
        if body.phis(join).next().is_none() || body.cases(switch).any(|(_, target)| arrival(target).1 != join) {
            return None;
        }
        self.budget.spend(8 * phi_input_count(body, join))?;
        let columns: Vec<FxHashMap<Block, Value>> =
            body.phis(join).map(|phi| body.incoming(phi).map(|(value, source)| (source, value)).collect()).collect();
        let inputs = |target: Block| columns.iter().map(|column| column[&arrival(target).0]).collect();
        let default = match body.targets(switch).next()? {
            target if is_unreachable_block(body, target) => DefaultResult::Unreachable,
            target if arrival(target).1 == join => DefaultResult::Values(inputs(target)),
            _ => DefaultResult::Elsewhere,
        };
        Some(CaseResults {
            join,
            cases: body.cases(switch).map(|(case, target)| (case, inputs(target))).collect(),
            default,
        })
    }

    /// Turns a small switch that chooses one value into selects.
    #[doc(alias = "foldSwitchToSelect")]
    pub(super) fn switch_to_selects(&mut self, block: Block) -> Applied {
        let switch = self.body.terminator(block);
        let case_count = self.body.targets(switch).len() - 1;
        if !self.options.fold_conditions || case_count >= MIN_TABLE_CASES {
            return None;
        }
        let CaseResults { join, mut cases, default } = self.case_results(block)?;
        let otherwise = match default {
            DefaultResult::Values(inputs) => inputs,
            DefaultResult::Unreachable => cases.pop()?.1,
            DefaultResult::Elsewhere => return None,
        };
        let &[mut chosen] = &otherwise[..] else { return None };
        let value = self.body.operand(switch, 0);
        let mut build = self.body.before(switch);
        for (case, inputs) in cases.into_iter().rev() {
            let is_case = build.icmp(IntPredicate::Eq, value, case);
            chosen = build.select(is_case, inputs[0], chosen).into();
        }
        let arrival = self.new_lookup_block(block, join);
        add_incoming_values(self.body, join, arrival, &[chosen]);
        self.jump(block, arrival);
        Some(())
    }

    /// A block that jumps to `join`, whose phis have no inputs for it yet.
    fn new_lookup_block(&mut self, block: Block, join: Block) -> Block {
        let (arrival, loc) = (self.body.insert_block_after(block), self.body.loc(self.body.terminator(block)));
        self.body.set_name(arrival, self.symbols.intern("switch.lookup"));
        self.body.at_end(arrival).with_loc(loc).br(join);
        arrival
    }

    /// Turns a switch that chooses constants into a range check and a lookup.
    #[doc(alias = "switchToLookupTable")]
    pub(super) fn switch_to_lookup(&mut self, block: Block) -> Applied {
        let (symbols, switch) = (self.symbols, self.body.terminator(block));
        let value = self.body.operand(switch, 0);
        let ty = self.body.ty(value);
        let width = ty.int_width().filter(|&width| width <= 64 && self.options.switch_to_lookup)?;
        if self.body.targets(switch).len() <= MIN_TABLE_CASES {
            return None;
        }
        let CaseResults { join, cases, default } = self.case_results(block)?;
        let numbers: Vec<i64> = cases.iter().map(|&(case, _)| symbols.as_i64(case)).collect::<Option<_>>()?;
        let least = *numbers.iter().min()?;
        let len = usize::try_from(numbers.iter().max()?.abs_diff(least)).ok()?.checked_add(1)?;
        let is_dense = len <= cases.len() * 100 / MIN_DENSITY;
        if !is_dense && len > 64 || len > cases.len() && matches!(default, DefaultResult::Elsewhere) {
            return decline!(
                self.body,
                switch,
                "not turned into a lookup: its cases leave gaps that a table cannot fill"
            );
        }

        let table_for = |column: usize| {
            let gap = if let DefaultResult::Values(inputs) = &default { Some(inputs[column]) } else { None };
            let mut values = vec![gap; len];
            for (number, (_, inputs)) in numbers.iter().zip(&cases) {
                values[number.abs_diff(least) as usize] = Some(inputs[column]);
            }
            let mut entries = Vec::with_capacity(len);
            for value in values {
                let entry = match value {
                    Some(value) => Some(value.as_const()?),
                    None => None,
                };
                entries.push(entry.filter(|&entry| !symbols.is_poison(entry)));
            }
            LookupTable::new(symbols, self.body, &entries, is_dense)
        };
        let Some(tables) = (0..cases[0].1.len()).map(table_for).collect::<Option<Vec<LookupTable>>>() else {
            return decline!(
                self.body,
                switch,
                "not turned into a lookup: no table can hold the values that it chooses"
            );
        };

        let index = match least {
            0 => value,
            _ => self.body.before(switch).binary(BinOp::Sub, value, symbols.int(ty, least)).into(),
        };
        let arrival = self.new_lookup_block(block, join);
        let mut build = self.body.before(self.body.terminator(arrival));
        let inputs: IncomingValues = tables.into_iter().map(|table| table.read(symbols, &mut build, index)).collect();
        add_incoming_values(self.body, join, arrival, &inputs);
        if matches!(default, DefaultResult::Unreachable) || len as u128 == 1 << width {
            self.jump(block, arrival);
            return Some(());
        }
        let fits = self.body.before(switch).icmp(IntPredicate::Ult, index, symbols.int(ty, len as i64));
        let (otherwise, weights) = (self.body.operand(switch, 1), branch_weights(self.body, switch));
        self.replace_terminator(block, Op::CondBr, &[fits.into(), arrival.into(), otherwise], |body, branch| {
            if let Some(weights) = weights {
                set_branch_weights(body, branch, &[weights[1..].iter().sum(), weights[0]]);
            }
        });
        Some(())
    }
}

impl LookupTable {
    /// The cheapest form of `entries`, among which `None` can be anything.
    fn new(symbols: &Symbols, body: &Body, entries: &[Option<Const>], is_dense: bool) -> Option<Self> {
        let first = entries.iter().flatten().copied().next()?;
        let entry = symbols.const_type(first);
        if entries.iter().flatten().all(|&other| other == first) {
            return Some(Self::Single(first));
        }
        let layout = symbols.data_layout();
        let number = |entry: &Option<Const>| symbols.as_int((*entry)?);
        if let Some(width) = entry.int_width()
            && entries.iter().all(|entry| entry.is_none() || number(entry).is_some())
        {
            if let Some((start, second)) = number(&entries[0]).zip(number(&entries[1])) {
                let step = second.sub(&start);
                let line = std::iter::successors(Some(start.clone()), |last| Some(last.add(&step)));
                if entries.iter().zip(line).all(|(entry, expected)| number(entry).is_none_or(|found| found == expected))
                {
                    return Some(Self::Linear { start, step });
                }
            }
            let register = layout.legal_int_widths().iter().copied().filter(|&width| width <= 64).max().unwrap_or(0);
            if entries.len() * width as usize <= register as usize {
                let fields = entries.iter().rev().map(|entry| number(entry).map_or(0, |found| found.low_u64()));
                return Some(Self::Bitmap { bits: fields.fold(0, |bits, field| bits << width | field), entry });
            }
        }
        let attrs = symbols.function_attrs(body.function()).function(symbols);
        let allows_tables = attrs.string(symbols, "no-jump-tables").is_none_or(|setting| setting != "true");
        let is_pointer = entry.addr_space().is_some_and(|space| !layout.is_non_integral(space));
        let is_scalar = is_pointer || entry.is_float() || entry.int_width().is_some_and(|width| width <= 64);
        let entries: Vec<Const> = entries.iter().map(|entry| entry.unwrap_or(first)).collect();
        let is_static = entries.iter().all(|&entry| is_known_at_link_time(symbols, entry))
            && (entries.iter().all(|entry| entry.as_global().is_none()) || allows_address_tables(symbols));
        (is_dense && allows_tables && is_scalar && is_static).then_some(Self::Array { entries, entry })
    }

    fn read(self, symbols: &Symbols, build: &mut Builder<'_>, index: Value) -> Value {
        match self {
            Self::Single(value) => value.into(),
            Self::Linear { start, step } => {
                let mut value = build.zext_or_trunc(index, Type::int(start.width()));
                for (op, operand) in [(BinOp::Mul, step), (BinOp::Add, start)] {
                    if !op.is_identity(&operand) {
                        value = build.binary(op, value, symbols.const_int(operand)).into();
                    }
                }
                value
            }
            Self::Bitmap { bits, entry } => {
                let word = if symbols.data_layout().legal_int_widths().iter().any(|&width| width > 32) {
                    Type::I64
                } else {
                    Type::I32
                };
                let mut shift = build.zext_or_trunc(index, word);
                if let Some(width) = entry.int_width().filter(|&width| width > 1) {
                    shift = build.binary(BinOp::Mul, shift, symbols.int(word, width.into())).into();
                }
                let field = build.binary(BinOp::LShr, symbols.int(word, bits as i64), shift);
                build.zext_or_trunc(field, entry)
            }
            Self::Array { entries, entry } => {
                let (ty, align) = (symbols.array_type(entry, entries.len() as u64), symbols.abi_align(entry));
                let data = GlobalData {
                    align: Some(align),
                    ..GlobalData::private_constant(ty, symbols.aggregate(ty, &entries))
                };
                let name = [b"switch.table.", &**symbols.str(symbols.global_name(build.body().function()))].concat();
                let space = symbols.data_layout().globals_addr_space();
                let table = symbols.request_global(build.body(), name, space, data);
                let position = build.zext_or_trunc(index, symbols.index_type(Type::ptr(space)));
                let address = build.gep(Flags::INBOUNDS | Flags::NUW, entry, Const::from(table), &[position]);
                build.load(entry, address, align).into()
            }
        }
    }
}

/// Whether a table in memory may hold the address of a global.
fn allows_address_tables(symbols: &Symbols) -> bool {
    let target = symbols.target();
    // Arm's ROPI and RWPI images move with no relocation, and the IR does not show them. They cannot be PIC as well.
    let may_move =
        target.arch.is_arm() && target.object_format == ObjectFormat::Elf && symbols.module_flag("PIC Level").is_none();
    // A GPU's shared memory has no address until a kernel starts, and BPF's loaders do not relocate data.
    !may_move && !target.arch.is_gpu() && !target.arch.is_bpf()
}

fn is_known_at_link_time(symbols: &Symbols, constant: Const) -> bool {
    match symbols.const_kind(constant) {
        ConstKind::Int(_) | ConstKind::Float(_) | ConstKind::Zero | ConstKind::Undef => true,
        ConstKind::Global(global) => {
            let data = symbols.global(global);
            // The linker may discard such a symbol with its comdat, and keep the table.
            let is_discardable = data.linkage.is_local() && data.comdat.is_some();
            data.thread_local.is_none() && data.dll_storage.is_none() && !is_discardable
        }
        _ => false,
    }
}
