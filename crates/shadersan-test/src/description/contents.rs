//! Turns written values into bytes, and holds results against what was expected.

use std::convert::Infallible;
use std::ops::Range;
use std::path::Path;

use shadersan_report::counted;
use toml::Spanned;

use super::layout::{Layout, Slip};
use super::schema::{Contents, Node, Value};
use crate::texel::{Class, Number, Scalar};
use crate::{Data, Image};

/// No buffer or image may be larger, so that a mistyped length does not exhaust the memory.
const MAX_BYTES: usize = 1 << 30;
/// How many differing values a failure shows.
const SHOWN: usize = 8;

/// `bytes` of zeros, and the values where the layout puts them.
pub(super) fn encode(layout: &Layout, values: Option<&Node>, bytes: usize) -> Result<Data, Slip> {
    let mut data = Data { bytes: vec![0; bytes], links: Vec::new() };
    let Some(values) = values else { return Ok(data) };
    layout.pair(0, values, &mut |offset, scalar, node| {
        let number = match node.get_ref() {
            Value::Text(text) if scalar == Scalar::ADDRESS => {
                let split =
                    text.rsplit_once('+').and_then(|(name, byte)| Some((name.trim(), byte.trim().parse().ok()?)));
                let (name, byte) = split.unwrap_or((text, 0_u32));
                data.links.push((offset, name.to_owned()));
                Number::Integer(byte.into())
            }
            _ => number(node)?,
        };
        store(&mut data.bytes[offset..], scalar, number, node)
    })?;
    Ok(data)
}

/// Puts the number that `node` gives at the start of `place`.
fn store(place: &mut [u8], scalar: Scalar, number: Number, node: &Node) -> Result<(), Slip> {
    let bytes = scalar.encode(number).map_err(|cause| (node.span(), cause))?;
    place[..bytes.len()].copy_from_slice(&bytes);
    Ok(())
}

pub(super) fn number(node: &Node) -> Result<Number, Slip> {
    match node.get_ref() {
        Value::Number(number) => Ok(*number),
        Value::Text(text) => Err((node.span(), format!("this should be a number, not the string \"{text}\""))),
        _ => Err((node.span(), "this should be a number".to_owned())),
    }
}

/// What one buffer or image must end with.
pub(super) struct Expectation {
    name: String,
    /// Where it is written.
    pub span: Range<usize>,
    layout: Layout,
    image: Option<Image>,
    /// The contents as the device would store them, so that 0.1 is equal to an `f32` of 0.1.
    wanted: Vec<u8>,
    /// For each byte, whether a scalar that is compared starts there.
    is_compared: Vec<bool>,
    absolute: f64,
    relative: f64,
}

/// One buffer or image of a file.
pub(super) struct Subject<'f> {
    pub name: &'f Spanned<String>,
    pub contents: Contents<'f>,
    pub layout: Layout,
    /// Of the layout's open end, if the file says so outright.
    pub length: Option<usize>,
    pub image: Option<Image>,
}

