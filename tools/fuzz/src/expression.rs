//! Random GLSL expressions. Every number is a `uint`, which the signed operations cast.

use fastrand::Rng;

/// Where arithmetic wraps or changes its sign.
const HOSTILE: [u32; 14] =
    [0, 1, !0, !1, !7, 1 << 31, (1 << 31) + 1, (1 << 31) - 1, (1 << 31) - 2, 1 << 30, 1 << 16, 0xffff, 255, 128];

/// Mostly a small number, so that guards both hold and fail.
pub(crate) fn number(rng: &mut Rng) -> u32 {
    match rng.u32(..10) {
        0 | 1 => HOSTILE[rng.usize(..HOSTILE.len())],
        2 => 1 << rng.u32(..7),
        3 => (2 << rng.u32(..6)) - 1,
        4 => rng.u32(..70),
        5 => rng.u32(..20),
        _ => rng.u32(..9),
    }
}

/// In a pattern, `@` is a smaller expression, `$` a variable, `#` a constant, `?` a condition and `~` a size.
#[rustfmt::skip]
const NUMBERS: &[&str] = &[
    "(@ + @)", "(@ + #)", "($ + 1u)", "($ - 1u)", "(@ - @)", "($ - $)", "(# - @)", "(@ - #)", "(@ * #)", "(@ * @)",
    "(@ / max(#, 1u))", "(@ / @)", "(@ % max(#, 1u))", "(@ % @)", "(@ & #)", "(@ & 15u)", "(@ & @)", "(@ | @)", "(@ ^ @)",
    "(@ & (0u - #))", "(@ << (# & 31u))", "(@ >> (# & 31u))", "(@ << (@ & 3u))", "(@ >> (@ & 31u))", "(@ >> @)",
    "uint(int(@) >> (@ & 31u))", "uint(int(@) / 4)", "uint(int(@) / int(# & 63u | 2u))", "uint(int(@) % 7)", "uint(-int(@))",
    "(0xffffffffu ^ @)", "min(@, @)", "min(@, #)", "max(@, @)", "uint(min(int(@), int(@)))", "uint(max(int(@), int(@)))",
    "clamp(@, #, @)", "uint(clamp(int(@), 0, int(@)))", "uint(abs(int(@)))", "uint(sign(int(@)))", "uint(bitCount(@))",
    "uint(findLSB(@))", "uint(findMSB(@))", "uint(findMSB(int(@)))", "bitfieldExtract(@, int(# & 15u), int(@ & 7u))",
    "uint(bitfieldExtract(int(@), 1, 3))", "bitfieldInsert(@, @, 2, 3)", "mix(@, @, ?)", "uint(?)",
    "uint(uint8_t(@) + uint8_t(@))", "uint(int8_t(@))", "uint(int16_t(@) * int16_t(@))", "uint(unpack8(@).y)",
    "uint((uint64_t(@) * uint64_t(@)) >> 32)", "uint((int64_t(int(@)) + int64_t(int(@))) / 3l)", "small[@ & 3u]",
    "small[min(@, 2u)]", "TABLE[@ % 20u]", "pair[@ & 1u]", "(pair + uvec2(@, #)).yx.x", "min(@, ~ - 1u)", "(@ % ~)",
    "(~ - 1u - $)", "(($ + 1u) * 4u)", "($ * 4u)", "(~ / 2u)", "subgroupMin(@)", "subgroupBroadcastFirst(@)",
];

#[rustfmt::skip]
const CONDITIONS: &[&str] = &[
    "(@ < #)", "($ < #)", "($ <= #)", "($ > #)", "($ < $)", "($ <= @)", "(@ >= $)", "($ < ~)", "(@ < ~)", "(# < ~)",
    "(~ > 0u)", "($ <= ~)", "(@ == #)", "($ != #)", "($ == $)", "($ != @)", "(int(@) < int(#))", "(int($) >= 0)",
    "(int($) < int(~))", "(int($) <= int($))", "(int(@) > int(@))", "flag",
    "all(lessThan(pair, uvec2(@, #)))", "any(greaterThanEqual(uvec2($, $), uvec2(~, #)))",
];

const LOGIC: &[&str] = &["(? && ?)", "(? && ?)", "(? || ?)", "!?", "(? != ?)"];

#[rustfmt::skip]
const SIZES: &[&str] = &[
    "uint(data.length())", "uint(data.length())", "uint(data.length())", "uint(imageSize(picture).x)",
    "uint(imageSize(picture).y)", "uint(other.length())",
];

#[rustfmt::skip]
const INPUTS: &[&str] = &[
    "gl_LocalInvocationID.x", "gl_LocalInvocationID.y", "gl_LocalInvocationIndex", "gl_GlobalInvocationID.x",
    "gl_SubgroupInvocationID", "gl_SubgroupID", "push.x", "push.y", "~",
];

/// Fills patterns in.
pub(crate) struct Writer {
    pub rng: Rng,
    /// What can be read. The later ones are chosen more often.
    pub variables: Vec<String>,
}

impl Writer {
    pub(crate) fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())].clone()
    }

    pub(crate) fn variable(&mut self) -> String {
        let count = self.variables.len();
        let recent = if self.rng.u32(..4) == 0 { count } else { count.min(3) };
        self.variables[count - 1 - self.rng.usize(..recent)].clone()
    }

    fn one_of(&mut self, patterns: &[&str], depth: u32) -> String {
        let pattern = self.pick(patterns);
        self.fill(pattern, depth)
    }

    /// `depth` is how many more operations may nest.
    pub(crate) fn fill(&mut self, pattern: &str, depth: u32) -> String {
        let inner = depth.saturating_sub(1);
        let piece = |symbol| match symbol {
            '@' if depth > 0 && self.rng.u32(..3) > 0 => self.one_of(NUMBERS, inner),
            '@' if self.rng.u32(..7) == 0 => self.one_of(INPUTS, 0),
            '@' | '$' => self.variable(),
            '#' => format!("{}u", number(&mut self.rng)),
            '?' if depth > 0 && self.rng.u32(..3) == 0 => self.one_of(LOGIC, inner),
            '?' => self.one_of(CONDITIONS, inner),
            '~' => self.pick(SIZES).to_owned(),
            _ => symbol.to_string(),
        };
        pattern.chars().map(piece).collect()
    }
}
