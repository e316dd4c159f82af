// Turns the canvas into premultiplied sRGB. The twin is cpu/resolve.rs.

@group(0) @binding(1) var<storage, read> canvas: array<u32>;
@group(0) @binding(2) var<storage, read_write> image: array<u32>;

@compute @workgroup_size(WORKGROUP)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let index = thread_index(id);
    if index >= u.size.x * u.size.y {
        return;
    }
    let pixel = vec2u(index % u.size.x, index / u.size.x);
    let word = index * u.words;
    var colour = vec4f(0.0);
    if canvas[word] != 0 {
        colour = premultiplied(line_colour(pixel, word));
    }
    if u.has_charges != 0 {
        colour = with_charge(colour, canvas[word], canvas[word + u.words - 1]);
    }
    image[pixel.y * u.image_stride + pixel.x] = pack4x8unorm(colour);
}

fn premultiplied(colour: vec4f) -> vec4f {
    return vec4f(colour.rgb * colour.a, colour.a);
}

fn line_colour(pixel: vec2u, word: u32) -> vec4f {
    if u.look == LOOK_INK {
        return unpack4x8unorm(canvas[word]);
    }
    if u.look == LOOK_SOLID {
        return solid(pixel, word);
    }
    return density(word);
}

fn opacity_of(word: u32) -> f32 {
    return f32((word >> 8) & 0xff) / 255.0;
}

fn lit(colour: vec3f, word: u32) -> vec3f {
    let light = f32(word & 0xff) / 255.0;
    let glare = max(light - FULL_LIGHT, 0.0) / (1.0 - FULL_LIGHT);
    return mix(colour * min(light / FULL_LIGHT, 1.0), vec3f(1.0), 0.7 * glare);
}

// The share of eight points on a ring round `pixel` that show a line nearer than `depth`.
fn covered(pixel: vec2u, radius: f32, depth: f32) -> f32 {
    let level = nearness(depth);
    let straight = i32(radius + 0.5);
    let slanted = i32(radius * sqrt(0.5) + 0.5);
    var sum = 0.0;
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let offset = vec2i(x, y) * select(straight, slanted, x != 0 && y != 0);
            let at = vec2u(clamp(vec2i(pixel) + offset, vec2i(0), vec2i(u.size) - 1));
            let word = canvas[(at.y * u.size.x + at.x) * u.words];
            sum += select(0.0, opacity_of(word), (word >> 16) > level);
        }
    }
    return sum / 8.0;
}

fn solid(pixel: vec2u, word: u32) -> vec4f {
    var colour = u.ink.rgb;
    if u.coloured != 0 {
        let bits = (vec3u(canvas[word + 1]) >> vec3u(11, 5, 0)) & vec3u(31, 63, 31);
        colour = vec3f(bits) / vec3f(31.0, 63.0, 31.0);
    }
    let depth = depth_of(canvas[word] >> 16);
    let gap = HALO_GAP * u.halo_radius / u.half_span;
    let halo = HALO_STRENGTH * min(2.0 * covered(pixel, u.halo_radius, depth - gap), 1.0);
    let shade = SHADE_STRENGTH * covered(pixel, SHADE_REACH * u.halo_radius, depth - 2.0 * gap);
    return vec4f(lit(colour, canvas[word]) * (1.0 - shade), opacity_of(canvas[word]) * (1.0 - halo));
}

fn density(word: u32) -> vec4f {
    let amount = f32(canvas[word]);
    let tone = min(u.tone_gain * log2(1.0 + amount * u.tone_knee), 1.0);
    let place = tone * f32(RAMP_STOPS - 1);
    let stop = min(u32(place), RAMP_STOPS - 2);
    let ramp = mix(u.ramp[stop], u.ramp[stop + 1], place - f32(stop));
    if u.coloured == 0 {
        return ramp;
    }
    let mean = vec3f(vec3u(canvas[word + 1], canvas[word + 2], canvas[word + 3])) / amount;
    return vec4f(mix(mean, u.core.rgb, u.core.a * tone * tone * tone), ramp.a * mix(tone, 1.0, 0.5));
}

// Charges lie over ink, among solid lines by depth, and under the glow of density.
fn with_charge(line: vec4f, line_word: u32, word: u32) -> vec4f {
    let paint = select(u.positive.rgb, u.negative.rgb, (word & 1) != 0);
    let charge = premultiplied(vec4f(lit(paint, word), opacity_of(word)));
    if u.look == LOOK_INK || (u.look == LOOK_SOLID && word > line_word) {
        return charge + line * (1.0 - charge.a);
    }
    return line + charge * (1.0 - line.a);
}
