//! Scalars, each computation once.

use std::ops::{Index, IndexMut};

use rustc_hash::FxHashMap;
use shadersan_spirv::{BlockId, Id, mask};

use crate::range::{Binary, Range, Unary};

/// An integer or a boolean. One of width 0 is a descriptor, or a composite that is not taken apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node(pub u32);

impl Node {
    /// What a variable holds before its first store, and the result of whatever is ill-typed. It never stands for a
    /// value: whoever gets it makes an unknown node.
    pub(crate) const NONE: Self = Self(0);

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// How a node is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Kind {
    /// In no known way, and so equal to no other node.
    Unknown,
    /// It is what this node is in some invocation that runs the same instruction.
    Shared(Node),
    Constant(u64),
    /// A specialization constant, by its number and its default.
    Specialized(u32, u64),
    /// A read-only variable or a composite constant.
    Global(Id),
    /// A member or an element of something that does not change.
    Part(Node, Node),
    /// What a descriptor or a type answers when it is asked.
    Query(Query, Node),
    Unary(Unary, Node),
    Binary(Binary, Node, Node),
    Select(Node, Node, Node),
    /// Its block, and where its inputs start.
    Phi(BlockId, u32),
    /// Its place among the carried values.
    Carried(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Query {
    /// The length of a buffer's run-time array, or an invocation's share of a cooperative matrix.
    Length,
    /// One dimension of a tensor.
    Shape(Node),
    /// One dimension of an image at a mip level.
    Extent(Node, u8),
    Levels,
    Samples,
}

pub(crate) struct Data {
    pub kind: Kind,
    pub width: u32,
    /// The rank, among the dominators' preorder, of the last block that defines one of its leaves.
    pub rank: u32,
    /// The first result or variable that held it.
    pub origin: Option<Id>,
}

pub(crate) struct Nodes {
    data: Vec<Data>,
    /// What each node can be, wherever it is used.
    pub ranges: Vec<Range>,
    known: FxHashMap<(Kind, u32), Node>,
    /// The rank of the block that is being lowered.
    pub rank: u32,
}

impl Default for Nodes {
    fn default() -> Self {
        let mut nodes = Self { data: Vec::new(), ranges: Vec::new(), known: FxHashMap::default(), rank: 0 };
        nodes.unknown(0);
        nodes
    }
}

impl Index<Node> for Nodes {
    type Output = Data;

    fn index(&self, node: Node) -> &Data {
        &self.data[node.index()]
    }
}

impl IndexMut<Node> for Nodes {
    fn index_mut(&mut self, node: Node) -> &mut Data {
        &mut self.data[node.index()]
    }
}

impl Kind {
    /// The nodes that it names itself.
    pub(crate) fn operands(self) -> impl Iterator<Item = Node> {
        let operands = match self {
            Self::Select(a, b, c) => [a, b, c],
            Self::Binary(_, a, b) | Self::Part(a, b) | Self::Query(Query::Shape(a) | Query::Extent(a, _), b) => {
                [a, b, Node::NONE]
            }
            Self::Shared(a) | Self::Unary(_, a) | Self::Query(_, a) => [a, Node::NONE, Node::NONE],
            _ => [Node::NONE; 3],
        };
        operands.into_iter().filter(|&operand| operand != Node::NONE)
    }
}

impl Nodes {
    pub(crate) fn count(&self) -> u32 {
        self.data.len() as u32
    }

    fn push(&mut self, kind: Kind, width: u32, rank: u32) -> Node {
        self.ranges.push(match kind {
            Kind::Constant(value) => Range::exact(value, width),
            _ => Range::full(width.max(1)),
        });
        self.data.push(Data { kind, width, rank, origin: None });
        Node(self.count() - 1)
    }

    /// A leaf that gets a new value each time the current block runs.
    pub(crate) fn leaf(&mut self, kind: Kind, width: u32) -> Node {
        self.push(kind, width, self.rank)
    }

    pub(crate) fn unknown(&mut self, width: u32) -> Node {
        self.leaf(Kind::Unknown, width)
    }

    /// The one node for a function of its operands.
    pub(crate) fn pure(&mut self, kind: Kind, width: u32) -> Node {
        if let Some(node) = self.find(kind, width) {
            return node;
        }
        let rank = kind.operands().map(|operand| self[operand].rank).max().unwrap_or(0);
        let node = self.push(kind, width, rank);
        self.known.insert((kind, width), node);
        node
    }

    /// The node for a function of its operands, if there is one.
    pub(crate) fn find(&self, kind: Kind, width: u32) -> Option<Node> {
        self.known.get(&(kind, width)).copied()
    }

    /// Notes that a node is never outside `low..=high`, if its width has those numbers.
    pub(crate) fn limit(&mut self, node: Node, low: u64, high: u64) -> Node {
        let (width, range) = (self[node].width, self.ranges[node.index()]);
        if width > 0 && low <= high && high <= mask(width) {
            self.ranges[node.index()] = range.meet(Range::between(low, high, width)).unwrap_or(range);
        }
        node
    }

    pub(crate) fn constant(&mut self, value: u64, width: u32) -> Node {
        if width == 0 { Node::NONE } else { self.pure(Kind::Constant(value & mask(width)), width) }
    }

    pub(crate) fn value(&self, node: Node) -> Option<u64> {
        match self[node].kind {
            Kind::Constant(value) => Some(value),
            _ => None,
        }
    }

    pub(crate) fn unary(&mut self, op: Unary, operand: Node, width: u32) -> Node {
        match (op, self[operand].width, self.value(operand)) {
            (_, 0, _) => Node::NONE,
            _ if width == 0 => Node::NONE,
            (Unary::Convert { .. }, from, _) if from == width => operand,
            (_, from, Some(value)) if let Some(result) = op.apply(Range::exact(value, from), width).value() => {
                self.constant(result, width)
            }
            (Unary::Convert { signed: true }, from, _) if from > width => self.resize(operand, width, false),
            _ => self.pure(Kind::Unary(op, operand), width),
        }
    }

    pub(crate) fn resize(&mut self, operand: Node, width: u32, signed: bool) -> Node {
        self.unary(Unary::Convert { signed }, operand, width)
    }

    /// An index as the checks read it: a narrow one is signed.
    pub(crate) fn widened(&mut self, index: Node) -> Node {
        self.resize(index, self[index].width.max(32), true)
    }

    /// An operation with a constant of the same width.
    pub(crate) fn with(&mut self, op: Binary, a: Node, value: u64) -> Node {
        let b = self.constant(value, self[a].width);
        self.binary(op, a, b)
    }

    pub(crate) fn not(&mut self, operand: Node) -> Node {
        self.with(Binary::Xor, operand, u64::MAX)
    }

    /// Operations that have two spellings get one, so that a guard written one way covers an index written the other.
    pub(crate) fn binary(&mut self, op: Binary, a: Node, b: Node) -> Node {
        use Binary::{Add, And, Divide, Multiply, Or, Remainder, ShiftLeft, ShiftRight, Subtract, Xor};
        let (width, is_shift) = (self[a].width, matches!(op, ShiftLeft | ShiftRight { .. }));
        if width == 0 || self[b].width == 0 || (self[b].width != width && !is_shift) {
            return Node::NONE;
        }
        let order = |node| (self.value(node).is_some(), node);
        let (a, b) = if op.commutes() && order(a) > order(b) { (b, a) } else { (a, b) };
        let result_width = if op.compares() { 1 } else { width };
        match (op, self.value(a), self.value(b)) {
            (_, Some(_), Some(_))
                if let Some(result) = op.apply(self.ranges[a.index()], self.ranges[b.index()]).value() =>
            {
                self.constant(result, result_width)
            }
            (Add | Or | Xor | ShiftRight { .. }, _, Some(0)) | (Multiply | Divide { .. }, _, Some(1)) => a,
            (Multiply | And, _, Some(0)) => b,
            (And, _, Some(bits)) if bits == mask(width) => a,
            (Or, _, Some(bits)) if bits == mask(width) => b,
            (Xor, _, Some(_))
                if let Kind::Binary(Xor, inner, same) = self[a].kind
                    && same == b =>
            {
                inner
            }
            (Subtract, _, Some(value)) => self.with(Add, a, value.wrapping_neg()),
            (Subtract, ..) if let Some((signed, divisor)) = self.rounded_down(a, b) => {
                self.binary(Remainder { signed }, a, divisor)
            }
            (ShiftLeft, _, Some(by)) if by < width.into() => self.with(Multiply, a, 1 << by),
            (ShiftRight { signed: false }, _, Some(by)) if by < width.into() => {
                self.with(Divide { signed: false }, a, 1 << by)
            }
            (Remainder { signed: false }, _, Some(by)) if by.is_power_of_two() => self.with(And, a, by - 1),
            (Binary::Equal | Binary::Less { .. }, ..) if a == b => self.constant((op == Binary::Equal).into(), 1),
            _ => self.pure(Kind::Binary(op, a, b), result_width),
        }
    }

    /// The signedness and the divisor, if `product` is `value / divisor * divisor`.
    fn rounded_down(&self, value: Node, product: Node) -> Option<(bool, Node)> {
        let Kind::Binary(Binary::Multiply, a, b) = self[product].kind else { return None };
        [(a, b), (b, a)].into_iter().find_map(|(quotient, divisor)| match self[quotient].kind {
            Kind::Binary(Binary::Divide { signed }, x, y) if (x, y) == (value, divisor) => Some((signed, divisor)),
            _ => None,
        })
    }

    pub(crate) fn select(&mut self, condition: Node, a: Node, b: Node) -> Node {
        let width = self[a].width;
        match self.value(condition) {
            _ if a == b => a,
            Some(holds) => [b, a][usize::from(holds != 0)],
            None if width == 0 || self[b].width != width || self[condition].width != 1 => Node::NONE,
            None => self.pure(Kind::Select(condition, a, b), width),
        }
    }

    /// `value` where `condition` holds. Elsewhere it is undefined.
    pub(crate) fn provided(&mut self, condition: Node, value: Node) -> Node {
        let otherwise = self.unknown(self[value].width);
        self.select(condition, value, otherwise)
    }
}
