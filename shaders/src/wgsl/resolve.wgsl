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
    let word = word_at(pixel);
    var occluder = 0u;
    if u.has_occluders != 0 {
        occluder = canvas[occluder_index(pixel)];
    }
    var colour = vec4f(0.0);
    if canvas[word] != 0 {
        colour = premultiplied(line_colour(pixel, word));
        if u.look == LOOK_SOLID {
            colour *= transmittance(occluder, canvas[word] >> 16);
        }
    }
    if u.has_charges != 0 {
        let charge_word = canvas[word + u.words - 1];
        if charge_word != 0 {
            // Charges lie over strokes, among solid lines by depth, and under the glow of density.
            let charge = premultiplied(impostor_colour(pixel, charge_word)) * transmittance(occluder, charge_word >> 16);
            let in_front = u.look == LOOK_STROKE || (u.look == LOOK_SOLID && charge_word > canvas[word]);
            colour = select(colour + charge * (1.0 - colour.a), charge + colour * (1.0 - charge.a), in_front);
        }
    }
    image[pixel.y * u.image_stride + pixel.x] = pack4x8unorm(colour);
}

fn premultiplied(colour: vec4f) -> vec4f {
    return vec4f(colour.rgb * colour.a, colour.a);
}

fn line_colour(pixel: vec2u, word: u32) -> vec4f {
    if u.look == LOOK_STROKE {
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

// Of eight points on a ring round `pixel`, how much of the word `layer` is nearer than `level`: by
// opacity in x, and by count in y.
fn ring_coverage(pixel: vec2u, layer: u32, radius: f32, level: u32) -> vec2f {
    let straight = i32(round(radius));
    let slanted = i32(round(radius * sqrt(0.5)));
    var sum = vec2f(0.0);
    for (var y = -1; y <= 1; y++) {
        for (var x = -1; x <= 1; x++) {
            let offset = vec2i(x, y) * select(straight, slanted, x != 0 && y != 0);
            let at = vec2u(clamp(vec2i(pixel) + offset, vec2i(0), vec2i(u.size) - 1));
            let word = canvas[word_at(at) + layer];
            if (x != 0 || y != 0) && (word >> 16) > level {
                sum += vec2f(opacity_of(word), 1.0);
            }
        }
    }
    return sum / 8.0;
}

fn solid(pixel: vec2u, word: u32) -> vec4f {
    var colour = u.colour.rgb;
    if u.coloured != 0 {
        let bits = (vec3u(canvas[word + 1]) >> vec3u(11, 5, 0)) & vec3u(31, 63, 31);
        colour = vec3f(bits) / vec3f(31.0, 63.0, 31.0);
    }
    let level = depth_key(depth_of(canvas[word] >> 16) - HALO_GAP * u.halo_radius / u.half_span);
    let halo = HALO_STRENGTH * min(2.0 * ring_coverage(pixel, 0, u.halo_radius, level).x, 1.0);
    return vec4f(lit(colour, canvas[word]), opacity_of(canvas[word]) * (1.0 - halo));
}

fn density(word: u32) -> vec4f {
    let amount = f32(canvas[word]);
    let tone = min(u.tone_gain * log2(1.0 + amount * u.tone_knee), 1.0);
    let along = tone * f32(RAMP_STOPS - 1);
    let stop = min(u32(along), RAMP_STOPS - 2);
    let ramp = mix(u.ramp[stop], u.ramp[stop + 1], along - f32(stop));
    if u.coloured == 0 {
        return ramp;
    }
    let mean = vec3f(vec3u(canvas[word + 1], canvas[word + 2], canvas[word + 3])) / amount;
    return vec4f(mix(mean, u.core.rgb, u.core.a * tone * tone * tone), ramp.a * mix(tone, 1.0, 0.5));
}

// Screen-space ambient occlusion darkens hollows, which shows the shape of a cluster of charges.
fn impostor_colour(pixel: vec2u, word: u32) -> vec4f {
    let layer = u.words - 1;
    let depth = depth_of(word >> 16);
    let level = depth_key(depth - u.occlusion_radius / u.half_span);
    let near = ring_coverage(pixel, layer, u.occlusion_radius / 3.0, level).y;
    let shade = OCCLUSION_STRENGTH * (near + ring_coverage(pixel, layer, u.occlusion_radius, level).y) / 2.0;
    // A soft edge that has other charges all round it must not let the background through.
    let opacity = select(opacity_of(word), fog_opacity(depth), ring_coverage(pixel, layer, 1.0, 0).y == 1.0);
    let paint = select(u.positive.rgb, u.negative.rgb, (word & 1) != 0);
    return vec4f(lit(paint, word) * (1.0 - shade), opacity);
}
