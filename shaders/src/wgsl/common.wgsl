// What the stages for lines and charges use. The twin is cpu/common.rs.

@group(0) @binding(0) var<uniform> u: Uniforms;

const LIGHT = vec3f(LIGHT_X, LIGHT_Y, LIGHT_Z);

fn depth_of(key: u32) -> f32 {
    let compressed = (32768.0 - f32(key)) / 32769.0;
    return compressed / (1.0 - abs(compressed));
}

// The opacity that the depth cue leaves.
fn fog_opacity(depth: f32) -> f32 {
    return 1.0 - clamp((depth - u.fade_start) * u.fade_rate, 0.0, u.max_fade);
}

fn unorm8(value: f32) -> u32 {
    return u32(round(value * 255.0));
}

// Of a row or column of `count` pixels, the first whose middle is past `edge`.
fn pixel_from(edge: f32, count: f32) -> u32 {
    return u32(round(clamp(edge, 0.0, count)));
}

// A pixel's first word. Two rows are interleaved, so that a line in any direction has several pixels
// in each 32 bytes of the canvas.
fn word_at(pixel: vec2u) -> u32 {
    return ((pixel.y & ~1u) * u.size.x + 2 * pixel.x + (pixel.y & 1)) * u.words;
}

// Where a pixel's occluders lie in the canvas.
fn occluder_index(pixel: vec2u) -> u32 {
    return (((u.size.y + 1) & ~1u) * u.words + pixel.y) * u.size.x + pixel.x;
}

// How much is seen of something with this depth key.
fn transmittance(occluder: u32, key: u32) -> f32 {
    let veiled = select(1.0, 1.0 - f32(occluder & 31) / 31.0, key < (occluder & 0xffe0));
    return select(veiled, 0.0, key < (occluder >> 16));
}
