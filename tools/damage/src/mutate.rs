//! Ways to damage an input.

use fastrand::Rng;

const HEADER_WORDS: usize = 5;
const EXTREMES: [u32; 8] = [0, 1, 64, 0xffff, 1 << 24, i32::MAX as u32, 1 << 31, u32::MAX];

/// Changes one operand, opcode or instruction. The lengths stay right, so most results get past the reader.
pub fn damage_module(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let words: Vec<u32> = bytemuck::pod_collect_to_vec(bytes);
    let Some((header, mut rest)) = words.split_at_checked(HEADER_WORDS) else { return bytes.to_vec() };
    let mut code = Vec::new();
    while let Some(inst) = rest.first().and_then(|first| rest.split_off(..(first >> 16).max(1) as usize)) {
        code.push(inst.to_vec());
    }
    if code.is_empty() {
        return bytes.to_vec();
    }
    let (at, other) = (rng.usize(..code.len()), rng.usize(..code.len()));
    let (operand, model) = (rng.usize(1..code[at].len().max(2)), code[other].clone());
    let mut set = |word: Option<u32>| _ = code[at].get_mut(operand).zip(word).map(|(own, word)| *own = word);
    match rng.u8(..16) {
        0..=3 => set(Some(rng.u32(..header[3].max(1)))),
        4..=6 => set(model.get(operand).copied()),
        7 => set(Some(rng.u32(..48))),
        8 | 9 => set(rng.choice(EXTREMES)),
        10 => code[at][0] = model[0],
        11 => code[at][0] = code[at][0].wrapping_add_signed(rng.i32(-4..=4)),
        12 => code.swap(at, other),
        13 => _ = code.remove(at),
        14 => code[at].push(model[model.len() - 1]),
        _ => code[at].truncate(operand),
    }
    code.iter_mut().for_each(|inst| inst[0] = (inst.len() as u32) << 16 | inst[0] & 0xffff);
    bytemuck::pod_collect_to_vec(&[header, &code.concat()].concat())
}

/// Replaces a few bytes with others of the input, with an extreme number, or with nothing.
pub fn damage_bytes(bytes: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut stretch = || {
        let start = rng.usize(..=bytes.len());
        start..bytes.len().min(start + rng.usize(..8))
    };
    let (hole, source, extreme) = (stretch(), stretch(), rng.choice(EXTREMES).unwrap_or(0));
    let filling = match rng.u8(..4) {
        0 => bytes[source].to_vec(),
        1 => extreme.to_string().into_bytes(),
        2 => extreme.to_le_bytes().into_iter().cycle().take(hole.len()).collect(),
        _ => Vec::new(),
    };
    [&bytes[..hole.start], &filling, &bytes[hole.end..]].concat()
}
