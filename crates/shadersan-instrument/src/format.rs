//! The text of a shader's `debugPrintfEXT`.

use fish_printf::{ToArg, printf_c_locale};
use serde::{Deserialize, Serialize};

use crate::{Place, Scalar};

/// A width or a precision with more digits is ignored.
const MAX_DIGITS: usize = 2;

/// One call of `debugPrintfEXT`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Format {
    /// What its messages name it by. Calls of two modules have the same one only if they are alike.
    pub id: u32,
    /// The format string.
    pub text: String,
    /// The type of each value, and its number of components.
    pub arguments: Vec<(Scalar, u32)>,
    /// Where it is.
    #[serde(flatten)]
    pub place: Place,
}

impl Format {
    /// The text for the words of a message's values. A conversion that has no value, or is not known, stays as it is.
    pub fn show(&self, mut words: &[u32]) -> String {
        let (mut shown, mut rest, mut arguments) = (String::new(), self.text.as_str(), self.arguments.iter());
        while let Some((before, after)) = rest.split_once('%') {
            shown += before;
            let layout =
                after.len() - after.trim_start_matches(|it: char| "+- #.".contains(it) || it.is_ascii_digit()).len();
            let conversion = after[layout..].trim_start_matches(['v', '2', '3', '4', 'l']);
            let letter = conversion.chars().next().filter(|&it| "diouxXfFeEgGaAp".contains(it));
            let Some((letter, &(scalar, count))) = letter.and_then(|it| Some((it, arguments.next()?))) else {
                shown.push('%');
                rest = after.strip_prefix('%').unwrap_or(after);
                continue;
            };
            // An unsigned 64-bit integer may be written `%ul`.
            let tail = &conversion[1..];
            rest = tail.strip_prefix('l').filter(|_| letter == 'u' && scalar.words() == 2).unwrap_or(tail);
            let own = words.split_off(..count as usize * scalar.words()).unwrap_or_default();
            let lanes: Vec<_> =
                own.chunks(scalar.words()).map(|it| number(&after[..layout], letter, scalar, it)).collect();
            shown += &lanes.join(", ");
        }
        shown + rest
    }
}

fn number(layout: &str, letter: char, scalar: Scalar, words: &[u32]) -> String {
    let (low, high) = (words[0], words.get(1).copied().unwrap_or(0));
    let bits = u64::from(high) << 32 | u64::from(low);
    let signed = if scalar.words() == 2 { bits.cast_signed() } else { low.cast_signed().into() };
    let is_modest =
        layout.split(|it: char| !it.is_ascii_digit()).all(|it| it.trim_start_matches('0').len() <= MAX_DIGITS);
    let layout = if is_modest { layout } else { "" };
    let format = format!("%{layout}{}", if letter == 'p' { 'x' } else { letter });
    let value = match (scalar, letter) {
        (Scalar::F32, _) => f32::from_bits(low).to_arg(),
        (Scalar::F64, _) => f64::from_bits(bits).to_arg(),
        (_, 'd' | 'i') => signed.to_arg(),
        _ => bits.to_arg(),
    };
    let mut shown = String::new();
    printf_c_locale(&mut shown, format.as_str(), &mut [value]).map_or_else(|_| scalar.show(low, high), |_| shown)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_layout_makes_a_message_large() {
        for layout in ["", "99", ".0", ".30", ".99", "+099.99", "2000000000", ".2000000000", "1.2.3", "#-"] {
            for (letter, value) in
                "dxfeEga".chars().flat_map(|it| [0.0, -1e-320, 1.5, f64::MAX, f64::NAN].map(|value| (it, value)))
            {
                for scalar in [Scalar::F64, Scalar::I64] {
                    let format = Format {
                        id: 0,
                        text: format!("%{layout}{letter}"),
                        arguments: vec![(scalar, 1)],
                        place: Place::default(),
                    };
                    assert!(format.show(bytemuck::cast_slice(&[value])).len() < 500, "{}", format.text);
                }
            }
        }
    }

    #[test]
    fn zero_has_an_exponent() {
        let format =
            Format { id: 0, text: "%g %.1e".to_owned(), arguments: vec![(Scalar::F32, 1); 2], place: Place::default() };
        assert_eq!(format.show(&[0, 0]), "0 0.0e+00");
    }

    #[test]
    fn conversions_follow_c_with_vectors_added() {
        let arguments = vec![(Scalar::I32, 1), (Scalar::F32, 2), (Scalar::U64, 1), (Scalar::U32, 1), (Scalar::F32, 1)];
        let text = "%3d (%.1v2f) %ul %04x 100%% %d %q %u".to_owned();
        let words = [u32::MAX, 1.5_f32.to_bits(), 0, 0, 1, 255, 2.5_f32.to_bits()];
        let format = Format { id: 0, text, arguments, place: Place::default() };
        assert_eq!(format.show(&words), " -1 (1.5, 0.0) 4294967296 00ff 100% 2.5 %q %u");
    }
}
