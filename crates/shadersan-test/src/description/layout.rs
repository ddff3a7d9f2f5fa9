//! Where each scalar of a buffer, an image or a push-constant block lies, and which written value it takes.

use std::ops::Range;

use shadersan_spirv::{Constants, Id, Module, Type};

use super::schema::{Node, Value};
use crate::hint::hint;
use crate::shader::Entry;
use crate::texel::{Class, Scalar, Texel};

/// In a table for a list, the key of the value for every element that has no key of its own.
const EACH: &str = "each";

/// A mistake: the bytes of the file at which it stands, and its cause.
pub(super) type Slip = (Range<usize>, String);

#[derive(Clone, Debug)]
pub(super) enum Layout {
    Scalar(Scalar),
    /// A list with no length can only come last.
    List {
        element: Box<Self>,
        stride: usize,
        length: Option<usize>,
    },
    Record(Vec<Member>),
}

#[derive(Clone, Debug)]
pub(super) struct Member {
    name: String,
    offset: usize,
    layout: Layout,
}

impl Layout {
    /// Any number of elements, `stride` bytes apart.
    pub(super) fn list(element: Self, stride: usize) -> Self {
        Self::List { element: Box::new(element), stride, length: None }
    }

    pub(super) fn scalars(scalar: Scalar) -> Self {
        Self::list(Self::Scalar(scalar), scalar.bytes())
    }

    pub(super) fn texels(texel: Texel) -> Self {
        let mut channels = Self::scalars(texel.scalar);
        channels.set_length(texel.channels);
        Self::list(if texel.channels == 1 { Self::Scalar(texel.scalar) } else { channels }, texel.bytes())
    }

    /// That of a shader's type, if it has offsets and strides, and only scalars that can be written.
    pub(super) fn of(entry: &Entry, ty: Id) -> Option<Self> {
        let constants = Constants::new(&entry.module, &entry.specialization);
        Self::within(&entry.module, &constants, shadersan_spirv::Layout::of(ty))
    }

    fn within(module: &Module, constants: &Constants<'_>, at: shadersan_spirv::Layout) -> Option<Self> {
        let scalar = |class, bits| Scalar::plain().find(|&it| it == Scalar { class, bits }).map(Self::Scalar);
        let length = match module.ty(at.ty) {
            Type::Int { width, signed } => return scalar(if signed { Class::Sint } else { Class::Uint }, width),
            Type::Float { width, ieee: true } => return scalar(Class::Float, width),
            Type::Pointer { .. } => return Some(Self::Scalar(Scalar::ADDRESS)),
            Type::Struct { members } => {
                let member = |index| {
                    let step = at.member(module, constants, index)?;
                    let name = module.member_name(at.ty, index).unwrap_or_else(|| index.to_string());
                    let layout = Self::within(module, constants, step.inner)?;
                    Some(Member { name, offset: step.bytes? as usize, layout })
                };
                let mut members = (0..members.len() as u32).map(member).collect::<Option<Vec<_>>>()?;
                // naga wraps each variable in a block of one nameless member.
                let is_wrapper = matches!(&members[..], [only] if only.name == "0" && only.offset == 0);
                return Some(if is_wrapper { members.pop()?.layout } else { Self::Record(members) });
            }
            Type::Vector { count, .. } | Type::Matrix { count, .. } => Some(count as usize),
            Type::Array { length, .. } => Some(constants.get(length)?.try_into().ok()?),
            Type::RuntimeArray { .. } => None,
            _ => return None,
        };
        let step = at.element(module, constants)?;
        let element = Box::new(Self::within(module, constants, step.inner)?);
        Some(Self::List { element, stride: step.bytes.filter(|&it| it > 0)? as usize, length })
    }

    /// Adds the members of another view of the same bytes, where this has none.
    pub(super) fn joined(self, other: Self) -> Self {
        match (self, other) {
            (Self::Record(mut members), Self::Record(others)) => {
                members.extend(others);
                members.sort_by_key(|member| member.offset);
                members.dedup_by_key(|member| member.offset);
                Self::Record(members)
            }
            (first, _) => first,
        }
    }

