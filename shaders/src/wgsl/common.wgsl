// What every stage uses. The twin is cpu/common.rs.

@group(0) @binding(0) var<uniform> u: Uniforms;

const LAMP = vec3f(LAMP_X, LAMP_Y, LAMP_Z);

fn thread_index(thread: vec3u) -> u32 {
    return thread.y * u.groups_across * WORKGROUP + thread.x;
}

// Depth as 16 bits that grow towards the eye. They are finest at the target, and never run out.
fn nearness(depth: f32) -> u32 {
    return u32(round(32768.0 - 32767.0 * depth / (1.0 + abs(depth))));
}

fn depth_of(nearness: u32) -> f32 {
    let squeezed = (32768.0 - f32(nearness)) / 32769.0;
    return squeezed / (1.0 - abs(squeezed));
}

// The opacity that the depth cue leaves.
fn unfaded(depth: f32) -> f32 {
    return 1.0 - clamp((depth - u.fade_start) * u.fade_rate, 0.0, u.most_fade);
}

fn byte(share: f32) -> u32 {
    return u32(round(share * 255.0));
}

// Of a row or column of `count` pixels, the first whose middle is past `edge`.
fn pixel_from(edge: f32, count: f32) -> u32 {
    return u32(round(clamp(edge, 0.0, count)));
}
