//! Holds the compiled loops to a model that lists every element of a type map.

use fastrand::Rng;

use super::*;
use crate::Class;

/// The offset and size of each basic element, in order.
type Model = Vec<(isize, usize)>;

fn made(constructor: Constructor) -> Datatype {
    Datatype::new(constructor, false).unwrap()
}

fn copies(model: &Model, offsets: impl IntoIterator<Item = isize>) -> Model {
    offsets.into_iter().flat_map(|by| model.iter().map(move |&(offset, size)| (offset + by, size))).collect()
}

fn block(old: &Datatype, model: &Model, length: isize, offset: isize) -> Model {
    copies(model, (0..length).map(|index| offset + index * old.extent()))
}

fn random_type(random: &mut Rng, depth: u32) -> (Datatype, Model) {
    if depth == 0 {
        let basics = [
            (&CHAR, vec![(0, 1)]),
            (&SHORT, vec![(0, 2)]),
            (&INT, vec![(0, 4)]),
            (&DOUBLE, vec![(0, 8)]),
            (&C_DOUBLE_COMPLEX, vec![(0, 16)]),
            (&SHORT_INT, vec![(0, 2), (4, 4)]),
            (&DOUBLE_INT, vec![(0, 8), (8, 4)]),
        ];
        let (datatype, model) = random.choice(basics).unwrap();
        return (datatype.clone(), model);
    }
    let (old, model) = random_type(random, depth - 1);
    let count = random.isize(0..if depth == 1 { 20 } else { 5 });
    let lengths: Vec<isize> = (0..count).map(|_| random.isize(0..3)).collect();
    let offsets: Vec<isize> = (0..count).map(|_| random.isize(-4..12)).collect();
    match random.u8(..5) {
        0 => (made(Constructor::Contiguous { count, old: old.clone() }), block(&old, &model, count, 0)),
        1 => {
            let (length, stride) = (random.isize(1..4), random.isize(-3..5));
            let model = copies(&block(&old, &model, length, 0), (0..count).map(|at| at * stride * old.extent()));
            (made(Constructor::Vector { count, length, stride, unit: Unit::Items, old }), model)
        }
        2 => {
            let blocks = lengths.iter().zip(&offsets);
            let model = blocks.flat_map(|(&length, at)| block(&old, &model, length, at * old.extent())).collect();
            let lengths = Lengths::Each(lengths);
            (made(Constructor::Indexed { lengths, displacements: offsets, unit: Unit::Items, old }), model)
        }
        3 => {
            let (types, models): (Vec<_>, Vec<_>) = (0..count).map(|_| random_type(random, depth - 1)).unzip();
            let model = (0..types.len()).flat_map(|at| block(&types[at], &models[at], lengths[at], offsets[at]));
            let model = model.collect();
            (made(Constructor::Struct { lengths, displacements: offsets, types }), model)
        }
        _ => {
            let (lower_bound, extent) = (random.isize(-8..8), random.isize(-16..64));
            (made(Constructor::Resized { lower_bound, extent, old }), model)
        }
    }
}

fn bytes_of(model: &Model) -> Vec<isize> {
    model.iter().flat_map(|&(offset, size)| offset..offset + size as isize).collect()
}

fn walked(datatype: &Datatype, range: std::ops::Range<usize>) -> Vec<isize> {
    let mut offsets = Vec::new();
    datatype.for_each_run(range, |runs| {
        let starts = (0..runs.count as isize).map(|index| runs.offset + index * runs.stride);
        offsets.extend(starts.flat_map(|start| start..start + runs.len as isize));
    });
    offsets
}

fn items<T>(memory: &mut [T], origin: usize, count: usize, datatype: &Datatype) -> Data {
    // SAFETY: each test sizes its memory for the items, and leaves it alone while it uses them.
    unsafe { Data::new(memory.as_mut_ptr().wrapping_add(origin).cast(), count, datatype) }.unwrap()
}

