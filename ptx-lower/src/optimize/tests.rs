//! Checks the folding rules against plain arithmetic, wherever their bounds say that they hold.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use super::Layout;
use super::affine::{Affine, Unknown, wrap};
use super::graph::Graph;
use super::node::{Id, Node, Slice};
use super::opcode::{Int, IntOp, Test};
use crate::manifest::{Axis, Quantity, Tile};
use crate::{Facts, NdRange};

const WIDTH: Quantity = Quantity::Int {
    argument: 0,
    offset: 0,
};
const LAYOUT: Layout = Layout {
    tile: Tile {
        width: 4,
        height: 2,
    },
    row_stride: 3,
    forced: true,
};

/// One thread of one launch.
#[derive(Clone, Copy, Debug)]
struct Thread {
    column: i128,
    band: i128,
    phase: i128,
    width: i128,
}

impl Thread {
    fn of(self, form: &Affine) -> i128 {
        let value = form.evaluate(|unknown, _| match unknown {
            Unknown::Column => Some(self.column),
            Unknown::Band => Some(self.band),
            Unknown::Phase => Some(self.phase),
            _ => Some(self.width),
        });
        value.unwrap()
    }

    fn is_interior(self, graph: &Graph<'_>) -> bool {
        graph.bounds.to_manifest().iter().all(|bound| {
            let index = if bound.axis == Axis::X {
                self.column
            } else {
                self.band
            };
            let host: i128 = bound
                .terms
                .iter()
                .map(|&(factor, _)| i128::from(factor) * self.width)
                .sum();
            i128::from(bound.step) * index + i128::from(bound.constant) + host >= 0
        })
    }

    /// A node's bits, if it is folded.
    fn bits(self, graph: &Graph<'_>, id: Id) -> Option<i128> {
        let value = match &graph[id].node {
            Node::Const(bits) => return Some((*bits).into()),
            Node::Linear(form) => self.of(form),
            _ => return None,
        };
        Some(value.rem_euclid(1 << (8 * graph[id].bytes)))
    }
}

fn thread() -> impl Strategy<Value = Thread> {
    let width = prop_oneof![4 => Just(1000), 2 => -5..2000, 1 => any::<i32>()];
    let column = prop_oneof![0..3i128, 0..260i128, 0..1i128 << 28];
    (column, 0..170i128, 0..3i128, width).prop_map(|(column, band, phase, width)| Thread {
        column,
        band,
        phase,
        width: width.into(),
    })
}

fn form() -> impl Strategy<Value = Affine> {
    let constant =
        prop_oneof![4 => -9..34i32, 1 => Just(0xFFFF), 1 => Just(i32::MAX), 1 => any::<i32>()];
    let factor = || prop_oneof![4 => Just(0i128), 2 => Just(1), 1 => -2..3i128, 1 => Just(1 << 20)];
    (constant, factor(), factor(), factor()).prop_map(|(constant, x, y, width)| {
        let row = Affine::from(Unknown::Band)
            .times(6)
            .plus(1, &Unknown::Phase.into());
        let form = Affine::from(i128::from(constant)).plus(4 * x, &Unknown::Column.into());
        form.plus(y, &row).plus(width, &Unknown::Host(WIDTH).into())
    })
}

fn test() -> impl Strategy<Value = Test> {
    prop::sample::select(vec!["eq", "ne", "lt", "le", "gt", "ge"])
        .prop_map(|name| Test::named(name).unwrap())
}

fn operation() -> impl Strategy<Value = IntOp> {
    use IntOp::*;
    let arithmetic = vec![
        Add, Sub, Neg, Not, Abs, Min, Max, Mul, MulWide, MulHigh, Div, Rem, And, Or, Xor, Shl, Shr,
    ];
    prop_oneof![3 => prop::sample::select(arithmetic), 1 => test().prop_map(IntOp::Compare)]
}

