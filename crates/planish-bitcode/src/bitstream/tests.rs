use super::Operand::{Array, Blob, Char6, Fixed, Vbr};
use super::*;

type Flat = Vec<(u32, Vec<u64>, Vec<u8>)>;

/// Every record of the stream, in order.
fn flatten(stream: &[u8]) -> Result<Flat, StreamError> {
    fn walk(stream: &[u8], span: BlockSpan, info: &mut BlockInfo, out: &mut Flat) -> Result<(), StreamError> {
        let inherited = info.clone();
        let (mut cursor, mut record) = (Cursor::enter(stream, span, &inherited), Record::default());
        if span.id == BLOCK_INFO_ID {
            *info = cursor.read_block_info()?;
            return Ok(());
        }
        loop {
            match cursor.next(&mut record)? {
                Entry::Record => out.push((record.code, record.fields.to_vec(), record.blob.to_vec())),
                Entry::Block(inner) => walk(stream, inner, info, out)?,
                Entry::End => return Ok(()),
            }
        }
    }
    let Entry::Block(span) = Cursor::top_level(stream, 0).next(&mut Record::default())? else {
        return Err(StreamError("no block"));
    };
    let mut out = Vec::new();
    walk(stream, span, &mut BlockInfo::new(), &mut out).map(|()| out)
}

fn sample() -> Vec<u8> {
    let mut info = BlockInfo::new();
    let name = info.add(12, Abbrev::new(1, &[Fixed(3), Array, Char6]));
    let mut function = Writer::detached(&info, 8, 3);
    function.enter_block(12, 4);
    function.abbreviated(name, 1, &[5, b'a'.into(), b'_'.into()]);
    function.abbreviated(name, 1, &[5, b'a'.into(), b'-'.into()]);
    function.abbreviated(name, 1, &[8]);
    function.end_block();
    let function = function.take_blocks();

    let mut writer = Writer::new(&info);
    writer.enter_block(8, 3);
    writer.block_info();
    writer.record(7, &[0, 31, 32, u64::MAX, 1 << 50]);
    let blob = writer.define_abbrev(Abbrev::new(9, &[Vbr(32), Blob]));
    writer.record_with_blob(blob, 9, &[u64::MAX - 1], b"hello");
    let offset = writer.define_abbrev(Abbrev::new(13, &[Fixed(32)]));
    writer.abbreviated(offset, 13, &[0xDEAD_BEEF]);
    writer.enter_block(9, 2);
    writer.end_block();
    let gap = writer.leave_gap(function.len());
    writer.end_block();
    let rest = writer.finish();
    [&rest[..gap], &function, &rest[gap..]].concat()
}

#[test]
fn records_survive_whether_or_not_their_abbreviation_fits() {
    let expected = vec![
        (7, vec![0, 31, 32, u64::MAX, 1 << 50], vec![]),
        (9, vec![u64::MAX - 1], b"hello".to_vec()),
        (13, vec![0xDEAD_BEEF], vec![]),
        (1, vec![5, 97, 95], vec![]),
        (1, vec![5, 97, 45], vec![]),
        (1, vec![8], vec![]),
    ];
    assert_eq!(flatten(&sample()), Ok(expected));
}

#[test]
fn numbers_of_any_length_survive_in_chunks_of_any_width() {
    let numbers: Vec<u64> = (0..64).flat_map(|bits| [1 << bits, u64::MAX >> bits]).collect();
    let info = BlockInfo::new();
    let mut writer = Writer::new(&info);
    writer.enter_block(8, 6);
    for width in 2..=32 {
        let layout = [&[Vbr(width); 40][..], &[Array, Vbr(width)]].concat();
        let abbrev = writer.define_abbrev(Abbrev::new(1, &layout));
        writer.abbreviated(abbrev, 1, &numbers);
    }
    writer.end_block();
    assert_eq!(flatten(&writer.finish()), Ok(vec![(1, numbers, vec![]); 31]));
}

#[test]
fn a_number_that_never_ends_is_an_error() {
    let info = BlockInfo::new();
    let mut writer = Writer::new(&info);
    writer.enter_block(8, 4);
    // One record of one field: its abbreviation id, code and length take 16 bits.
    writer.bytes(&[0x13, 0x04]);
    writer.bytes(&[0xff; 10]);
    writer.bytes(&[0; 2]);
    writer.end_block();
    assert_eq!(flatten(&writer.finish()), Err(StreamError("a record runs past the end of its block")));
}

#[test]
fn damage_is_an_error_or_other_records() {
    let stream = sample();
    for length in 0..stream.len() {
        assert!(flatten(&stream[..length]).is_err());
    }
    for bit in 0..stream.len() * 8 {
        let mut damaged = stream.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        let fields: usize = flatten(&damaged).iter().flatten().map(|record| record.1.len()).sum();
        assert!(fields <= stream.len() * 8);
    }
}

#[test]
fn signed_numbers_round_trip() {
    for value in [0, 1, -1, i64::MAX, i64::MIN, i64::MIN + 1] {
        assert_eq!(decode_signed(encode_signed(value)), value);
    }
}