#[test]
fn any_range_of_any_type_moves_the_bytes_that_its_map_lists() {
    for seed in 0..3000 {
        let mut random = Rng::with_seed(seed);
        let (datatype, model) = random_type(&mut random, 1 + seed as u32 % 3);
        let count = random.usize(1..if model.len() < 10 { 400 } else { 4 });
        let offsets = bytes_of(&block(&datatype, &model, count as isize, 0));
        assert_eq!(offsets.len(), count * datatype.size(), "seed {seed}");
        let (Some(&low), Some(&high)) = (offsets.iter().min(), offsets.iter().max()) else { continue };
        assert_eq!(datatype.span(count), low..high + 1, "seed {seed}");

        let start = random.usize(..offsets.len());
        let range = start..random.usize(start..=offsets.len());
        let chosen = &offsets[range.clone()];
        assert_eq!(walked(&datatype, range.clone()), chosen, "seed {seed}");

        let origin = low.wrapping_neg() as usize;
        let mut memory: Vec<u8> = (low..=high).map(|_| random.u8(1..)).collect();
        let mut packed = vec![0; range.len()];
        items(&mut memory, origin, count, &datatype).pack(start, &mut packed);
        assert!(chosen.iter().map(|at| &memory[(at - low) as usize]).eq(&packed), "seed {seed}");

        let [mut unpacked, mut expected] = [(); 2].map(|()| vec![0; memory.len()]);
        items(&mut unpacked, origin, count, &datatype).unpack(start, &packed);
        chosen.iter().map(|at| (at - low) as usize).for_each(|at| expected[at] = memory[at]);
        assert_eq!(unpacked, expected, "seed {seed}");

        items(&mut memory, origin, count, &datatype).copy_to(&items(&mut unpacked, origin, count, &datatype));
        assert!(offsets.iter().map(|at| (at - low) as usize).all(|at| unpacked[at] == memory[at]), "seed {seed}");
    }
}

#[test]
fn elements_are_counted_up_to_any_byte() {
    for seed in 0..300 {
        let (datatype, model) = random_type(&mut Rng::with_seed(seed), 2);
        let mut bytes = 0;
        for (elements, &(_, size)) in copies(&model, [0, 0]).iter().enumerate() {
            assert_eq!(datatype.elements_in(bytes), Some(elements), "seed {seed}");
            assert_eq!(datatype.bytes_of_elements(elements), Some(bytes), "seed {seed}");
            assert!((1..size).all(|part| datatype.elements_in(bytes + part).is_none()), "seed {seed}");
            bytes += size;
        }
    }
}

#[test]
fn a_regular_layout_is_one_loop_however_it_is_described() {
    let displacements = (0..1000).map(|index| 4 * index).collect();
    let old = DOUBLE.clone();
    let column = made(Constructor::Indexed { lengths: Lengths::Same(1), displacements, unit: Unit::Items, old });
    let mut visits = Vec::new();
    column.for_each_run(0..8000, |runs| visits.push((runs.len, runs.count, runs.stride)));
    assert_eq!(visits, [(8, 1000, 32)]);
    assert!(
        made(Constructor::Vector { count: 9, length: 3, stride: 3, unit: Unit::Items, old: INT.clone() }).is_dense()
    );
}

fn structure(fields: &[(isize, &Datatype)]) -> Datatype {
    let (displacements, types) = fields.iter().map(|&(offset, datatype)| (offset, datatype.clone())).unzip();
    made(Constructor::Struct { lengths: vec![1; fields.len()], displacements, types })
}

#[test]
fn a_struct_is_padded_unless_its_bounds_are_set() {
    assert_eq!(structure(&[(0, &DOUBLE), (8, &CHAR)]).extent(), 16);
    let marked = structure(&[(-3, &LB), (0, &INT), (6, &UB)]);
    assert_eq!((marked.lower_bound(), marked.extent(), marked.true_extent()), (-3, 9, 4));
    assert_eq!(structure(&[(0, &marked), (40, &DOUBLE)]).extent(), 9);
}

#[test]
fn the_shares_of_a_distributed_array_cover_it_once() {
    let axes = vec![
        Axis { size: 7, distribution: Distribution::Cyclic, block: Some(2), processes: 3 },
        Axis { size: 5, distribution: Distribution::Block, block: None, processes: 2 },
    ];
    let share = |rank| {
        let (axes, old) = (axes.clone(), BYTE.clone());
        let share = made(Constructor::Darray { processes: 6, rank, axes, order: Order::C, old });
        assert_eq!((share.lower_bound(), share.extent()), (0, 35));
        walked(&share, 0..share.size())
    };
    assert_eq!(share(1), [3, 4, 8, 9, 33, 34]);
    let mut all: Vec<isize> = (0..6).flat_map(share).collect();
    all.sort_unstable();
    assert!(all.into_iter().eq(0..35));
}