fn number(bits: i128, signed: bool) -> i128 {
    if signed {
        wrap(bits, 4)
    } else {
        bits.rem_euclid(1 << 32)
    }
}

/// What the PTX instruction gives on 32-bit operands.
fn reference(op: IntOp, signed: bool, a: i128, b: i128) -> i128 {
    let (amount, a, b) = (
        number(b, false).min(32),
        number(a, signed),
        number(b, signed),
    );
    let result = match op {
        IntOp::Add => a + b,
        IntOp::Sub => a - b,
        IntOp::Neg => -a,
        IntOp::Not => !a,
        IntOp::Abs => wrap(a, 4).abs(),
        IntOp::Min => a.min(b),
        IntOp::Max => a.max(b),
        IntOp::Mul => a * b,
        IntOp::MulWide => return (a * b).rem_euclid(1 << 64),
        IntOp::MulHigh => (a * b) >> 32,
        IntOp::Div => a / b,
        IntOp::Rem => a % b,
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << amount,
        IntOp::Shr => a >> amount,
        IntOp::Compare(test) => {
            (test.less && a < b || test.equal && a == b || test.greater && a > b).into()
        }
        IntOp::Extract | IntOp::FunnelLeft => unreachable!("they take three operands"),
    };
    number(result, false)
}

/// The value of a graph of selects and predicates, where argument `n` is bit `n` of `truths`.
fn chosen(graph: &Graph<'_>, id: Id, truths: u64) -> u64 {
    let input = |inputs: &[Id], index: usize| chosen(graph, inputs[index], truths);
    match &graph[id].node {
        &Node::Const(bits) => bits,
        &Node::Argument(index, _) => truths >> index & 1,
        Node::Op(opcode, inputs) => match &**opcode {
            "not.pred" => 1 - input(inputs, 0),
            "and.pred" => input(inputs, 0) & input(inputs, 1),
            _ => input(inputs, 1 - input(inputs, 2) as usize),
        },
        other => unreachable!("{other:?}"),
    }
}

