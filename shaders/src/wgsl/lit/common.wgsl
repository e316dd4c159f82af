// What every stage of the lit renderer uses.

@group(0) @binding(0) var<uniform> u: LitUniforms;

const DEPTH_WORD = 0u;
const COLOUR_WORD = 1u;
const HEAD_WORD = 2u;
const FORWARD_WORD = 3u;

fn in_view_of(point: Point) -> vec4f {
    return u.view_from_part * vec4f(point.at, 1.0);
}

// Nearer depths give greater words, and every depth one above zero.
fn depth_word(depth: f32) -> u32 {
    let bits = bitcast<u32>(depth);
    return select(bits ^ 0x7fffffff, bits, bits > 0x7fffffff);
}

fn depth_of_word(word: u32) -> f32 {
    return select(bitcast<f32>(select(word ^ 0x7fffffff, word, word > 0x7fffffff)), FAR, word == 0);
}

// See `Fragment::joint`. Offsets lie below 2, and the sign of a slack is known.
fn joint_word(offset: f32, slack: f32) -> u32 {
    return (u32(min(offset, 1.99) * 0x1p20f) << 11) | (bitcast<u32>(slack) >> 20);
}

fn offset_of(joint: u32) -> f32 {
    return f32(joint >> 11) * 0x1p-20f;
}

fn slack_of(joint: u32) -> f32 {
    return bitcast<f32>((joint & 0x7ff) << 20);
}