#[test]
fn a_subarray_follows_the_order_of_its_array() {
    let slices = vec![Slice { size: 4, subsize: 2, start: 1 }, Slice { size: 3, subsize: 1, start: 2 }];
    for (order, expected) in [(Order::C, [5, 8]), (Order::Fortran, [9, 10])] {
        let part = made(Constructor::Subarray { slices: slices.clone(), order, old: BYTE.clone() });
        assert_eq!(walked(&part, 0..2), expected);
    }
}

#[test]
fn external32_is_big_endian_with_narrow_longs() {
    let datatype = structure(&[(0, &LONG), (8, &DOUBLE)]);
    let mut native = [-2_i64, 1.0_f64.to_bits() as i64];
    let mut external = [0; 12];
    assert_eq!(datatype.external_size(), external.len());
    items(&mut native, 0, 1, &datatype).pack_external(&mut external);
    assert_eq!(external, [0xff, 0xff, 0xff, 0xfe, 0x3f, 0xf0, 0, 0, 0, 0, 0, 0]);
    let mut back = [0; 2];
    items(&mut back, 0, 1, &datatype).unpack_external(&external);
    assert_eq!(back, native);
}

#[test]
fn overflow_and_endless_nesting_are_refused() {
    let contiguous = |count, old: &Datatype| Datatype::new(Constructor::Contiguous { count, old: old.clone() }, true);
    let huge = contiguous(1 << 59, &DOUBLE).unwrap();
    assert_eq!(contiguous(2, &huge).unwrap_err().class(), Class::Count);
    assert_eq!(huge.bytes(2).unwrap_err().class(), Class::Count);

    let deepest = (0..MAX_DEPTH).fold(BYTE.clone(), |inner, _| structure(&[(1, &inner), (0, &SHORT)]));
    assert_eq!(contiguous(1, &deepest).unwrap_err().class(), Class::Type);
    assert_eq!(deepest.elements_in(1), Some(1));
}

#[test]
fn a_user_operation_sees_its_own_layout_whichever_operand_is_the_result() {
    struct Subtract;
    impl crate::op::UserOp for Subtract {
        fn is_commutative(&self) -> bool {
            false
        }

        unsafe fn apply(&self, input: *const u8, inout: *mut u8, count: usize, datatype: &Datatype) {
            for at in (0..count as isize).map(|index| index * datatype.extent() + datatype.true_lower_bound()) {
                // SAFETY: each item is one aligned `i32` at this offset.
                unsafe {
                    *inout.offset(at).cast::<i32>() = *input.offset(at).cast::<i32>() - *inout.offset(at).cast::<i32>()
                };
            }
        }
    }
    let spaced = made(Constructor::Resized { lower_bound: 0, extent: 12, old: structure(&[(-8, &INT)]) });
    for (datatype, result) in [(&INT, 0), (&INT, 1), (&INT, 2), (&spaced, 0), (&spaced, 1), (&spaced, 2)] {
        let reducer = crate::Op::User(Arc::new(Subtract)).bind(datatype).unwrap();
        let mut arrays = [7, 2, 0].map(|value| vec![value; 20_000]);
        let starts @ [left, right, _] = arrays.each_mut().map(|array: &mut Vec<i32>| array.as_mut_ptr().cast::<u8>());
        // SAFETY: each array has these bytes.
        unsafe { reducer.combine(left, right, starts[result], 80_000) };
        assert!(arrays[result].iter().all(|&value| value == 5));
    }
}

#[test]
fn an_operation_fits_only_the_groups_of_types_that_the_standard_lists() {
    use crate::op::{Op, Operation::*};
    let mixed = structure(&[(0, &INT), (4, &FLOAT)]);
    for (operation, datatype) in [(Sum, &BYTE), (BitOr, &FLOAT), (MaxLoc, &INT), (Replace, &INT), (Sum, &mixed)] {
        assert_eq!(Op::Predefined(operation).bind(datatype).err().map(|error| error.class()), Some(Class::Op));
    }
    let (mut input, mut inout) = ([9_i32, 1, 2, 5], [4_i32, 0, 2, 3]);
    let reducer = Op::Predefined(MaxLoc).bind(&SHORT_INT).unwrap();
    reducer.reduce_local(&items(&mut input, 0, 2, &SHORT_INT), &items(&mut inout, 0, 2, &SHORT_INT));
    assert_eq!(inout, [9, 1, 2, 3]);
}