    /// The offset and the stride of the list that has no length yet, if there is one.
    pub(super) fn open_end(&self) -> Option<(usize, usize)> {
        match self {
            Self::List { stride, length: None, .. } => Some((0, *stride)),
            Self::Record(members) => {
                let last = members.last()?;
                last.layout.open_end().map(|(offset, stride)| (last.offset + offset, stride))
            }
            _ => None,
        }
    }

    /// Gives that list its length.
    pub(super) fn set_length(&mut self, count: usize) {
        match self {
            Self::List { length, .. } => _ = length.get_or_insert(count),
            Self::Record(members) => members.last_mut().into_iter().for_each(|it| it.layout.set_length(count)),
            Self::Scalar(_) => {}
        }
    }

    /// The length that a value gives that list, if it does.
    pub(super) fn length_in(&self, node: &Node) -> Result<Option<usize>, Slip> {
        let elements = |scalars: usize, element: &Self| scalars.div_ceil(element.count().max(1));
        let (members, value) = match (self, node.get_ref()) {
            (Self::List { element, .. }, Value::List(items)) => {
                return Ok(Some(if is_flat(items) { elements(items.len(), element) } else { items.len() }));
            }
            (Self::Record(members), value) => (members, value),
            _ => return Ok(None),
        };
        let Some(last) = members.last() else { return Ok(None) };
        let of_last = match (value, &last.layout) {
            _ if members.len() == 1 && !has_names(value) => Some(node),
            (Value::Table(entries), _) => {
                entries.iter().try_for_each(|(key, value)| member(members, key, value).map(drop))?;
                entries.iter().find(|(key, _)| *key == last.name).map(|(_, value)| value)
            }
            (Value::List(items), Self::List { element, .. }) if is_flat(items) => {
                return Ok(Some(elements(items.len().saturating_sub(self.count()), element)));
            }
            (Value::List(items), _) => items.last(),
            _ => None,
        };
        of_last.map_or(Ok(None), |node| last.layout.length_in(node))
    }