fn with_graph<T>(body: impl FnOnce(&mut Graph<'_>) -> T) -> T {
    let facts = Facts::new()
        .value(0, &1000i32.to_le_bytes())
        .range(NdRange::new([1000, 1000]));
    body(&mut Graph::new(&facts, LAYOUT, &BTreeSet::new()))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn folded_integers_are_right_in_the_interior(op in operation(), signed: bool, a in form(), b in form(), threads in [thread(), thread(), thread()]) {
        with_graph(|graph| {
            let inputs = [&a, &b].map(|form| graph.linear(form.clone(), 4));
            let count = if matches!(op, IntOp::Neg | IntOp::Not | IntOp::Abs) { 1 } else { 2 };
            let Some(result) = graph.fold_integer(op, Int { bytes: 4, signed }, &inputs[..count]) else { return };
            for thread in threads.into_iter().filter(|thread| thread.is_interior(graph)) {
                let expected = reference(op, signed, thread.of(&a), thread.of(&b));
                assert_eq!(thread.bits(graph, result), Some(expected), "{thread:?}");
            }
        });
    }

    #[test]
    fn comparisons_with_rounded_sizes_are_right_in_the_interior(
        (opcode, op, inner_signed) in prop::sample::select(vec![
            ("and.b32", IntOp::And, true), ("or.b32", IntOp::Or, true), ("shl.b32", IntOp::Shl, true),
            ("shr.s32", IntOp::Shr, true), ("shr.u32", IntOp::Shr, false),
        ]),
        constant in -4..12i32, test in test(), signed: bool, a in form(), b in form(), threads in [thread(), thread(), thread()],
    ) {
        with_graph(|graph| {
            let inputs = [graph.linear(b.clone(), 4), graph.constant(constant, 4)];
            let inputs = [graph.linear(a.clone(), 4), graph.op(opcode, &inputs, 4)];
            let Some(result) = graph.fold_integer(IntOp::Compare(test), Int { bytes: 4, signed }, &inputs) else { return };
            for thread in threads.into_iter().filter(|thread| thread.is_interior(graph)) {
                let rounded = reference(op, inner_signed, thread.of(&b), constant.into());
                let expected = reference(IntOp::Compare(test), signed, thread.of(&a), rounded);
                assert_eq!(thread.bits(graph, result), Some(expected), "{thread:?}");
            }
        });
    }

    #[test]
    fn extensions_are_right_in_the_interior(a in form(), (offset, bytes) in prop::sample::select(vec![(0, 1), (1, 1), (0, 2), (2, 2), (0, 4)]), signed: bool, thread in thread()) {
        with_graph(|graph| {
            let value = graph.linear(a.clone(), 4);
            let part = graph.part(value, Slice { offset, bytes, signed }, 8);
            if let Some(bits) = thread.bits(graph, part).filter(|_| thread.is_interior(graph)) {
                let expected = wrap(thread.of(&a) >> (8 * offset), bytes);
                assert_eq!(bits, expected.rem_euclid(1 << if signed { 64 } else { 8 * bytes }));
            }
        });
    }

    #[test]
    fn nested_selects_choose_the_same_value(steps in prop::collection::vec((0..3usize, any::<bool>(), any::<[Index; 2]>()), 1..8), truths in 0..8u64) {
        with_graph(|graph| {
            let mut values = Vec::from([0, 1, 2].map(|value| (graph.constant(value, 4), value)));
            for (argument, negated, picks) in steps {
                let test = graph.add(Node::Argument(argument, Slice::unsigned(0, 1)), 0);
                let condition = if negated { graph.not(test) } else { test };
                let [yes, no] = picks.map(|pick| *pick.get(&values));
                let expected = if (truths >> argument & 1 == 1) != negated { yes.1 } else { no.1 };
                let select = graph.select(condition, yes.0, no.0);
                assert_eq!(chosen(graph, select, truths), expected);
                values.push((select, expected));
            }
        });
    }

    #[test]
    fn float_coordinates_fall_in_the_same_texel(a in form(), sixteenths in -40..40i32, scale in prop::sample::select(vec![1.0f32, 2.0, 0.5, 0.3]), thread in thread()) {
        with_graph(|graph| {
            let (value, shift) = (graph.linear(a.clone(), 4), sixteenths as f32 / 16.0);
            let inputs = [graph.op("cvt.rn.f32.s32", &[value], 4), graph.constant(scale.to_bits(), 4), graph.constant(shift.to_bits(), 4)];
            let coordinate = graph.op("fma.rn.f32", &inputs, 4);
            if let Some(texel) = graph.texel_of_float(coordinate).filter(|_| thread.is_interior(graph)) {
                assert_eq!(thread.of(&texel), (wrap(thread.of(&a), 4) as f32).mul_add(scale, shift).floor() as i128);
            }
        });
    }
}

/// The properties above would hold of a graph that folded nothing.
#[test]
fn a_clamp_folds_and_costs_only_the_edges() {
    with_graph(|graph| {
        let x = Affine::from(Unknown::Column).times(4).offset(-1);
        let last = Affine::from(Unknown::Host(WIDTH)).offset(-1);
        let [x, zero, last] = [x, 0.into(), last].map(|form| graph.linear(form, 4));
        let int = Int {
            bytes: 4,
            signed: true,
        };
        assert_eq!(graph.fold_integer(IntOp::Max, int, &[x, zero]), Some(x));
        assert_eq!(graph.fold_integer(IntOp::Min, int, &[x, last]), Some(x));
        let is_interior = |&column: &i128| {
            Thread {
                column,
                band: 0,
                phase: 0,
                width: 41,
            }
            .is_interior(graph)
        };
        assert_eq!(
            (0..20).filter(is_interior).collect::<Vec<_>>(),
            Vec::from_iter(1..=10)
        );
    });
}