impl Subject<'_> {
    /// Its first contents, and what it must end with.
    pub(super) fn read(mut self, folder: &Path) -> Result<(Data, Option<Expectation>), Slip> {
        let Contents { values, file, expect, expect_file, .. } = self.contents;
        for (inline, saved, keys) in
            [(values, file, "`values` or `file`"), (expect, expect_file, "`expect` or `expect_file`")]
        {
            if let Some((_, saved)) = inline.zip(saved) {
                return Err((saved.span(), format!("give {keys}, not both")));
            }
        }
        let read = |file: &Spanned<String>| {
            let path = folder.join(file.get_ref());
            std::fs::read(&path).map_err(|error| (file.span(), format!("{}: {error}", path.display())))
        };
        let (first, last) = (file.map(read).transpose()?, expect_file.map(read).transpose()?);
        let bytes = self.size(first.as_ref().or(last.as_ref()).map(Vec::len))?;
        for (file, saved) in [file.zip(first.as_ref()), expect_file.zip(last.as_ref())].into_iter().flatten() {
            if saved.len() != bytes {
                return Err((
                    file.span(),
                    format!("the file has {} bytes, but `{}` has {bytes}", saved.len(), self.name),
                ));
            }
        }
        let data = first.map_or_else(|| encode(&self.layout, values, bytes), |bytes| Ok(Data::from(&bytes)))?;
        Ok((data, self.expectation(last, bytes)?))
    }

    /// Closes the layout's open end, and gives the size in bytes.
    fn size(&mut self, saved: Option<usize>) -> Result<usize, Slip> {
        let slip = |cause: &str| (self.name.span(), format!("`{}` {cause}", self.name));
        let bytes = match self.layout.open_end() {
            None if self.length.is_some() => {
                return Err(slip("has a fixed size in the shader, so it takes no `length`"));
            }
            None => self.layout.extent(),
            Some((offset, stride)) => {
                let listed = |node: Option<&Node>| node.map_or(Ok(None), |node| self.layout.length_in(node));
                let length = (self.length.or(listed(self.contents.values)?))
                    .or(saved.map(|bytes| bytes.saturating_sub(offset) / stride))
                    .or(listed(self.contents.expect)?)
                    .ok_or_else(|| slip("needs a `length`, or a list of `values`"))?;
                self.layout.set_length(length);
                length.saturating_mul(stride).saturating_add(offset).max(self.layout.extent())
            }
        };
        if bytes > MAX_BYTES { Err(slip("would be larger than 1 GiB")) } else { Ok(bytes) }
    }

    fn expectation(self, saved: Option<Vec<u8>>, bytes: usize) -> Result<Option<Expectation>, Slip> {
        let Contents { expect, expect_file, tolerance, relative_tolerance, .. } = self.contents;
        let span = expect.map(Spanned::span).or(expect_file.map(Spanned::span));
        let bytes = if span.is_some() { bytes } else { 0 };
        let (mut wanted, mut is_compared) = (saved.unwrap_or_else(|| vec![0; bytes]), vec![false; bytes]);
        let mut has_floats = false;
        let mut compare = |offset: usize, scalar: Scalar| {
            is_compared[offset] = true;
            has_floats |= scalar.read_as() == Class::Float;
            Ok(())
        };
        if let Some(expect) = expect {
            self.layout.pair(0, expect, &mut |offset, scalar, node| {
                store(&mut wanted[offset..], scalar, number(node)?, node)?;
                compare(offset, scalar)
            })?;
            if !is_compared.contains(&true) {
                return Err((expect.span(), "this expects nothing".to_owned()));
            }
        } else if expect_file.is_some() {
            self.layout.each(0, &mut compare)?;
        }
        let [absolute, relative] = [tolerance, relative_tolerance].map(|given| match given {
            Some(given) if !has_floats => Err((given.span(), "a tolerance needs expected floats".to_owned())),
            Some(given) if !(0.0..f64::INFINITY).contains(given.get_ref()) => {
                Err((given.span(), "a tolerance must be finite, and not negative".to_owned()))
            }
            _ => Ok(given.map_or(0.0, |given| *given.get_ref())),
        });
        let (absolute, relative, name) = (absolute?, relative?, self.name.get_ref().clone());
        Ok(span.map(|span| Expectation {
            name,
            span,
            layout: self.layout,
            image: self.image,
            wanted,
            is_compared,
            absolute,
            relative,
        }))
    }
}

impl Expectation {
    /// How the results differ, if they do.
    pub(super) fn complaint(&self, results: &crate::Outcome) -> Option<String> {
        let bytes = &results.contents[&self.name];
        let (mut compared, mut differing, mut shown) = (0, 0, String::new());
        let Ok(()) = self.layout.each::<Infallible>(0, &mut |offset, scalar| {
            if !self.is_compared[offset] {
                return Ok(());
            }
            compared += 1;
            let (wanted, found) = (scalar.decode(&self.wanted[offset..]), scalar.decode(&bytes[offset..]));
            if !self.accepts(scalar, wanted, found) {
                differing += 1;
                if differing <= SHOWN {
                    let (place, found, wanted) = (self.place(offset), show(scalar, found), show(scalar, wanted));
                    shown += &format!("\n    {place} is {found}, expected {wanted}");
                }
            }
            Ok(())
        });
        let more = if differing > SHOWN { format!("\n    and {} more", differing - SHOWN) } else { String::new() };
        let all = counted(compared, "value");
        (differing > 0).then(|| format!("`{}` differs in {differing} of {all}{shown}{more}", self.name))
    }

    fn accepts(&self, scalar: Scalar, wanted: Number, found: Number) -> bool {
        let (Number::Float(wanted), Number::Float(found)) = (wanted, found) else { return wanted == found };
        // Devices may round a normalized value either way. The half covers the error of this sum.
        let allowed = (self.absolute + self.relative * wanted.abs()).max(1.5 * scalar.step());
        let is_near = wanted.is_finite() && (found - wanted).abs() <= allowed;
        is_near || found == wanted || (found.is_nan() && wanted.is_nan())
    }

    fn place(&self, offset: usize) -> String {
        let path = format!("{}{}", self.name, self.layout.path(offset).unwrap_or_default());
        let (Some(image), Layout::List { stride, .. }) = (self.image, &self.layout) else { return path };
        let (texel, [width, height, _]) = (offset / stride, image.size.map(|size| size as usize));
        if texel < width * height { format!("{path} at ({}, {})", texel % width, texel / width) } else { path }
    }
}

/// With no more digits than tell it from its neighbours.
fn show(scalar: Scalar, number: Number) -> String {
    match number {
        Number::Integer(value) => value.to_string(),
        Number::Float(value) if scalar.bits == 64 => format!("{value:?}"),
        Number::Float(value) if scalar.class == Class::Float => format!("{:?}", value as f32),
        Number::Float(value) => format!("{value:.*}", scalar.bytes() * 2 + 1),
    }
}