    /// The number of its scalars.
    fn count(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::List { element, length, .. } => element.count().saturating_mul(length.unwrap_or(0)),
            Self::Record(members) => members.iter().map(|it| it.layout.count()).fold(0, usize::saturating_add),
        }
    }

    /// The bytes up to the end of its last scalar.
    pub(super) fn extent(&self) -> usize {
        match self {
            Self::Scalar(scalar) => scalar.bytes(),
            Self::List { length: None | Some(0), .. } => 0,
            Self::List { element, stride, length: Some(length) } => {
                stride.saturating_mul(length - 1).saturating_add(element.extent())
            }
            Self::Record(all) => all.iter().map(|it| it.offset.saturating_add(it.layout.extent())).max().unwrap_or(0),
        }
    }

    /// Its members or elements, with their offsets.
    fn parts(&self) -> Box<dyn Iterator<Item = (usize, &Self)> + '_> {
        match self {
            Self::Scalar(_) => Box::new(std::iter::empty()),
            Self::List { element, stride, length } => {
                Box::new((0..length.unwrap_or(0)).map(move |index| (index * stride, &**element)))
            }
            Self::Record(members) => Box::new(members.iter().map(|member| (member.offset, &member.layout))),
        }
    }

    /// Visits every scalar in order, with its offset from `start`.
    pub(super) fn each<E>(
        &self,
        start: usize,
        visit: &mut impl FnMut(usize, Scalar) -> Result<(), E>,
    ) -> Result<(), E> {
        match self {
            Self::Scalar(scalar) => visit(start, *scalar),
            _ => self.parts().try_for_each(|(offset, part)| part.each(start + offset, visit)),
        }
    }

    /// Visits every scalar that `node` gives a value, with its offset from `start` and that value.
    pub(super) fn pair(
        &self,
        start: usize,
        node: &Node,
        visit: &mut impl FnMut(usize, Scalar, &Node) -> Result<(), Slip>,
    ) -> Result<(), Slip> {
        let miscount = |given: usize, needed: usize, what| {
            Err((node.span(), format!("this has {}, but there is room for {needed}", counted(given, what))))
        };
        match (self, node.get_ref()) {
            (_, value) if value.is_plain() => self.each(start, &mut |offset, scalar| visit(offset, scalar, node)),
            (Self::Scalar(scalar), _) => Err((node.span(), format!("this should be one {}", scalar.name()))),
            (Self::Record(members), value) if members.len() == 1 && !has_names(value) => {
                members[0].layout.pair(start + members[0].offset, node, visit)
            }
            (Self::Record(members), Value::Table(entries)) => entries.iter().try_for_each(|(key, value)| {
                let member = member(members, key, value)?;
                member.layout.pair(start + member.offset, value, visit)
            }),
            (Self::List { element, stride, length }, Value::Table(entries)) => {
                let (length, mut named) = (length.unwrap_or(0), Vec::new());
                for (key, value) in entries.iter().filter(|(key, _)| key != EACH) {
                    let unknown = || (value.span(), format!("`{key}` is neither `{EACH}` nor an index below {length}"));
                    let index = key.parse::<usize>().ok().filter(|&index| index < length).ok_or_else(unknown)?;
                    element.pair(start + index * stride, value, visit)?;
                    named.push(index);
                }
                let Some((_, value)) = entries.iter().find(|(key, _)| key == EACH) else { return Ok(()) };
                let mut others = (0..length).filter(|index| !named.contains(index));
                others.try_for_each(|index| element.pair(start + index * stride, value, visit))
            }
            (_, Value::List(items)) if is_flat(items) && items.len() == self.count() => {
                let mut items = items.iter();
                self.each(start, &mut |offset, scalar| items.next().map_or(Ok(()), |item| visit(offset, scalar, item)))
            }
            (_, Value::List(items)) if is_flat(items) => miscount(items.len(), self.count(), "number"),
            (_, Value::List(items)) if items.len() == self.parts().count() => {
                self.parts().zip(items).try_for_each(|((offset, part), item)| part.pair(start + offset, item, visit))
            }
            (_, Value::List(items)) => miscount(items.len(), self.parts().count(), "item"),
            _ => unreachable!("a value is plain, a list or a table"),
        }
    }

    /// The way to the scalar at an offset, as in `[3].position[1]`.
    pub(super) fn path(&self, target: usize) -> Option<String> {
        match self {
            Self::Scalar(_) => (target == 0).then(String::new),
            Self::List { element, stride, length } => {
                // The columns of a row-major matrix are interleaved, so the nearest start may not be the one.
                let mut indices = (0..length.unwrap_or(0).min(target / stride + 1)).rev();
                indices.find_map(|index| Some(format!("[{index}]{}", element.path(target - index * stride)?)))
            }
            Self::Record(members) => members.iter().find_map(|member| {
                let rest = member.layout.path(target.checked_sub(member.offset)?)?;
                Some(if members.len() == 1 { rest } else { format!(".{}{rest}", member.name) })
            }),
        }
    }
}

/// The member that a table's key names.
fn member<'m>(members: &'m [Member], key: &str, value: &Node) -> Result<&'m Member, Slip> {
    let names = members.iter().map(|member| &member.name);
    let unknown = || (value.span(), format!("there is no member `{key}`{}", hint(key, names)));
    members.iter().find(|member| member.name == key).ok_or_else(unknown)
}

/// A list of plain values gives the scalars in order, however they are nested.
fn is_flat(items: &[Node]) -> bool {
    items.iter().all(|item| item.get_ref().is_plain())
}

/// Whether it is a table of members, and none of elements.
fn has_names(value: &Value) -> bool {
    matches!(value, Value::Table(entries) if entries.iter().any(|(key, _)| key != EACH && key.parse::<usize>().is_err()))
}

fn counted(count: usize, noun: &str) -> String {
    shadersan_report::counted(count as u64, noun)
}
