//! How much room a function's records take in its body, so that its tables neither grow nor need trimming.

use crate::codes::function as code;
use crate::read::batch::Batch;
use crate::read::stream::Item;

/// An estimate, which is exact for most functions.
#[derive(Default)]
pub(super) struct Size {
    /// The instructions, and the placeholders for those that are used ahead of their definition.
    pub slots: usize,
    pub operands: usize,
}

impl Size {
    pub fn of(batch: &Batch) -> Self {
        // An id that is counted backwards wraps around for a later value.
        let mut size = Self { slots: batch.fields().iter().filter(|&&field| field >> 31 != 0).count(), operands: 0 };
        for (item, _) in batch.items() {
            let Item::Record(code, mut fields, _) = item else { continue };
            let Some(shape) = SHAPES.get(code as usize) else { continue };
            size.slots += usize::from(shape.is_instruction);
            size.operands += fields.len().saturating_sub(shape.other_fields.into()).min(shape.max_operands as usize);
            if code == code::PHI {
                let distances = fields.rest().iter().skip(1).step_by(2);
                size.slots += distances.filter(|&&distance| distance == 0 || distance & 1 != 0).count();
            }
        }
        size
    }
}

#[derive(Clone, Copy)]
struct Shape {
    is_instruction: bool,
    other_fields: u8,
    max_operands: u32,
}

/// By code. A table, since a jump on the code would be mispredicted for most records.
static SHAPES: [Shape; code::DEBUG_DECLARE_VALUE as usize + 1] = {
    let mut shapes = [shape(0); _];
    let mut code = 0;
    while code < shapes.len() {
        shapes[code] = shape(code as u32);
        code += 1;
    }
    shapes
};

const fn shape(code: u32) -> Shape {
    const ANY: u32 = u32::MAX;
    let (is_instruction, other_fields, max_operands) = match code {
        code::DECLARE_BLOCKS | code::DEBUG_LOC | code::DEBUG_LOC_AGAIN => (false, 0, 0),
        code::BLOCK_ADDRESS_USERS | code::DEBUG_LABEL => (false, 0, 0),
        code::DEBUG_ASSIGN => (false, 0, 2),
        code::DEBUG_VALUE | code::DEBUG_VALUE_SIMPLE | code::DEBUG_DECLARE | code::DEBUG_DECLARE_VALUE => (false, 0, 1),
        code::OPERAND_BUNDLE => (false, 1, ANY),
        code::LOAD | code::ATOMIC_LOAD | code::ALLOCA | code::CAST | code::UNARY | code::EXTRACT_VALUE => (true, 0, 1),
        code::STORE | code::ATOMIC_STORE | code::ATOMIC_RMW | code::BINARY | code::COMPARE | code::INSERT_VALUE => {
            (true, 0, 2)
        }
        code::PHI | code::SWITCH | code::INDIRECT_BR => (true, 1, ANY),
        code::GEP => (true, 2, ANY),
        code::CALL | code::INVOKE | code::CALL_BR | code::LANDING_PAD => (true, 3, ANY),
        _ => (true, 0, 3),
    };
    Shape { is_instruction, other_fields, max_operands }
}
